//! Loads small files through the public entry. A test is shown as `prerequisites => steps => expectations`.

mod labels;
mod refusals;
mod several_cases;
mod size;
mod tables;
mod unchanged;

use crate::{CatalogTest, LoadError, load};

fn try_load(markdown: &str) -> Result<Vec<CatalogTest>, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("notes.md"), markdown).unwrap();
    load(folder.path()).map(|catalog| catalog.tests)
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
