//! A record's chain as people and scripts read it, without its envelopes.

use jiff::Timestamp;
use readyproof_evidence_model::{
    Artifact, Bundle, Decision, Evaluation, Failure, Kind, Label, Outcomes, Review, Status, Task, Verified, Withdrawal,
};
use readyproof_json::Digest;
use serde::Serialize;
use ts_rs::TS;

/// A chain whose signatures have been checked.
#[derive(Serialize, TS)]
pub struct VerifiedRecord {
    pub record_id: String,
    pub record_sha256: Digest,
    pub kind: Kind,
    pub status: RecordStatus,
    pub failures: Vec<Failure>,
    pub task: Task,
    pub actor: String,
    pub authority: String,
    pub decisions: Vec<DecisionSummary>,
    pub artifacts: Vec<Artifact>,
    pub review: Option<Review>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub evaluation: Option<Evaluation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub outcomes: Option<Outcomes>,
    /// The keys that signed part of it, and have been withdrawn since.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub withdrawn_keys: Vec<WithdrawnKey>,
}

#[derive(Serialize, TS)]
pub struct WithdrawnKey {
    pub name: String,
    pub key_id: Digest,
    #[ts(type = "string")]
    pub withdrawn_at: Timestamp,
    pub reason: Option<String>,
}

/// A record in the store, whose receipt and artifacts have been checked too.
#[derive(Serialize, TS)]
pub struct StoredRecord {
    #[serde(flatten)]
    pub verified: VerifiedRecord,
    pub review_ready: bool,
    /// What keeps it from being approved.
    pub obstacles: Vec<String>,
    pub receipt: String,
    /// For an evaluation, what `checkBundle` takes.
    #[ts(type = "object | null")]
    pub bundle: Option<Bundle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum RecordStatus {
    HeldForHumanReview,
    Approved,
    Rejected,
    /// It has a review, but the reader named no trust root. Only a project's HTML report reads records so.
    #[ts(skip)]
    ReviewNotVerified,
}

#[derive(Serialize, TS)]
pub struct DecisionSummary {
    pub decision_id: String,
    pub idempotency_key: String,
    #[ts(type = "string | number")]
    pub policy_version: Label,
    #[ts(type = "string")]
    pub issued_at: Timestamp,
}

impl StoredRecord {
    pub(crate) fn withhold_review(&mut self) {
        if self.verified.review.take().is_some() {
            self.verified.status = RecordStatus::ReviewNotVerified;
            // The bundle has the review's verdict too.
            self.bundle = None;
        }
    }
}

impl From<Verified> for VerifiedRecord {
    fn from(verified: Verified) -> Self {
        let Verified {
            record, record_sha256, status, failures, actor, authority, decisions, review, withdrawals, ..
        } = verified;
        Self {
            record_id: record.record_id,
            record_sha256,
            kind: record.kind,
            status: status.into(),
            failures,
            task: record.task,
            actor,
            authority,
            decisions: decisions.into_iter().map(DecisionSummary::from).collect(),
            artifacts: record.artifacts,
            review,
            evaluation: record.evaluation,
            outcomes: record.outcomes,
            withdrawn_keys: withdrawals.into_iter().map(WithdrawnKey::from).collect(),
        }
    }
}

impl From<Withdrawal> for WithdrawnKey {
    fn from(withdrawal: Withdrawal) -> Self {
        let Withdrawal { name, key_id, withdrawn_at, reason, .. } = withdrawal;
        Self { name, key_id, withdrawn_at, reason }
    }
}

impl From<Status> for RecordStatus {
    fn from(status: Status) -> Self {
        match status {
            Status::HeldForHumanReview => Self::HeldForHumanReview,
            Status::Approved => Self::Approved,
            Status::Rejected => Self::Rejected,
        }
    }
}

impl From<Decision> for DecisionSummary {
    fn from(decision: Decision) -> Self {
        let Decision { decision_id, idempotency_key, policy_version, issued_at, .. } = decision;
        Self { decision_id, idempotency_key, policy_version, issued_at }
    }
}
