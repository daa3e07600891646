//! Reported breaches, and the owner's signature that ends each.

use jiff::Timestamp;
use serde::Serialize;
use ts_rs::TS;

use super::{database::params, journal::Journal};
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

const LAST_INCIDENT: &str =
    "SELECT number, last_claim, incident, resumption FROM incidents WHERE task_id = ? ORDER BY number DESC LIMIT 1";

impl Journal<'_> {
    pub fn expect_last_incident(&self, task_id: &str) {
        self.database.expect_no_rows(LAST_INCIDENT, params![task_id]);
    }

    pub fn add_incident(&self, incident: &Incident) -> Result<()> {
        self.database.run(
            "INSERT INTO incidents (number, task_id, last_claim, incident)
             VALUES ((SELECT coalesce(max(number), 0) + 1 FROM incidents), ?, (SELECT coalesce(max(number), 0) FROM claims), ?)",
            params![&incident.task_id, &serde_json::to_string(incident)?],
        )
    }

    pub fn last_incident(&self, task_id: &str) -> Result<Option<StoredIncident>> {
        self.database.first(LAST_INCIDENT, params![task_id], |row| {
            Ok(StoredIncident {
                number: row.take()?,
                last_claim: row.take()?,
                text: row.take()?,
                resumption: row.take()?,
            })
        })
    }

    pub fn set_resumption(&self, incident: &StoredIncident, envelope: &str) -> Result<()> {
        self.database.run("UPDATE incidents SET resumption = ? WHERE number = ?", params![envelope, incident.number])
    }
}
