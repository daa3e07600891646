//! Finds the scenarios of a project that has a `baseUrl`, and splits them into batches.

use std::collections::{BTreeMap, HashMap, HashSet};

use readyproof_catalog::ValidCatalog;
use readyproof_readiness::{BindingKind, Request};
use readyproof_worker::Probe;
use serde::Serialize;
use serde_json::json;
use serde_saphyr::Spanned;
use url::Url;

use crate::file::{Binding, DEFAULT_BATCH, NEEDS_MECHANISM, Scenario};

/// Kept free for the hooks and bindings that a scenario's needs become.
const ROOM_PER_SCENARIO: usize = 3 * 1024;
/// Kept free for a request's target, environment and revision.
const ROOM_PER_BATCH: usize = 8 * 1024;

/// Every test of the catalog in its order, and then the listed scenarios whose test is gone. An error about
/// a scenario that is not listed gets the line of `setting`, which is `baseUrl` as written.
pub fn discover(
    listed: Vec<Scenario>,
    catalog: &ValidCatalog,
    setting: &Spanned<String>,
    base_url: &Url,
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

    let first_binding = base_url_binding(base_url);
    for scenario in &mut scenarios {
        scenario.bindings.insert(0, first_binding.clone());
    }
    assign_batches(&mut scenarios, catalog);
    scenarios
}

fn base_url_binding(base_url: &Url) -> Binding {
    Binding {
        id: "baseUrl".into(),
        kind: BindingKind::Environment,
        mechanism: NEEDS_MECHANISM.into(),
        hook: None,
        custom_integration: None,
        probe: Some(base_url_probe(base_url)),
        is_implied: true,
    }
}

fn base_url_probe(base_url: &Url) -> Probe {
    serde_json::from_value(json!({ "http": { "url": base_url.as_str() } })).expect("a URL is all that `http` needs")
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
