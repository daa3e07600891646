//! The lines of the scratchpad's files. An unknown field is damage, since writing the file again would lose it.

use jiff::Timestamp;
use readyproof_readiness::{Approval, Observation, Reason, ReviewId, ScenarioReview, Status};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    fingerprint::{ScenarioFingerprint, SharedFingerprint},
    inputs::Inputs,
};

/// A line of one scenario's file.
pub trait Record: Serialize + DeserializeOwned {
    /// In the state folder.
    const FOLDER: &str;

    fn test_id(&self) -> &str;
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ApprovalRecord {
    pub test_id: String,
    /// As it was given, with the review ID that the scenario's batch had then.
    pub approval: Approval,
    pub approved_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url_pattern: Option<String>,
    /// Under the pattern, if there is one.
    pub inputs: Inputs,
    pub fingerprint: ScenarioFingerprint,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct VerificationRecord {
    pub test_id: String,
    /// When the observations were begun.
    pub observed_at: Timestamp,
    /// Never under a pattern, so that the observations count only for their own server.
    pub inputs: Inputs,
    /// Observations say only that a verification failed. These say why.
    pub causes: Vec<Reason>,
    pub observations: Vec<Observation>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct FingerprintRecord {
    pub project: ReviewId,
    pub fingerprint: SharedFingerprint,
}

impl VerificationRecord {
    /// `observations` may be those of many scenarios.
    pub fn new(review: &ScenarioReview, observations: &[Observation], inputs: Inputs, observed_at: Timestamp) -> Self {
        Self {
            test_id: review.test_id.clone(),
            observed_at,
            inputs,
            causes: if review.status == Status::Blocked { review.reasons.clone() } else { Vec::new() },
            observations: observations.iter().filter(|each| each.test_id == review.test_id).cloned().collect(),
        }
    }
}

impl Record for ApprovalRecord {
    const FOLDER: &str = "scratchpad/approvals";

    fn test_id(&self) -> &str {
        &self.test_id
    }
}

impl Record for VerificationRecord {
    const FOLDER: &str = "scratchpad/observations";

    fn test_id(&self) -> &str {
        &self.test_id
    }
}
