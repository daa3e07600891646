//! Parts of a catalog: a test's ancestry, and a catalog cut down to some tests.

use std::collections::{BTreeSet, HashMap};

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

    /// A function that gives the named tests and their ancestry, which plan exactly as they do in
    /// the whole. It passes over unknown ids, and its cost follows the size of what it gives.
    pub fn subsets(&self) -> impl Fn(&[&str]) -> Self {
        let (whole, ancestry) = (&self.0, self.ancestry());
        let tests: HashMap<_, _> = whole.tests.iter().map(|test| test.id.as_str()).zip(0_usize..).collect();
        let sections: HashMap<_, _> = whole.sections.iter().map(|section| &section.id).zip(0_usize..).collect();
        move |ids| {
            let chosen: BTreeSet<_> = ids.iter().filter_map(|id| tests.get(id).copied()).collect();
            let above = chosen.iter().flat_map(|&index| ancestry(&whole.tests[index]));
            let needed: BTreeSet<_> = above.map(|section| sections[&section.id]).collect();
            Self(Catalog {
                failure_policy: whole.failure_policy,
                sections: needed.into_iter().map(|index| whole.sections[index].clone()).collect(),
                tests: chosen.into_iter().map(|index| whole.tests[index].clone()).collect(),
                description: whole.description.clone(),
                settings: whole.settings.clone(),
            })
        }
    }
}
