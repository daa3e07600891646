//! What becomes of a claim once the gate has made it: its status, its end, and doubt about it.

use std::collections::BTreeMap;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Ledger,
    database::Queries,
    error::Result,
    journal::note,
    store::{Entry, RECORD},
};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Unclaimed,
    Running,
    /// Its process went, or gave up, without saying what happened.
    Unknown,
    Completed,
    NotExecuted,
    /// A harness was told that it may. That is no proof that it did.
    Allowed,
}

#[derive(Serialize)]
pub struct KeyStatus {
    pub idempotency_key: String,
    pub state: State,
    /// Numbers the key's latest claim, so that an answer about one attempt cannot settle the next.
    pub claim: Option<i64>,
    pub record_id: Option<String>,
    /// Null until the record is in the store.
    pub receipt: Option<String>,
    pub result: Value,
}

impl Ledger {
    pub(crate) fn is_in_doubt(&self, state: &str, owner: &str) -> bool {
        state == "unknown" || (state == "running" && !self.journal.is_alive(owner))
    }

    /// It needs no decision, so it works under a revocation too.
    pub(crate) fn key_status(&self, journal: &Connection, key: &str) -> Result<KeyStatus> {
        type Row = (Option<i64>, String, String, Option<String>, Option<String>, Option<String>);
        let row: Option<Row> = journal
            .first("SELECT number, state, owner, record_id, receipt, result FROM claims WHERE key = ?", [key])?;
        let (claim, state, owner, record_id, receipt, result) =
            row.unwrap_or((None, "unclaimed".into(), String::new(), None, None, None));
        let state =
            if self.is_in_doubt(&state, &owner) { State::Unknown } else { serde_json::from_value(state.into())? };
        let result = result.map_or(Ok(Value::Null), |result| serde_json::from_str(&result))?;
        Ok(KeyStatus {
            idempotency_key: key.into(),
            state,
            claim,
            record_id: record_id.filter(|_| state == State::Completed),
            receipt,
            result,
        })
    }

    /// Ends a claim of ours. Its record, if there is to be one, is filed apart from this.
    pub fn settle(&self, key: &str, state: State) -> Result<()> {
        let sql = "UPDATE claims SET state = ? WHERE key = ? AND owner = ? AND state = 'running'";
        self.journal.write(|journal| journal.run(sql, (json!(state).as_str(), key, &self.journal.owner)).map(drop))
    }

    pub(crate) fn settle_without_record(&self, key: &str, state: State) -> Result<()> {
        self.settle(key, state)?;
        self.journal.write(|journal| forget_record(journal, key))
    }

    /// Takes the answer of a status query. Only doubt can be resolved.
    pub(crate) fn resolve(&self, key: &str, claim: i64, was_executed: bool) -> Result<KeyStatus> {
        self.journal.write(|journal| {
            let status = self.key_status(journal, key)?;
            if status.state == State::Unknown && status.claim == Some(claim) {
                let state = if was_executed { "completed" } else { "not-executed" };
                forget_record(journal, key)?;
                journal.run("UPDATE claims SET state = ? WHERE key = ?", [state, key])?;
                note(journal, self.now(journal)?, "resolved", json!({ "idempotency_key": key, "state": state }))?;
            }
            self.key_status(journal, key)
        })
    }

    /// The keys, by record id, of attempts that ended in a run which died before it filed their record.
    pub(crate) fn unfiled(&self, journal: &Connection) -> Result<BTreeMap<String, Vec<String>>> {
        let sql = "SELECT record_id, key, owner FROM claims
                   WHERE state = 'completed' AND record_id IS NOT NULL AND result IS NULL";
        let mut unfiled = BTreeMap::<_, Vec<_>>::new();
        for (record_id, key, owner) in journal.rows::<(String, String, String)>(sql, [])? {
            if !self.journal.is_alive(&owner) {
                unfiled.entry(record_id).or_default().push(key);
            }
        }
        Ok(unfiled)
    }

    pub(crate) fn write_off_unfiled(&self) -> Result<()> {
        let unfiled = self.journal.read(|journal| self.unfiled(journal))?;
        unfiled.into_iter().try_for_each(|(record_id, keys)| {
            // The run may have died between the store's commit and the journal's.
            let stored = self.with_store(|store| store.entry(RECORD, &record_id))?;
            self.journal.write(|journal| match stored {
                Some(Entry { receipt, .. }) => {
                    let sql = "UPDATE claims SET receipt = ?, result = 'null' WHERE record_id = ?";
                    journal.run(sql, [&receipt, &record_id])?;
                    journal.run("DELETE FROM outbox WHERE record_id = ?", [&record_id]).map(drop)
                }
                None => {
                    keys.iter().try_for_each(|key| forget_record(journal, key))?;
                    note(journal, self.now(journal)?, "record-lost", json!({ "record_id": record_id }))
                }
            })
        })
    }
}

pub fn claim_number(journal: &Connection, key: &str) -> Result<Option<i64>> {
    Ok(journal.first("SELECT number FROM claims WHERE key = ?", [key])?.map(|(number,)| number))
}

/// Also gives back the place that was held for it in the outbox.
fn forget_record(journal: &Connection, key: &str) -> Result<()> {
    journal.run(
        "DELETE FROM outbox WHERE envelope IS NULL AND record_id = (SELECT record_id FROM claims WHERE key = ?)",
        [key],
    )?;
    journal.run("UPDATE claims SET record_id = NULL WHERE key = ?", [key]).map(drop)
}
