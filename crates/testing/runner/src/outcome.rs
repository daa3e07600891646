//! How one attempt went.

use std::time::Duration;

use readyproof_json::Digest;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{cause::Cause, packet::TaskPacket, worker_report::WorkerReport};

/// `failed` blames the application; `blocked` blames set-up, support or cleanup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "OutcomeStatus")]
pub enum Status {
    Passed,
    Failed,
    Blocked,
}

/// What performing a scenario's steps gave.
pub struct Outcome {
    pub status: Status,
    /// The steps were begun, and nobody knows how far they got.
    pub is_unknown: bool,
    /// Only a project's worker has one, since only its words can be redacted.
    pub worker: Option<WorkerReport>,
}

#[derive(Clone, Debug, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceRecord {
    pub kind: String,
    pub media_type: String,
    pub sha256: Digest,
}

#[derive(Clone)]
pub struct AttemptRecord {
    pub packet: TaskPacket,
    /// The first thing that went wrong. `None` is a pass.
    pub cause: Option<Cause>,
    /// Every one, since each may have left data behind.
    pub cleanup_failures: Vec<Cause>,
    pub refused_origins: Vec<String>,
    /// Whether it is known what the attempt did to the application.
    pub is_outcome_known: bool,
    pub evidence: Vec<EvidenceRecord>,
    pub worker: Option<WorkerReport>,
    pub duration: Duration,
}

impl AttemptRecord {
    pub(crate) fn new(packet: TaskPacket) -> Self {
        Self {
            packet,
            cause: None,
            cleanup_failures: Vec::new(),
            refused_origins: Vec::new(),
            is_outcome_known: true,
            evidence: Vec::new(),
            worker: None,
            duration: Duration::ZERO,
        }
    }
}

impl Status {
    /// Only the worker and a check can blame the application. Everything else is support.
    pub fn of(cause: Option<&Cause>) -> Self {
        match cause {
            None => Self::Passed,
            Some(Cause::ReportedFailed | Cause::CheckFailed(_)) => Self::Failed,
            Some(_) => Self::Blocked,
        }
    }
}
