//! What a caller asks the gate to admit.

use jiff::Timestamp;
use readyproof_evidence_model::{Envelope, REPLAY, Request, Task};
use readyproof_json::Digest;
use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;

use crate::error::{Error, Result};

const FIRST_SEQUENCE: u64 = 1;

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields, expecting = "an action")]
pub struct Action {
    pub task: Task,
    pub action: String,
    /// The `n` of the idempotency key `<run_id>:<action>:<n>`. @default 1
    #[serde(default = "first_sequence")]
    #[ts(as = "Option<_>", optional)]
    pub sequence: u64,
    /// Only their digest is kept.
    #[serde(default)]
    #[ts(type = "unknown", optional)]
    pub arguments: Value,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub cost_usd: f64,
    /// Whether it may be tried again once a status query has shown that it did not happen.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub idempotent: bool,
    /// One from `decide`. Without it, the authority is asked.
    #[ts(optional)]
    pub decision: Option<Envelope>,
    /// Refused unless it is within 30 seconds of the gate's own clock.
    #[ts(as = "Option<String>", optional)]
    pub request_time: Option<Timestamp>,
    /// Only `Action::replay` sets this. The action's name cannot stand for it, since any caller can choose a name.
    #[serde(skip)]
    pub(crate) is_replay: bool,
}

fn first_sequence() -> u64 {
    FIRST_SEQUENCE
}

impl Action {
    pub fn new(task: Task, action: &str, sequence: u64, arguments: Value) -> Self {
        Self {
            task,
            action: action.into(),
            sequence,
            arguments,
            cost_usd: 0.0,
            idempotent: false,
            decision: None,
            request_time: None,
            is_replay: false,
        }
    }

    /// An evaluation after an incident, which is the one thing that a revoked task may do.
    pub fn replay(task: Task, arguments: Value) -> Self {
        Self { is_replay: true, ..Self::new(task, REPLAY, FIRST_SEQUENCE, arguments) }
    }

    /// Refuses a task whose record would fail its own checks, before anything runs.
    pub(crate) fn require_valid(&self) -> Result<()> {
        let Task { task_id, run_id, kind, resource, budget_usd, .. } = &self.task;
        if [task_id, run_id, kind, resource, &self.action].iter().any(|text| text.trim().is_empty()) {
            return Err(Error::invalid("a task's ids, kind and resource, and its action, must not be blank"));
        }
        if [task_id, run_id, &self.action].iter().any(|text| text.contains('\0')) {
            return Err(Error::invalid("a task's ids and its action must not hold a NUL character"));
        }
        if run_id.contains(':') || *budget_usd < 0.0 {
            return Err(Error::invalid("a `run_id` has no colon, and `budget_usd` is not negative"));
        }
        Ok(())
    }

    pub(crate) fn request(&self, identity: &str, policy_epoch: u64) -> Request {
        Request {
            task: self.task.clone(),
            identity: identity.into(),
            action: self.action.clone(),
            sequence: self.sequence,
            arguments_sha256: Request::digest_of(&self.arguments),
            policy_epoch,
        }
    }
}

/// What a repeat of a key must match. The deadline is left out: a later one does not make it another action.
pub(crate) fn fingerprint_of(request: &Request) -> String {
    let task = Task { deadline: Timestamp::UNIX_EPOCH, ..request.task.clone() };
    Digest::of_json("readyproof/claim/v1", &(task, &request.identity, request.arguments_sha256)).to_string()
}
