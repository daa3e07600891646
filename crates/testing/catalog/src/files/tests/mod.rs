//! Loads small files through the public entry. A test is shown as `prerequisites => steps => expectations`.

mod check_blocks;
mod folders;
mod frontmatter;
mod labels;
mod layout;
mod properties;
mod refusals;
mod several_cases;
mod size;
mod tables;
mod unchanged;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::{CatalogTest, LoadError, load};

const STEPS: &str = "## Steps\n1. Go.\n";

fn folder_of(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn with_frontmatter(yaml: &str) -> String {
    format!("---\n{yaml}\n---\n{STEPS}")
}

fn try_load(content: impl AsRef<[u8]>) -> Result<Vec<CatalogTest>, LoadError> {
    load(folder_of(&[("notes.md", content)]).path()).map(|catalog| catalog.tests)
}

/// The only test of a file, as JavaScript gets it.
fn load_as_json(content: impl AsRef<[u8]>) -> Value {
    let text = String::from_utf8_lossy(content.as_ref());
    let tests = try_load(&content).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(tests.len(), 1, "{text}");
    serde_json::to_value(&tests[0]).unwrap()
}

fn load_all(markdown: &str) -> Vec<CatalogTest> {
    try_load(markdown).unwrap_or_else(|error| panic!("{error}\n{markdown}"))
}

fn parts(test: &CatalogTest) -> String {
    let parts = [&test.prerequisites, &test.steps, &test.expectations].map(|entries| entries.join(" + "));
    parts.join(" => ").trim().into()
}

/// Each file must hold one test, with these parts. Reports every file that does not.
fn assert_parts(files: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (markdown, expected) in files {
        let actual = match try_load(markdown) {
            Ok(tests) => tests.iter().map(parts).collect::<Vec<_>>().join(" AND "),
            Err(error) => error.message,
        };
        if actual != *expected {
            failures.push(format!("{markdown:?}\n  expected {expected:?}\n  but got  {actual:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
