//! Observations, and what they establish about one scenario.

use std::collections::HashSet;

use readyproof_catalog::Executor;
use serde::{Deserialize, Serialize};

use crate::{
    request::Scenario,
    review::{Reason, ReviewId, Status},
};

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an observation")]
pub struct Observation {
    pub review_id: ReviewId,
    pub test_id: String,
    pub binding_id: String,
    pub run_id: String,
    pub attempt_id: String,
    pub context_id: Option<String>,
    pub passed: bool,
    pub evidence: String,
}

/// Why the observations do not show the scenario to be ready. Empty only when every binding
/// passed in the attempt that holds the scenario's last entry.
pub(crate) fn doubts(
    scenario: &Scenario,
    executor: Executor,
    review_id: &ReviewId,
    observations: &[Observation],
) -> Vec<Reason> {
    let mut group: Vec<_> = observations
        .iter()
        .filter(|entry| entry.test_id == scenario.test_id && entry.review_id == *review_id)
        .collect();
    let Some(&last) = group.last() else {
        let message = "nothing has been observed under this review ID; approve it, then verify";
        return vec![Reason::new(Status::Pending, "NOT_OBSERVED", message)];
    };
    group.retain(|entry| entry.run_id == last.run_id && entry.attempt_id == last.attempt_id);

    if group.iter().any(|entry| !entry.passed) {
        let message = "its last verification failed; mend the cause that it gave, then verify again";
        return vec![Reason::new(Status::Blocked, "OBSERVATION_FAILED", message)];
    }
    let observed: HashSet<_> = group.iter().map(|entry| &entry.binding_id).collect();
    let (seen, unseen): (Vec<_>, Vec<_>) = scenario.bindings.iter().partition(|binding| observed.contains(&binding.id));
    let conflict = if seen.len() != group.len() {
        Some("repeat a binding or name an unknown one")
    } else if group.iter().any(|entry| entry.context_id != last.context_id) {
        Some("disagree about its context")
    } else if executor == Executor::Browser && last.context_id.is_none() {
        Some("have no browser context")
    } else {
        None
    };
    if let Some(conflict) = conflict {
        let message = format!("the observations of its last attempt {conflict}; discard them, then verify again");
        return vec![Reason::new(Status::Blocked, "OBSERVATIONS_CONFLICT", message)];
    }
    let unobserved = |id: &str| {
        let message = format!("binding `{id}` was not observed in the last attempt; verify again");
        Reason::new(Status::Pending, "NOT_OBSERVED", message).about(id)
    };
    unseen.iter().map(|binding| unobserved(&binding.id)).collect()
}
