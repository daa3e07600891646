//! Parts of a catalog: a test's ancestry, and a catalog cut down to some tests.

use std::collections::{HashMap, HashSet};

use crate::{
    model::{Catalog, CatalogTest, Section},
    validate::ValidCatalog,
};

impl ValidCatalog {
    pub fn as_written(&self) -> &Catalog {
        &self.0
    }

    /// A function that lists a test's sections, innermost first.
    pub fn ancestry<'c>(&'c self) -> impl Fn(&CatalogTest) -> Vec<&'c Section> {
        let by_id: HashMap<_, _> = self.0.sections.iter().map(|section| (section.id.as_str(), section)).collect();
        move |test| {
            let find = |id: &Option<String>| by_id.get(id.as_deref()?).copied();
            std::iter::successors(find(&test.section), |section| find(&section.parent)).collect()
        }
    }

    /// The selected tests and their ancestry, which plan exactly as they do in the whole.
    pub fn subset(&self, is_selected: impl Fn(&CatalogTest) -> bool) -> Catalog {
        let tests: Vec<_> = self.0.tests.iter().filter(|test| is_selected(test)).cloned().collect();
        let needed: HashSet<_> = tests.iter().flat_map(self.ancestry()).map(|section| &section.id).collect();
        Catalog {
            failure_policy: self.0.failure_policy,
            sections: self.0.sections.iter().filter(|section| needed.contains(&section.id)).cloned().collect(),
            tests,
            description: self.0.description.clone(),
            settings: self.0.settings.clone(),
        }
    }
}
