//! The latest claim of each idempotency key.

use std::fmt;

use jiff::Timestamp;
use readyproof_evidence_model::Task;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    database::{Named, Row, params},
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

/// What a completed claim says of its record.
pub struct RecordOfClaim<'a> {
    pub record_id: Option<&'a str>,
    pub receipt: Option<&'a str>,
}

macro_rules! claims_where {
    ($condition:literal) => {
        concat!(
            "SELECT number, key, task_id, fingerprint, state, owner, record_id, receipt, result FROM claims WHERE ",
            $condition
        )
    };
}

fn read_claim(row: &mut Row) -> Result<Claim> {
    Ok(Claim {
        number: row.take()?,
        key: row.take()?,
        task_id: row.take()?,
        fingerprint: row.take()?,
        written_state: row.take::<Named<State>>()?.0,
        owner: row.take()?,
        record_id: row.take()?,
        receipt: row.take()?,
        result: row.take()?,
    })
}

const CLAIM: &str = claims_where!("key = ?");
const OPEN_CLAIMS_OF_RUN: &str = claims_where!("run_id = ? AND state IN ('running', 'unknown')");
const KEY_OF_RECORD: &str = "SELECT key FROM claims WHERE record_id = ? LIMIT 1";
const OTHER_OWNER: &str = "SELECT 1 FROM claims WHERE record_id = ? AND owner <> ? LIMIT 1";

impl Journal<'_> {
    /// What the gate reads of the claims before it makes one.
    pub fn expect_claims(&self, key: &str, run_id: &str, record_id: Option<&str>) {
        self.database.expect_no_rows(CLAIM, params![key]);
        self.database.expect_no_rows(OPEN_CLAIMS_OF_RUN, params![run_id]);
        if let Some(record_id) = record_id {
            self.database.expect_no_rows(KEY_OF_RECORD, params![record_id]);
        }
    }

    /// Whether anything has been claimed or revoked.
    pub fn has_history(&self) -> Result<bool> {
        self.database.has_row("SELECT 1 FROM claims UNION ALL SELECT 1 FROM incidents LIMIT 1", params![])
    }

    pub fn expect_has_other_owner(&self, record_id: &str, owner: &str) {
        self.database.expect_no_rows(OTHER_OWNER, params![record_id, owner]);
    }

    /// Whether another process has claimed a key for this record.
    pub fn has_other_owner(&self, record_id: &str, owner: &str) -> Result<bool> {
        self.database.has_row(OTHER_OWNER, params![record_id, owner])
    }

    pub fn claim(&self, key: &str) -> Result<Option<Claim>> {
        self.database.first(CLAIM, params![key], read_claim)
    }

    /// Leaves the result unread, which can be large.
    pub fn claim_number(&self, key: &str) -> Result<Option<i64>> {
        self.database.value("SELECT number FROM claims WHERE key = ?", params![key])
    }

    /// A claim is open while it is running or unknown.
    pub fn open_claims(&self) -> Result<Vec<Claim>> {
        self.database.rows(claims_where!("state IN ('running', 'unknown')"), params![], read_claim)
    }

    pub fn open_claims_of_run(&self, run_id: &str) -> Result<Vec<Claim>> {
        self.database.rows(OPEN_CLAIMS_OF_RUN, params![run_id], read_claim)
    }

    /// Those that have completed, and whose record has not been filed yet.
    pub fn unfiled_claims(&self) -> Result<Vec<Claim>> {
        let sql = claims_where!("state = 'completed' AND record_id IS NOT NULL AND result IS NULL");
        self.database.rows(sql, params![], read_claim)
    }

    /// One of the keys that were claimed for this record.
    pub fn key_of_record(&self, record_id: &str) -> Result<Option<String>> {
        self.database.value(KEY_OF_RECORD, params![record_id])
    }

    /// The latest first.
    pub fn last_keys(&self, task_id: &str, count: u32) -> Result<Vec<String>> {
        self.database
            .values("SELECT key FROM claims WHERE task_id = ? ORDER BY number DESC LIMIT ?", params![task_id, count])
    }

    /// It replaces an earlier claim of its key, which must have the same fingerprint.
    pub fn add_claim(&self, claim: &NewClaim) -> Result<()> {
        let NewClaim { key, task, fingerprint, state, owner, claimed_at, record_id } = claim;
        self.database.run(
            "INSERT INTO claims (number, key, task_id, run_id, fingerprint, state, owner, claimed_at, record_id)
             VALUES ((SELECT coalesce(max(number), 0) + 1 FROM claims), ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT (key) DO UPDATE SET number = excluded.number, state = excluded.state, owner = excluded.owner,
               claimed_at = excluded.claimed_at, record_id = excluded.record_id, receipt = NULL, result = NULL",
            params![
                key,
                &task.task_id,
                &task.run_id,
                fingerprint,
                Named(state),
                owner,
                claimed_at.to_string(),
                record_id
            ],
        )
    }

    /// For a claim whose action never started.
    pub fn remove_unused_claim(&self, key: &str, owner: &str, claimed_at: Timestamp) -> Result<()> {
        let sql =
            "DELETE FROM claims WHERE key = ? AND owner = ? AND claimed_at = ? AND state IN ('running', 'allowed')";
        self.database.run(sql, params![key, owner, claimed_at.to_string()])
    }

    pub fn set_state(&self, key: &str, state: State) -> Result<()> {
        self.database.run("UPDATE claims SET state = ? WHERE key = ?", params![Named(state), key])
    }

    /// Changes nothing unless the claim is this owner's. Its word stands over any answer that was given
    /// while its lease had lapsed.
    pub fn complete_claim(&self, key: &str, owner: &str, record: &RecordOfClaim, result: &str) -> Result<()> {
        self.database.run(
            "UPDATE claims SET state = 'completed', record_id = ?, receipt = ?, result = ?
             WHERE key = ? AND owner = ? AND state <> 'unknown'",
            params![record.record_id, record.receipt, result, key, owner],
        )
    }

    pub fn set_receipt(&self, record_id: &str, receipt: &str) -> Result<()> {
        self.database.run("UPDATE claims SET receipt = ? WHERE record_id = ?", params![receipt, record_id])
    }

    pub fn mark_filed_without_result(&self, record_id: &str, receipt: &str) -> Result<()> {
        self.database
            .run("UPDATE claims SET receipt = ?, result = 'null' WHERE record_id = ?", params![receipt, record_id])
    }

    /// No record will follow the claim, so the place that was held for one in the outbox is freed too.
    pub fn forget_record_of(&self, key: &str) -> Result<()> {
        self.database.run(
            "DELETE FROM outbox WHERE envelope IS NULL AND record_id = (SELECT record_id FROM claims WHERE key = ?)",
            params![key],
        )?;
        self.database.run("UPDATE claims SET record_id = NULL WHERE key = ?", params![key])
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
