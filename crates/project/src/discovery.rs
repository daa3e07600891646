//! Finds the scenarios of a project that has a `baseUrl`, and splits them into batches.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use readyproof_catalog::ValidCatalog;
use readyproof_readiness::Request;
use serde::Serialize;
use serde_saphyr::Spanned;

use crate::{
    file::{Binding, DEFAULT_BATCH, Scenario},
    needs::ProjectNeeds,
};

/// Kept free for what a request adds to each scenario, such as its revision.
const ROOM_PER_SCENARIO: usize = 512;
/// Kept free for a request's target, environment and revision.
const ROOM_PER_BATCH: usize = 8 * 1024;

/// Every test of the catalog in its order, and then the listed scenarios whose test is gone. An error about
/// a scenario that is not listed gets the line of `setting`, which is `baseUrl` as written.
pub fn discover(
    listed: Vec<Scenario>,
    catalog: &ValidCatalog,
    setting: &Spanned<String>,
    needs: &ProjectNeeds,
) -> Vec<Scenario> {
    let (present, gone): (Vec<_>, Vec<_>) = listed.into_iter().partition(|each| catalog.test(each.id()).is_some());
    let mut present: HashMap<_, _> = present.into_iter().map(|each| (each.id().to_owned(), each)).collect();
    let mut scenarios = Vec::new();
    for test in catalog.tests() {
        scenarios.push(present.remove(&test.id).unwrap_or_else(|| Scenario {
            test_id: Spanned::new(test.id.clone(), setting.referenced, setting.defined),
            revision: None,
            batch: None,
            bindings: Vec::new(),
            needs: BTreeMap::new(),
        }));
    }
    scenarios.extend(gone);

    let of_lost_test = needs.declared.compile(&[], &[]).map(Arc::new).unwrap_or_default();
    for scenario in &mut scenarios {
        let compiled = needs.of_tests.get(scenario.id()).unwrap_or(&of_lost_test);
        scenario.bindings.splice(..0, compiled.bindings.iter().map(implied));
        scenario.needs = compiled.digests.clone();
    }
    assign_batches(&mut scenarios, catalog);
    scenarios
}

fn implied(binding: &readyproof_readiness::Binding) -> Binding {
    Binding {
        id: binding.id.to_string(),
        kind: binding.kind,
        mechanism: binding.mechanism.to_string(),
        hook: None,
        custom_integration: None,
        probe: None,
        is_implied: true,
        role: binding.role.clone(),
    }
}

/// Fills `default`, `default-2` and so on with the scenarios that name no other batch.
fn assign_batches(scenarios: &mut [Scenario], catalog: &ValidCatalog) {
    let mut written: HashSet<_> = scenarios.iter().filter_map(|scenario| scenario.batch.clone()).collect();
    written.remove(DEFAULT_BATCH);
    let mut later_names =
        (2..).map(|number| format!("{DEFAULT_BATCH}-{number}")).filter(|name| !written.contains(name));
    let empty_bytes = json_bytes(&catalog.subset([])) + ROOM_PER_BATCH;

    let mut batch = OpenBatch::new(DEFAULT_BATCH.into(), empty_bytes);
    for scenario in scenarios.iter_mut().filter(|scenario| scenario.batch() == DEFAULT_BATCH) {
        batch.add(scenario, catalog);
        if batch.scenarios > 1 && batch.is_over_limit() {
            batch = OpenBatch::new(later_names.next().expect("the numbers have no end"), empty_bytes);
            batch.add(scenario, catalog);
        }
        scenario.batch = Some(batch.name.clone());
    }
}

/// The batch that is being filled.
struct OpenBatch<'c> {
    name: String,
    scenarios: usize,
    bytes: usize,
    /// A request holds each section once.
    sections: HashSet<&'c str>,
}

impl<'c> OpenBatch<'c> {
    fn new(name: String, bytes: usize) -> Self {
        Self { name, scenarios: 0, bytes, sections: HashSet::new() }
    }

    fn add(&mut self, scenario: &Scenario, catalog: &'c ValidCatalog) {
        self.scenarios += 1;
        self.bytes += json_bytes(&(scenario.id(), &scenario.revision, &scenario.bindings)) + ROOM_PER_SCENARIO;
        let Some(test) = catalog.test(scenario.id()) else { return };
        self.bytes += json_bytes(test);
        for section in catalog.sections_of(test) {
            if self.sections.insert(&section.id) {
                self.bytes += json_bytes(section);
            }
        }
    }

    fn is_over_limit(&self) -> bool {
        self.scenarios > Request::MAX_SCENARIOS || Request::require_size(self.bytes).is_err()
    }
}

fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).expect("a request has only string keys").len()
}
