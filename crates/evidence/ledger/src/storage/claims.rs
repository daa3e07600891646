//! The latest claim of each idempotency key.

use std::fmt;

use jiff::Timestamp;
use readyproof_evidence_model::Task;
use rusqlite::Row;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    database::{Named, Queries},
    journal::Journal,
};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(rename = "KeyState")]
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

pub struct Claim {
    /// Rises with every claim of any key.
    pub number: i64,
    pub key: String,
    pub task_id: String,
    /// What a repeat of the key must match.
    pub fingerprint: String,
    /// As its owner last wrote it. It stays `Running` if the owner dies.
    pub written_state: State,
    pub owner: String,
    pub record_id: Option<String>,
    pub receipt: Option<String>,
    /// JSON text, from the time when its record is filed.
    pub result: Option<String>,
}

pub struct NewClaim<'a> {
    pub key: &'a str,
    pub task: &'a Task,
    pub fingerprint: &'a str,
    pub state: State,
    pub owner: &'a str,
    pub claimed_at: Timestamp,
    pub record_id: Option<&'a str>,
}

macro_rules! claims_where {
    ($condition:literal) => {
        concat!(
            "SELECT number, key, task_id, fingerprint, state, owner, record_id, receipt, result FROM claims WHERE ",
            $condition
        )
    };
}

fn read_claim(row: &Row) -> rusqlite::Result<Claim> {
    Ok(Claim {
        number: row.get(0)?,
        key: row.get(1)?,
        task_id: row.get(2)?,
        fingerprint: row.get(3)?,
        written_state: row.get::<_, Named<State>>(4)?.0,
        owner: row.get(5)?,
        record_id: row.get(6)?,
        receipt: row.get(7)?,
        result: row.get(8)?,
    })
}

impl Journal<'_> {
    pub fn claim(&self, key: &str) -> Result<Option<Claim>> {
        self.database.first(claims_where!("key = ?"), [key], read_claim)
    }

    /// Leaves the result unread, which can be large.
    pub fn claim_number(&self, key: &str) -> Result<Option<i64>> {
        self.database.value("SELECT number FROM claims WHERE key = ?", [key])
    }

    /// A claim is open while it is running or unknown.
    pub fn open_claims(&self) -> Result<Vec<Claim>> {
        self.database.rows(claims_where!("state IN ('running', 'unknown')"), [], read_claim)
    }

    pub fn open_claims_of_run(&self, run_id: &str) -> Result<Vec<Claim>> {
        self.database.rows(claims_where!("run_id = ? AND state IN ('running', 'unknown')"), [run_id], read_claim)
    }

    /// Those that have completed, and whose record has not been filed yet.
    pub fn unfiled_claims(&self) -> Result<Vec<Claim>> {
        let sql = claims_where!("state = 'completed' AND record_id IS NOT NULL AND result IS NULL");
        self.database.rows(sql, [], read_claim)
    }

    /// One of the keys that were claimed for this record.
    pub fn key_of_record(&self, record_id: &str) -> Result<Option<String>> {
        self.database.value("SELECT key FROM claims WHERE record_id = ? LIMIT 1", [record_id])
    }

    /// The latest first.
    pub fn last_keys(&self, task_id: &str, count: u32) -> Result<Vec<String>> {
        self.database.values("SELECT key FROM claims WHERE task_id = ? ORDER BY number DESC LIMIT ?", (task_id, count))
    }

    /// It replaces any earlier claim of its key.
    pub fn add_claim(&self, claim: &NewClaim) -> Result<()> {
        let NewClaim { key, task, fingerprint, state, owner, claimed_at, record_id } = claim;
        self.database.run(
            "INSERT OR REPLACE INTO claims (key, task_id, run_id, fingerprint, state, owner, claimed_at, record_id)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (key, &task.task_id, &task.run_id, fingerprint, Named(state), owner, claimed_at.to_string(), record_id),
        )
    }

    pub fn set_state(&self, key: &str, state: State) -> Result<()> {
        self.database.run("UPDATE claims SET state = ? WHERE key = ?", (Named(state), key))
    }

    /// Changes nothing unless the claim is running, and is this owner's.
    pub fn end_running_claim(&self, key: &str, owner: &str, state: State) -> Result<()> {
        let sql = "UPDATE claims SET state = ? WHERE key = ? AND owner = ? AND state = 'running'";
        self.database.run(sql, (Named(state), key, owner))
    }

    /// Changes nothing unless the claim is running or completed.
    pub fn complete_claim(&self, key: &str, receipt: Option<&str>, result: &str) -> Result<()> {
        self.database.run(
            "UPDATE claims SET state = 'completed', receipt = ?, result = ?
             WHERE key = ? AND state IN ('running', 'completed')",
            (receipt, result, key),
        )
    }

    pub fn set_receipt(&self, record_id: &str, receipt: &str) -> Result<()> {
        self.database.run("UPDATE claims SET receipt = ? WHERE record_id = ?", [receipt, record_id])
    }

    pub fn mark_filed_without_result(&self, record_id: &str, receipt: &str) -> Result<()> {
        self.database.run("UPDATE claims SET receipt = ?, result = 'null' WHERE record_id = ?", [receipt, record_id])
    }

    /// No record will follow the claim, so the place that was held for one in the outbox is freed too.
    pub fn forget_record_of(&self, key: &str) -> Result<()> {
        self.database.run(
            "DELETE FROM outbox WHERE envelope IS NULL AND record_id = (SELECT record_id FROM claims WHERE key = ?)",
            [key],
        )?;
        self.database.run("UPDATE claims SET record_id = NULL WHERE key = ?", [key])
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
