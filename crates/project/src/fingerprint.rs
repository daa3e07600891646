//! Short digests of a review's parts, so that a changed review ID can be explained.
//! They decide nothing: only the review ID does.

use std::collections::{BTreeMap, BTreeSet};

use readyproof_json::Digest;
use serde::{Deserialize, Serialize};

const SHORT_DIGEST: usize = 8;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Fingerprint {
    /// By subject, such as `host`.
    pub shared: BTreeMap<String, Parts>,
    /// By test id.
    pub scenarios: BTreeMap<String, Parts>,
}

/// The digest of each part of one subject, by the part's name.
#[derive(Default, Deserialize, Serialize)]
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

    fn names_that_differ<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let names: BTreeSet<_> = self.0.keys().chain(other.0.keys()).collect();
        names.into_iter().filter(|name| self.0.get(*name) != other.0.get(*name)).map(String::as_str).collect()
    }
}

impl Fingerprint {
    /// Lines such as `refund-order: steps`.
    pub fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let mut shared = differences(&earlier.shared, &self.shared);
        // The order goes without saying once a scenario has been added or removed.
        if !earlier.scenarios.keys().eq(self.scenarios.keys()) {
            shared.remove("scenarios");
        }
        let mut scenarios = differences(&earlier.scenarios, &self.scenarios);
        // A test's revision follows from its other parts.
        for changed in scenarios.values_mut().filter(|changed| changed.len() > 1) {
            changed.retain(|part| *part != "revision");
        }
        shared.iter().chain(&scenarios).map(|(subject, changed)| format!("{subject}: {}", changed.join(", "))).collect()
    }
}

/// For each subject that differs: the names of the parts that do, or `added`, or `removed`.
fn differences<'a>(
    earlier: &'a BTreeMap<String, Parts>,
    later: &'a BTreeMap<String, Parts>,
) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut differences = BTreeMap::new();
    for subject in earlier.keys().chain(later.keys()) {
        let changed = match (earlier.get(subject), later.get(subject)) {
            (Some(earlier), Some(later)) => earlier.names_that_differ(later),
            (None, Some(only)) | (Some(only), None) if subject == "needs" => {
                only.0.keys().map(String::as_str).collect()
            }
            (None, _) => vec!["added"],
            (_, None) => vec!["removed"],
        };
        if !changed.is_empty() {
            differences.insert(subject.as_str(), changed);
        }
    }
    differences
}
