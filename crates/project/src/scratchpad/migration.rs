//! Format 1 had one entry for each batch, bound to the batch's review ID.
//!
//! Only that ID can show that a scenario's inputs are those that were approved. An entry therefore becomes
//! records once the project gives its scenarios that ID, and until then stays as it is.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use readyproof_readiness::{Approval, Observation, Review};
use serde::{Deserialize, Serialize};

use super::{
    Records,
    files::path_of,
    records::{ApprovalRecord, VerificationRecord},
};
use crate::{
    batch::Batch,
    error::Result,
    fingerprint::{Parts, ScenarioFingerprint, SharedFingerprint},
    project::Project,
};

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct BatchEntry {
    pub approval: Approval,
    pub approved_at: Timestamp,
    pub review: Review,
    pub observed_at: Option<Timestamp>,
    pub observations: Vec<Observation>,
    fingerprint: BatchFingerprint,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct BatchFingerprint {
    shared: SharedFingerprint,
    scenarios: BTreeMap<String, Parts>,
}

/// What the entries say about the scenarios that have no approval file.
#[derive(Default)]
pub struct Migration {
    /// By test id, from the entries whose review ID is current.
    pub records: HashMap<String, Records>,
    /// The name of the entry that speaks for each test id.
    pub sources: HashMap<String, String>,
}

impl Migration {
    pub fn of(entries: &BTreeMap<String, BatchEntry>, project: &Project) -> Result<Self> {
        let mut migration = Self { sources: sources(entries, project), records: HashMap::new() };
        for (name, entry) in entries {
            let Some(batch) = entry.current_batch(name, project) else { continue };
            let inputs = batch.inputs()?;
            let fingerprints = batch.fingerprints()?;
            for ((review, inputs), fingerprint) in entry.review.scenarios.iter().zip(inputs).zip(fingerprints) {
                let test_id = &review.test_id;
                if migration.sources.get(test_id) != Some(name) {
                    continue;
                }
                let observed = |at| {
                    let mut record = VerificationRecord::new(review, &entry.observations, inputs.clone(), at);
                    record.observations.retain(|observation| observation.review_id == entry.approval.review_id);
                    record
                };
                let verifications = Vec::from_iter(entry.observed_at.map(observed));
                let approval = ApprovalRecord {
                    test_id: test_id.clone(),
                    approval: entry.approval.clone(),
                    approved_at: entry.approved_at,
                    base_url_pattern: None,
                    inputs,
                    fingerprint,
                };
                migration.records.insert(test_id.clone(), Records { approvals: vec![approval], verifications });
            }
        }
        Ok(migration)
    }
}

/// A scenario that has moved between batches is in several entries. That of its present batch counts, or
/// else the one that was approved last.
fn sources(entries: &BTreeMap<String, BatchEntry>, project: &Project) -> HashMap<String, String> {
    let mut oldest_first: Vec<_> = entries.iter().collect();
    oldest_first.sort_by_key(|(_, entry)| entry.approved_at);
    let mut sources = HashMap::<String, String>::new();
    for (name, entry) in oldest_first {
        for scenario in entry.test_ids().filter_map(|test_id| project.scenario(test_id)) {
            let is_settled = sources.get(scenario.id()).is_some_and(|source| source == scenario.batch());
            if !is_settled && !has_approval_file(project, scenario.id()) {
                sources.insert(scenario.id().into(), name.clone());
            }
        }
    }
    sources
}

fn has_approval_file(project: &Project, test_id: &str) -> bool {
    path_of::<ApprovalRecord>(&project.state, test_id).exists()
}

impl BatchEntry {
    /// Whether its scenarios have been migrated or approved anew, as far as the project still has them.
    pub fn is_replaced(&self, project: &Project) -> bool {
        let mut remaining = self.test_ids().filter(|test_id| project.scenario(test_id).is_some()).peekable();
        remaining.peek().is_some() && remaining.all(|test_id| has_approval_file(project, test_id))
    }

    /// Without the parts that scenarios no longer share.
    pub fn shared_fingerprint(&self) -> SharedFingerprint {
        let mut shared = self.fingerprint.shared.clone();
        shared.remove("scenarios");
        if let Some(parts) = shared.get_mut("project file") {
            parts.remove("mechanisms");
        }
        shared
    }

    pub fn scenario_fingerprint(&self, test_id: &str) -> ScenarioFingerprint {
        let parts = self.fingerprint.scenarios.get(test_id).cloned().unwrap_or_default();
        ScenarioFingerprint { parts, needs: Parts::default() }
    }

    fn test_ids(&self) -> impl Iterator<Item = &str> {
        self.review.scenarios.iter().map(|scenario| scenario.test_id.as_str())
    }

    /// Its scenarios as they are now, in whichever batches, if together they still have its review ID.
    fn current_batch<'p>(&self, name: &'p str, project: &'p Project) -> Option<Batch<'p>> {
        let scenarios = self.test_ids().map(|test_id| project.scenario(test_id)).collect::<Option<_>>()?;
        let batch = project.batch_of(name, scenarios);
        (*batch.inspection().ok()?.review_id() == self.approval.review_id).then_some(batch)
    }
}
