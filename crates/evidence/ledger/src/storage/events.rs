//! The log of denials, incidents and resolutions. It holds identifiers and reasons, never arguments or results.

use jiff::Timestamp;
use readyproof_evidence_model::Denial;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ts_rs::TS;

use super::{claims::State, database::Queries, incidents::Incident, journal::Journal};
use crate::error::Result;

/// An entry of the gate's log. Its other fields depend on its kind.
#[derive(Deserialize, Serialize, TS)]
#[ts(rename = "EvidenceEvent", type = "{ at: string; kind: string } & Record<string, unknown>")]
pub struct Event {
    #[serde(flatten)]
    pub details: Map<String, Value>,
    pub at: Timestamp,
    pub kind: String,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum NewEvent<'a> {
    Denied {
        task_id: &'a str,
        idempotency_key: &'a str,
        reason: Denial,
    },
    Unknown {
        task_id: &'a str,
        idempotency_key: &'a str,
        reason: &'a str,
    },
    Invalidated {
        task_id: &'a str,
        idempotency_key: &'a str,
        reason: &'a str,
    },
    Resolved {
        idempotency_key: &'a str,
        state: State,
    },
    RecordLost {
        #[serde(skip_serializing_if = "Option::is_none")]
        task_id: Option<&'a str>,
        record_id: &'a str,
    },
    ClockTurnedBack {
        from: Timestamp,
    },
    Breach(&'a Incident),
    Resumed {
        task_id: &'a str,
        record_id: &'a str,
    },
}

impl NewEvent<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Denied { .. } => "denied",
            Self::Unknown { .. } => "unknown",
            Self::Invalidated { .. } => "invalidated",
            Self::Resolved { .. } => "resolved",
            Self::RecordLost { .. } => "record-lost",
            Self::ClockTurnedBack { .. } => "clock-turned-back",
            Self::Breach(_) => "breach",
            Self::Resumed { .. } => "resumed",
        }
    }
}

impl Journal<'_> {
    pub fn add_event(&self, at: Timestamp, event: NewEvent) -> Result<()> {
        let mut row = json!(event);
        row["at"] = json!(at);
        row["kind"] = event.kind().into();
        self.database.run("INSERT INTO events (event) VALUES (?)", [row.to_string()])
    }

    /// The oldest first.
    pub fn events(&self) -> Result<Vec<Event>> {
        let rows: Vec<String> = self.database.values("SELECT event FROM events ORDER BY number", [])?;
        rows.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
    }
}
