//! What a caller is told about an action that it asked for.

use readyproof_evidence_model::Denial;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use ts_rs::TS;

use crate::{claims::KeyStatus, error::Error, filing::Filed, ledger::Ledger, storage::State};

#[derive(Serialize, TS)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum ActionOutcome<T> {
    HeldForHumanReview(Recorded<T>),
    InOutbox(Recorded<T>),
    AlreadyCompleted {
        idempotency_key: String,
        record_id: Option<String>,
        receipt: Option<String>,
        result: Option<T>,
    },
    Running(Unfinished),
    Unknown(Unfinished),
    Allowed(Unfinished),
    Invalidated(Unfinished),
    Queued(Unfinished),
    Denied {
        reason: Denial,
        /// Where to read on, if the task is revoked.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        runbook: Option<String>,
    },
}

/// An action that ran now, and has its record.
#[derive(Serialize, TS)]
pub struct Recorded<T> {
    #[serde(flatten)]
    pub filed: Filed,
    pub result: T,
    /// Why the record holds `null` in place of `result`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "unknown", optional)]
    pub error: Option<Error>,
}

/// An action that has no result.
#[derive(Default, Serialize, TS)]
pub struct Unfinished {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub idempotency_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "unknown", optional)]
    pub error: Option<Error>,
    /// Not in the TypeScript type, where `'result' in outcome` picks out the outcomes that have one.
    #[serde(flatten)]
    #[ts(skip)]
    earlier: Option<EarlierClaim>,
}

/// Every answer to a repeated key has these fields, whatever the state of its claim.
#[derive(Serialize)]
struct EarlierClaim {
    record_id: Option<String>,
    receipt: Option<String>,
    result: Value,
}

impl<T: DeserializeOwned> ActionOutcome<T> {
    pub fn recorded(recorded: Recorded<T>) -> Self {
        match recorded.filed.receipt {
            Some(_) => Self::HeldForHumanReview(recorded),
            None => Self::InOutbox(recorded),
        }
    }

    pub fn denied(reason: Denial, ledger: &Ledger) -> Self {
        let runbook = if reason == Denial::Revoked { Some(ledger.runbook().into()) } else { None };
        Self::Denied { reason, runbook }
    }

    /// For a key that was claimed before.
    pub fn repeated(earlier: KeyStatus) -> Self {
        let KeyStatus { idempotency_key, state, record_id, receipt, result, .. } = earlier;
        if state == State::Completed {
            // A result of another shape counts as none, so it can never be taken for a pass.
            let result = serde_json::from_value(result).ok();
            return Self::AlreadyCompleted { idempotency_key, record_id, receipt, result };
        }
        let earlier = Some(EarlierClaim { record_id, receipt, result });
        let unfinished = Unfinished { earlier, ..Unfinished::of_key(idempotency_key) };
        match state {
            State::Running => Self::Running(unfinished),
            State::Allowed => Self::Allowed(unfinished),
            _ => Self::Unknown(unfinished),
        }
    }
}

impl Unfinished {
    pub fn of_key(idempotency_key: String) -> Self {
        Self { idempotency_key: Some(idempotency_key), ..Self::default() }
    }

    pub fn with_message(self, message: String) -> Self {
        Self { message: Some(message), ..self }
    }

    pub(crate) fn with_error(self, error: Error) -> Self {
        Self { error: Some(error), ..self }
    }
}
