//! What becomes of a claim once the gate has made it: its status, its end, and doubt about it.

use std::collections::BTreeMap;

use readyproof_evidence_model::Task;
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::{
    error::Result,
    ledger::Ledger,
    storage::{Claim, Journal, NoRecord, Pending, State},
};

#[derive(Serialize, TS)]
pub struct KeyStatus {
    pub idempotency_key: String,
    pub state: State,
    /// The number of its latest claim.
    pub claim: Option<i64>,
    pub record_id: Option<String>,
    /// Null until the record is in the store.
    pub receipt: Option<String>,
    #[ts(type = "unknown")]
    pub result: Value,
}

/// Why admitted work ended with nothing to record.
pub struct NoResult {
    /// What is known of its effects.
    pub state: State,
    pub reason: String,
}

impl Ledger {
    /// It needs no decision, so it works under a revocation too.
    pub fn status(&self, key: &str) -> Result<KeyStatus> {
        self.storage.read(|journal| self.status_of_key(journal, key))
    }

    /// Ends a claim of ours. Its record, if there is to be one, is filed apart from this.
    pub fn settle(&self, key: &str, state: State) -> Result<()> {
        self.end_own_claim(key, state, None)
    }

    /// Ends a claim of ours that will have no record, and logs why.
    pub fn settle_without_record(&self, task: &Task, key: &str, no_result: &NoResult) -> Result<()> {
        let no_record = NoRecord { task_id: task.task_id.clone(), reason: no_result.reason.clone() };
        self.end_own_claim(key, no_result.state, Some(no_record))
    }

    fn end_own_claim(&self, key: &str, state: State, no_record: Option<NoRecord>) -> Result<()> {
        let owner = self.storage.own_id();
        let Some(shared) = self.storage.shared() else {
            return self.storage.write(|journal| self.end_claim(journal, owner, key, state, no_record.as_ref()));
        };
        let end = Pending::End { owner: owner.into(), key: key.into(), state, no_record };
        self.deliver(shared, &end).map(drop)
    }

    /// A running claim whose owner has gone is unknown.
    pub(crate) fn state_of(&self, journal: &Journal, claim: &Claim) -> Result<State> {
        match claim.written_state {
            State::Running if !self.storage.is_alive(journal, &claim.owner)? => Ok(State::Unknown),
            state => Ok(state),
        }
    }

    pub(crate) fn status_of_key(&self, journal: &Journal, key: &str) -> Result<KeyStatus> {
        match journal.claim(key)? {
            Some(claim) => self.status_of(journal, claim),
            None => Ok(KeyStatus {
                idempotency_key: key.into(),
                state: State::Unclaimed,
                claim: None,
                record_id: None,
                receipt: None,
                result: Value::Null,
            }),
        }
    }

    pub(crate) fn status_of(&self, journal: &Journal, claim: Claim) -> Result<KeyStatus> {
        let state = self.state_of(journal, &claim)?;
        let result = match &claim.result {
            Some(text) => serde_json::from_str(text)?,
            None => Value::Null,
        };
        Ok(KeyStatus {
            idempotency_key: claim.key,
            state,
            claim: Some(claim.number),
            record_id: if state == State::Completed { claim.record_id } else { None },
            receipt: claim.receipt,
            result,
        })
    }

    /// The records whose run died before it filed them, each with the keys of its completed attempts.
    pub(crate) fn never_filed(&self, journal: &Journal) -> Result<BTreeMap<String, Vec<String>>> {
        let mut keys_by_record = BTreeMap::<_, Vec<_>>::new();
        for claim in journal.unfiled_claims()? {
            if let Some(record_id) = claim.record_id
                && !self.storage.is_alive(journal, &claim.owner)?
            {
                keys_by_record.entry(record_id).or_default().push(claim.key);
            }
        }
        Ok(keys_by_record)
    }
}
