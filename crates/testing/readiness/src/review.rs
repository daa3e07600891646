//! The review that callers get: each scenario's status, with its reasons.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    identity::ReviewId,
    reason::{Reason, Status},
};

#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[ts(rename = "SupportReview")]
pub struct Review {
    pub review_id: ReviewId,
    /// In the order of the request.
    pub scenarios: Vec<ScenarioReview>,
    /// The ids of the `observed-ready` tests.
    pub ready: Vec<String>,
}

#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ScenarioReview {
    pub test_id: String,
    pub status: Status,
    pub reasons: Vec<Reason>,
}

impl Review {
    pub(crate) fn new(review_id: ReviewId, scenarios: Vec<ScenarioReview>) -> Self {
        let ready = scenarios.iter().filter(|scenario| scenario.status == Status::ObservedReady);
        Self { review_id, ready: ready.map(|scenario| scenario.test_id.clone()).collect(), scenarios }
    }
}

impl ScenarioReview {
    /// A scenario is ready only when nothing speaks against it. A binding without a passing
    /// observation is one such reason.
    pub(crate) fn new(test_id: &str, mut reasons: Vec<Reason>) -> Self {
        reasons.sort_by_key(Reason::status);
        let status = reasons.first().map_or(Status::ObservedReady, Reason::status);
        if status != Status::Pending {
            // "Verify it" is not the next step while something else stands in the way.
            reasons.retain(|reason| reason.status() != Status::Pending);
        }
        Self { test_id: test_id.into(), status, reasons }
    }
}
