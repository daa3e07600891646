//! Parts of a catalog: one test, its sections, and a catalog cut down to some tests.

use std::collections::BTreeSet;

use crate::{
    model::{Catalog, CatalogTest, Section},
    validate::ValidCatalog,
};

impl ValidCatalog {
    pub fn test(&self, id: &str) -> Option<&CatalogTest> {
        Some(&self.tests()[*self.positions().tests.get(id)?])
    }

    /// The sections that hold a test, innermost first.
    pub fn sections_of(&self, test: &CatalogTest) -> Vec<&Section> {
        let mut sections = Vec::new();
        let mut next_id = test.section.as_ref();
        while let Some(id) = next_id {
            let section = &self.as_written().sections[self.positions().sections[id]];
            next_id = section.parent.as_ref();
            sections.push(section);
        }
        sections
    }

    /// The named tests and their sections, which plan exactly as they do in the whole. Unknown ids are
    /// passed over. The cost follows the size of the subset.
    pub fn subset<'a>(&self, test_ids: impl IntoIterator<Item = &'a str>) -> Catalog {
        let whole = self.as_written();
        let positions = self.positions();
        let tests: BTreeSet<usize> = test_ids.into_iter().filter_map(|id| positions.tests.get(id).copied()).collect();
        let mut sections = BTreeSet::new();
        for &index in &tests {
            sections
                .extend(self.sections_of(&whole.tests[index]).iter().map(|section| positions.sections[&section.id]));
        }
        Catalog {
            failure_policy: whole.failure_policy,
            sections: sections.into_iter().map(|index| whole.sections[index].clone()).collect(),
            tests: tests.into_iter().map(|index| whole.tests[index].clone()).collect(),
            description: whole.description.clone(),
            settings: whole.settings.clone(),
        }
    }
}
