//! One action whose effect the caller carries out: `start`, then either `complete` or `abandon`.

use readyproof_evidence_model::Kind;
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::{
    action::Action,
    draft::{Conclusion, Draft},
    error::{Error, ErrorCode, Result},
    files::MAX_ARTIFACT_MEBIBYTES,
    filing::Filed,
    gate::Outcome,
    ledger::Ledger,
    outcome::{ActionOutcome, Recorded, Unfinished},
    storage::State,
};

/// Whether the caller may carry out an action's effect.
#[derive(Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "ActionStart")]
pub enum Start {
    Admitted { idempotency_key: String },
    Refused(#[ts(type = "ActionOutcome<never>")] Box<ActionOutcome<Value>>),
}

impl Ledger {
    pub async fn start(&self, action: Action) -> Result<Start> {
        let record_id = format!("{}-{}-{}", action.task.id_for("REC"), action.action, action.sequence);
        let admitted = match self.admit(&action, Some(&record_id)).await? {
            Outcome::Admitted(admitted) => admitted,
            Outcome::Repeated(earlier) => return Ok(Start::Refused(ActionOutcome::repeated(earlier).into())),
            Outcome::Denied(denial) => return Ok(Start::Refused(ActionOutcome::denied(denial, self).into())),
        };
        let idempotency_key = admitted.key.clone();
        let mut draft = Draft::new(Kind::Action, record_id, action.task);
        draft.admit(*admitted);
        self.under_way.lock().insert(idempotency_key.clone(), draft);
        Ok(Start::Admitted { idempotency_key })
    }

    /// For an effect that returned. `result` is an error if what it returned cannot be signed. The action
    /// has happened all the same, so it then gets a record whose result is null.
    pub fn complete(&self, key: &str, result: Result<Value>) -> Result<ActionOutcome<Value>> {
        let Some(draft) = self.under_way.lock().remove(key) else {
            return Err(Error::invalid("that action is not under way here"));
        };
        let (kept, error) = match result.and_then(KeptResult::new) {
            Ok(kept) => (kept, None),
            Err(error) => (KeptResult::new(Value::Null)?, Some(error)),
        };
        match self.file_action(draft, &kept) {
            Ok(filed) => Ok(ActionOutcome::recorded(Recorded { filed, result: kept.value, error })),
            Err(error) => self.after_failed_filing(key, error),
        }
    }

    /// For an effect that threw. It may have happened or not, so only a status query can settle it.
    pub fn abandon(&self, key: &str) -> Result<ActionOutcome<Value>> {
        self.under_way.lock().remove(key);
        self.settle(key, State::Unknown)?;
        Ok(ActionOutcome::Unknown(Unfinished::of_key(key.into())))
    }

    fn file_action(&self, mut draft: Draft, result: &KeptResult) -> Result<Filed> {
        draft.conclude(Conclusion::Action);
        self.attach(&mut draft, "result".into(), None, result.text.as_bytes());
        self.file(draft, &result.value)
    }

    /// If the journal noted that the action completed, only its record is lost, which is an error.
    /// Otherwise nothing shows what happened, and the outcome is unknown.
    fn after_failed_filing(&self, key: &str, error: Error) -> Result<ActionOutcome<Value>> {
        self.settle(key, State::Unknown)?;
        if self.status(key)?.state == State::Completed {
            return Err(error);
        }
        Ok(ActionOutcome::Unknown(Unfinished::of_key(key.into()).with_error(error)))
    }
}

/// A result that is within the limit.
struct KeptResult {
    value: Value,
    text: String,
}

impl KeptResult {
    fn new(value: Value) -> Result<Self> {
        let text = value.to_string();
        if text.len() as u64 > MAX_ARTIFACT_MEBIBYTES << 20 {
            let problem = format_args!("a result holds at most {MAX_ARTIFACT_MEBIBYTES} MiB");
            return Err(Error::new(ErrorCode::LimitExceeded, problem));
        }
        Ok(Self { value, text })
    }
}
