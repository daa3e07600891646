//! What a checkout could not tell the shared ledger. It is kept in order, until the server has it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{claims::State, database::params, journal::Journal, outbox::SignedRecord};
use crate::error::Result;

/// Each can be applied twice, since nobody knows whether a commit took effect if its answer was lost.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pending {
    /// A record, and the claims that it completes.
    Filing { owner: String, record: SignedRecord, keys: Vec<String>, result: String },
    /// The end of a claim.
    End { owner: String, key: String, state: State, no_record: Option<NoRecord> },
    /// A claim that may have been committed, and whose action did not start.
    Unused { owner: String, key: String, claimed_at: Timestamp },
}

/// Why no record will follow a claim.
#[derive(Deserialize, Serialize)]
pub struct NoRecord {
    pub task_id: String,
    pub reason: String,
}

impl Journal<'_> {
    pub fn add_pending(&self, change: &Pending) -> Result<()> {
        self.database.run("INSERT INTO pending (change) VALUES (?)", params![serde_json::to_string(change)?])
    }

    pub fn has_pending(&self) -> Result<bool> {
        self.database.has_row("SELECT 1 FROM pending LIMIT 1", params![])
    }

    pub fn pending(&self) -> Result<Vec<Pending>> {
        let rows: Vec<String> = self.database.values("SELECT change FROM pending ORDER BY number", params![])?;
        rows.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
    }

    /// It stays unless the transaction commits.
    pub fn take_oldest_pending(&self) -> Result<Option<Pending>> {
        let sql = "DELETE FROM pending WHERE number = (SELECT min(number) FROM pending) RETURNING change";
        let row: Option<String> = self.database.value(sql, params![])?;
        row.map(|row| Ok(serde_json::from_str(&row)?)).transpose()
    }
}
