use std::{os::unix::fs::symlink, path::Path};

use serde_json::json;

use super::{STEPS, folder_of, try_load, with_frontmatter};
use crate::load;

#[test]
fn folders_become_sections_ordered_by_order_and_then_by_name() {
    let folder = folder_of(&[
        ("_index.md", "---\nfailurePolicy: stop-run\nretries: 1\n---\n# Shop"),
        ("README.md", "Not a test."),
        (".draft.md", "Not a test."),
        ("node_modules/library/notes.md", "Not a test."),
        ("images/logo.png", ""),
        ("step-10.md", STEPS),
        ("step-2.MD", STEPS),
        ("z.md", &with_frontmatter("order: 1")),
        ("a/deep/t.md", STEPS),
        ("b/_index.md", "---\nid: billing\norder: 1\n---"),
        ("b/t.md", &format!("---\n---\n{STEPS}")),
    ]);
    let catalog = load(folder.path()).unwrap();
    let root = json!(catalog);
    assert_eq!(json!([root["title"], root["failurePolicy"], root["retries"]]), json!(["Shop", "stop-run", 1]));
    assert_eq!(
        root["sections"],
        json!([{ "id": "billing", "file": "b/_index.md" }, { "id": "a" }, { "id": "a/deep", "parent": "a" }])
    );
    let tests: Vec<_> = catalog.tests.iter().map(|test| (test.id.as_str(), test.section.as_deref())).collect();
    assert_eq!(
        tests,
        [("z", None), ("step-2", None), ("step-10", None), ("b/t", Some("billing")), ("a/deep/t", Some("a/deep"))]
    );
}

#[test]
fn a_faulty_tree_is_refused_with_the_file_and_line_at_fault() {
    let first = with_frontmatter("id: x");
    let second = with_frontmatter("tags: []\nid: x");
    for (files, file, line, cause) in [
        (vec![("README.md", "")], "", 1, "no tests"),
        (vec![("_index.md", "evidence: [screenshot]")], "_index.md", 1, "outside the frontmatter"),
        (vec![("a/_index.md", "# Title\n## Steps\n1. Go.")], "a/_index.md", 2, "belongs in a test"),
        (vec![("_index.md", "# Shop\n## Preconditions\n- Up.")], "_index.md", 2, "belongs in a test"),
        (vec![("a.md", &first), ("b.md", &second)], "b.md", 3, "already used in a.md"),
        (vec![("a/_index.md", "---\nparent: a/b\n---"), ("a/b/t.md", STEPS)], "a/_index.md", 2, "cycle"),
    ] {
        let folder = folder_of(&files);
        let error = load(folder.path()).expect_err(cause);
        assert_eq!(Path::new(&error.file), folder.path().join(file), "{error}");
        assert!(error.line == line && error.message.contains(cause), "{error}");
    }
}

#[test]
fn a_file_that_is_not_utf_8_or_is_too_large_is_refused() {
    let latin_1 = try_load(b"## Steps\n1. Go.\n2. Caf\xE9.").unwrap_err();
    assert!(latin_1.line == 3 && latin_1.message.contains("UTF-8"), "{latin_1}");
    let large = try_load(STEPS.to_owned() + &"x".repeat(1 << 20)).unwrap_err();
    assert!(large.line == 1 && large.message.contains("1 MiB"), "{large}");
}

#[test]
fn a_missing_folder_and_a_looping_link_are_refused() {
    let folder = folder_of(&[("a/t.md", STEPS)]);
    assert!(load(&folder.path().join("absent")).unwrap_err().message.contains("cannot read"));
    symlink(folder.path(), folder.path().join("a/back")).unwrap();
    assert!(load(folder.path()).unwrap_err().message.contains("cycle"));
}
