//! Why a bundle is not consistent, or a record cannot be approved.

use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Failure {
    pub code: FailureCode,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum FailureCode {
    Schema,
    PolicyInvalid,
    AmbiguousJson,
    TaskMismatch,
    RunMismatch,
    DecisionMismatch,
    EvaluationMismatch,
    ConfigurationMismatch,
    ArtifactMismatch,
    ContractMismatch,
    DecisionDenied,
    IdentityNotGranted,
    ScopeNotGranted,
    PolicyStale,
    DecisionNotYetIssued,
    DecisionExpired,
    DeadlinePassed,
    IdempotencyUnbound,
    OriginalFailed,
    RepeatsTooFew,
    MutantSurvived,
    SecurityFailed,
    NoTestsExecuted,
    ReceiptMissing,
    ReviewerMissing,
    SelfReview,
    /// The record says that its run did not pass, and no other failure says why.
    RunFailed,
}

impl Failure {
    pub(crate) fn new(code: FailureCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}
