//! Short digests of the parts of a scenario's inputs, so that the end of an approval can be explained.
//! They decide nothing.

use std::collections::{BTreeMap, BTreeSet};

use readyproof_json::Digest;
use serde::{Deserialize, Serialize};

const SHORT_DIGEST: usize = 8;

/// By subject, such as `host`.
pub type SharedFingerprint = BTreeMap<String, Parts>;

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ScenarioFingerprint {
    pub parts: Parts,
    pub needs: Parts,
}

/// The digest of each part of one subject, by the part's name.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Parts(BTreeMap<String, String>);

impl Parts {
    pub fn with(mut self, name: &str, value: &impl Serialize) -> Self {
        let mut digest = Digest::of_json("readyproof/part/v1", value).to_string();
        digest.truncate(SHORT_DIGEST);
        self.0.insert(name.into(), digest);
        self
    }

    pub fn of_map(map: &BTreeMap<String, impl Serialize>) -> Self {
        map.iter().fold(Self::default(), |parts, (name, value)| parts.with(name, value))
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    fn names_that_differ(&self, other: &Self) -> BTreeSet<String> {
        let names = self.0.keys().chain(other.0.keys());
        names.filter(|name| self.0.get(*name) != other.0.get(*name)).cloned().collect()
    }
}

/// For each subject: the names of the parts that differ, or `added`, or `removed`.
#[derive(Default)]
pub struct Changes {
    shared: BTreeMap<String, BTreeSet<String>>,
    /// By test id.
    scenarios: BTreeMap<String, BTreeSet<String>>,
}

impl Changes {
    pub fn add_shared(&mut self, earlier: &SharedFingerprint, later: &SharedFingerprint) {
        for subject in earlier.keys().chain(later.keys()) {
            let changed = match (earlier.get(subject), later.get(subject)) {
                (Some(earlier), Some(later)) => earlier.names_that_differ(later),
                (None, _) => ["added".into()].into(),
                (_, None) => ["removed".into()].into(),
            };
            self.shared.entry(subject.clone()).or_default().extend(changed);
        }
    }

    pub fn add_scenario(&mut self, test_id: &str, earlier: &ScenarioFingerprint, later: &ScenarioFingerprint) {
        self.shared.entry("needs".into()).or_default().extend(earlier.needs.names_that_differ(&later.needs));
        let mut changed = earlier.parts.names_that_differ(&later.parts);
        // Format 1 of the scratchpad has no such part.
        if !earlier.parts.0.contains_key("mechanisms") {
            changed.remove("mechanisms");
        }
        // A test's revision follows from its other parts.
        if changed.len() > 1 {
            changed.remove("revision");
        }
        self.scenarios.insert(test_id.into(), changed);
    }

    pub fn add_new_scenario(&mut self, test_id: &str) {
        self.scenarios.insert(test_id.into(), ["added".into()].into());
    }

    /// Such as `refund-order: steps`. There is one even if no part shows what has changed.
    pub fn lines(self) -> Vec<String> {
        let subjects = self.shared.into_iter().chain(self.scenarios).filter(|(_, changed)| !changed.is_empty());
        let lines: Vec<_> =
            subjects.map(|(subject, changed)| format!("{subject}: {}", Vec::from_iter(changed).join(", "))).collect();
        if lines.is_empty() { vec!["project: changed".into()] } else { lines }
    }
}
