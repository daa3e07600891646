//! Loads a catalog from a folder tree of Markdown files.

mod body;
mod document;
mod folder;
mod frontmatter;
#[cfg(test)]
mod tests;

use std::{collections::HashMap, fmt::Display, path::Path};

use readyproof_files::LineError;
use readyproof_json::Digest;
use serde::Serialize;

use self::{
    document::{Document, Role, Source},
    folder::Folder,
};
use crate::{
    model::{Catalog, CatalogTest, Section},
    validate::{self, Entry},
};

pub fn load(directory: &Path) -> Result<Catalog, LoadError> {
    let Folder { index, tests, folders } = Folder::read(directory)?;
    let mut assembly = Assembly::default();
    assembly.catalog.failure_policy = index.frontmatter.failure_policy;
    assembly.catalog.description = index.frontmatter.description;
    assembly.catalog.settings = index.frontmatter.settings;
    assembly.sources.insert(Entry::Catalog, index.source);
    assembly.add_contents(None, tests, folders);

    let Assembly { catalog, sources } = assembly;
    if catalog.tests.is_empty() {
        return Err(LoadError::new(directory, 1, "this folder holds no tests; is it the right one?"));
    }
    validate::check(&catalog).map_err(|problem| sources[&problem.entry].error(&problem.key, &problem.message))?;
    Ok(catalog)
}

#[derive(Debug, Serialize, thiserror::Error)]
#[serde(tag = "code", rename = "INVALID_CATALOG")]
#[error("{message}")]
pub struct LoadError {
    pub file: String,
    pub line: usize,
    /// Starts with `file:line:`.
    pub message: String,
}

impl LoadError {
    fn new(path: &Path, line: usize, problem: impl Display) -> Self {
        let file = path.display().to_string();
        Self { message: format!("{file}:{line}: {problem}"), file, line }
    }
}

#[derive(Default)]
struct Assembly {
    catalog: Catalog,
    sources: HashMap<Entry, Source>,
}

impl Assembly {
    fn add_contents(&mut self, section_id: Option<&str>, tests: Vec<Document>, folders: Vec<Folder>) {
        for test in tests {
            self.add_test(section_id, test);
        }
        for folder in folders {
            let Document { frontmatter, default_id, source, .. } = folder.index;
            let id = frontmatter.id.unwrap_or(default_id);
            self.sources.insert(Entry::Section(self.catalog.sections.len()), source);
            self.catalog.sections.push(Section {
                id: id.clone(),
                parent: frontmatter.parent.or(section_id.map(String::from)),
                description: frontmatter.description,
                settings: frontmatter.settings,
            });
            self.add_contents(Some(&id), folder.tests, folder.folders);
        }
    }

    fn add_test(&mut self, section_id: Option<&str>, document: Document) {
        let Document { frontmatter, body, default_id, source } = document;
        let file_id = frontmatter.id.unwrap_or(default_id);
        for case in body.cases {
            let revision = frontmatter.revision.clone().unwrap_or_else(|| {
                let inputs = (&case.prerequisites, &case.steps, &case.expectations, &frontmatter.settings);
                format!("sha256:{}", Digest::of_json("readyproof/revision/v1", &inputs))
            });
            let (mut id, mut description, mut source) =
                (file_id.clone(), frontmatter.description.clone(), source.clone());
            if let Some(slug) = &case.slug {
                id = format!("{file_id}/{slug}");
                description.title = case.title.or(case.id);
                source.set_line("id", case.line);
            }
            self.sources.insert(Entry::Test(self.catalog.tests.len()), source);
            self.catalog.tests.push(CatalogTest {
                id,
                revision,
                section: frontmatter.section.clone().or(section_id.map(String::from)),
                prerequisites: case.prerequisites,
                steps: case.steps,
                expectations: case.expectations,
                description,
                settings: frontmatter.settings.clone(),
            });
        }
    }
}
