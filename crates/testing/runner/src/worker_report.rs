//! What a project's worker, or a recording in its place, did in one attempt. All of its text has been redacted.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::outcome::EvidenceRecord;

#[derive(Clone, Debug, Default, Deserialize, Serialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct WorkerReport {
    pub purpose: Purpose,
    /// Its verdicts are its own word, which nothing checked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<_>")]
    pub is_trusted: bool,
    /// The user's own agent stood in for the project's worker. readyproof neither started nor confined it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<_>")]
    pub is_own_agent: bool,
    pub verdicts: Vec<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Why what it said does not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Every call that it made, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>")]
    pub steps: Vec<StepRecord>,
    /// What became of the scenario's recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<String>,
    /// The lines of the recording that were removed (`- `) and added (`+ `).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>")]
    pub change: Vec<String>,
    /// The bytes of the checks' screenshots. The runner gives them to its listeners, and keeps none.
    #[serde(skip)]
    pub pictures: Vec<(EvidenceRecord, Arc<[u8]>)>,
}

impl WorkerReport {
    /// What readyproof itself saw fail. `None` if the failure is the worker's word.
    pub(crate) fn failed_check(&self) -> Option<String> {
        let is_replay = self.purpose == Purpose::Replay;
        for (number, verdict) in (1..).zip(&self.verdicts) {
            if let Some(check) = verdict.checks.iter().find(|check| !check.held && (is_replay || check.is_authors)) {
                let seen = check.seen.lines().next().unwrap_or_default();
                return Some(format!("the check of expectation {number} did not hold ({}): {seen}", check.check));
            }
        }
        self.problem.clone().filter(|_| is_replay)
    }
}

/// Why an attempt was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "AttemptPurpose")]
pub enum Purpose {
    /// The worker performed the steps.
    #[default]
    Performance,
    /// The recording did.
    Replay,
    /// A new recording was tried before being kept.
    Confirmation,
    /// The steps were replayed with their state-changing requests dropped, to see a check fail.
    Control,
}

impl Purpose {
    /// Whether the attempt only tests another one's pass.
    pub fn is_follow_up(self) -> bool {
        matches!(self, Self::Confirmation | Self::Control)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub expectation: String,
    pub passed: bool,
    /// A replay ended before all its checks were made, so it has neither passed nor been seen to fail.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<_>", optional)]
    pub is_unreached: bool,
    /// What readyproof itself looked at for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub checks: Vec<CheckRecord>,
}

#[derive(Clone, Debug, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CheckRecord {
    /// The step, as a recording has it.
    pub check: String,
    pub held: bool,
    pub seen: String,
    /// It is from a `check` block of the scenario.
    pub is_authors: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<EvidenceRecord>,
}

#[derive(Clone, Debug, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct StepRecord {
    pub step: String,
    /// Milliseconds since the epoch.
    pub started_at: u64,
    pub duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Verdict {
    pub fn has_failed(&self) -> bool {
        !self.passed && !self.is_unreached
    }
}
