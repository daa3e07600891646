//! Reported breaches, and the owner's signature that ends each.

use jiff::Timestamp;
use serde::Serialize;
use ts_rs::TS;

use super::{database::Queries, journal::Journal};
use crate::error::Result;

/// All that is kept of a breach. It has no arguments, output or secrets.
#[derive(Serialize, TS)]
pub struct Incident {
    pub id: String,
    pub task_id: String,
    #[ts(type = "string")]
    pub at: Timestamp,
    pub pointer: String,
    pub last_keys: Vec<String>,
    pub runbook: String,
}

pub struct StoredIncident {
    pub number: i64,
    /// The number of the last claim before it, so that "after the incident" does not rest on any clock.
    pub last_claim: i64,
    /// The incident's JSON. A resumption is signed for the digest of this very text.
    pub text: String,
    /// The JSON of an envelope, whose signature has not been checked.
    pub resumption: Option<String>,
}

impl Journal<'_> {
    pub fn add_incident(&self, incident: &Incident) -> Result<()> {
        self.database.run(
            "INSERT INTO incidents (task_id, last_claim, incident)
             VALUES (?, (SELECT coalesce(max(number), 0) FROM claims), ?)",
            [&incident.task_id, &serde_json::to_string(incident)?],
        )
    }

    pub fn last_incident(&self, task_id: &str) -> Result<Option<StoredIncident>> {
        let sql = "SELECT number, last_claim, incident, resumption FROM incidents
                   WHERE task_id = ? ORDER BY number DESC LIMIT 1";
        self.database.first(sql, [task_id], |row| {
            Ok(StoredIncident {
                number: row.get(0)?,
                last_claim: row.get(1)?,
                text: row.get(2)?,
                resumption: row.get(3)?,
            })
        })
    }

    pub fn set_resumption(&self, incident: &StoredIncident, envelope: &str) -> Result<()> {
        self.database.run("UPDATE incidents SET resumption = ? WHERE number = ?", (envelope, incident.number))
    }
}
