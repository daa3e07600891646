//! Turns a tree of parsed files into a catalog: ids, sections and revisions.

use std::collections::HashMap;

use readyproof_json::Digest;

use super::{
    body::Case,
    document::{Document, Source},
    folder::Folder,
};
use crate::{
    model::{Catalog, CatalogTest, Section, Settings},
    validate::Entry,
};

#[derive(Default)]
pub(super) struct Assembly {
    pub catalog: Catalog,
    /// Where each entry was written.
    pub sources: HashMap<Entry, Source>,
}

impl Assembly {
    pub fn of(root: Folder) -> Self {
        let Folder { index, tests, folders } = root;
        let mut assembly = Self::default();
        assembly.catalog.failure_policy = index.frontmatter.failure_policy;
        assembly.catalog.description = index.frontmatter.description;
        assembly.catalog.settings = index.frontmatter.settings;
        assembly.sources.insert(Entry::Catalog, index.source);
        assembly.add_contents(None, tests, folders);
        assembly
    }

    fn add_contents(&mut self, section_id: Option<&str>, tests: Vec<Document>, folders: Vec<Folder>) {
        for test in tests {
            self.add_tests_of(section_id, test);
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

    fn add_tests_of(&mut self, section_id: Option<&str>, document: Document) {
        let Document { frontmatter, body, default_id, source } = document;
        let file_id = frontmatter.id.unwrap_or(default_id);
        for case in body.cases {
            let revision = frontmatter.revision.clone().unwrap_or_else(|| revision_of(&case, &frontmatter.settings));
            let mut id = file_id.clone();
            let mut description = frontmatter.description.clone();
            let mut source = source.clone();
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

/// A digest of what runs. Titles, tags and notes are left out, so that editing them keeps a binding valid.
fn revision_of(case: &Case, settings: &Settings) -> String {
    let inputs = (&case.prerequisites, &case.steps, &case.expectations, settings);
    format!("sha256:{}", Digest::of_json("readyproof/revision/v1", &inputs))
}
