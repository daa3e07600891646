//! Observations, and what they establish about one scenario.

use std::collections::HashSet;

use readyproof_catalog::Executor;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    identity::ReviewId,
    reason::{Reason, ReviewCode},
    request::Scenario,
};

/// Safe to store: it holds identifiers, a verdict and the approval's pointer.
#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an observation")]
#[ts(rename = "SupportObservation")]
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

/// Why the observations do not show the scenario to be ready. There is no reason only when every binding
/// passed in its last attempt. `observations` are the scenario's own, under the current review ID.
pub(crate) fn reasons_not_ready(scenario: &Scenario, executor: Executor, observations: &[&Observation]) -> Vec<Reason> {
    let Some(last) = observations.last() else {
        let message = "nothing has been observed under this review ID; approve it, then verify";
        return vec![Reason::new(ReviewCode::NotObserved, message)];
    };
    let mut last_attempt = observations.to_vec();
    last_attempt.retain(|entry| entry.run_id == last.run_id && entry.attempt_id == last.attempt_id);

    if last_attempt.iter().any(|entry| !entry.passed) {
        let message = "its last verification failed; mend the cause that it gave, then verify again";
        return vec![Reason::new(ReviewCode::ObservationFailed, message)];
    }
    let observed: HashSet<_> = last_attempt.iter().map(|entry| entry.binding_id.as_str()).collect();
    let (seen, unseen): (Vec<_>, Vec<_>) =
        scenario.bindings.iter().partition(|binding| observed.contains(binding.id.as_str()));
    if seen.len() != last_attempt.len() {
        return vec![conflict("repeat a binding or name an unknown one")];
    }
    let has_role =
        |entry: &&Observation| seen.iter().any(|binding| binding.role.is_some() && binding.id == entry.binding_id);
    let (of_roles, of_attempt): (Vec<_>, Vec<_>) = last_attempt.into_iter().partition(has_role);
    if of_attempt.iter().any(|entry| entry.context_id != of_attempt[0].context_id) {
        return vec![conflict("disagree about its context")];
    }
    let role_contexts: HashSet<_> = of_roles.iter().filter_map(|entry| entry.context_id.as_ref()).collect();
    if role_contexts.len() != of_roles.len() {
        return vec![conflict("do not give each role a context of its own")];
    }
    if executor == Executor::Browser && of_attempt.iter().any(|entry| entry.context_id.is_none()) {
        return vec![conflict("have no browser context")];
    }
    unseen.iter().map(|binding| not_observed(&binding.id)).collect()
}

fn conflict(problem: &str) -> Reason {
    let message = format!("the observations of its last attempt {problem}; discard them, then verify again");
    Reason::new(ReviewCode::ObservationsConflict, message)
}

fn not_observed(binding_id: &str) -> Reason {
    let message = format!("binding `{binding_id}` was not observed in the last attempt; verify again");
    Reason::new(ReviewCode::NotObserved, message).about(binding_id)
}
