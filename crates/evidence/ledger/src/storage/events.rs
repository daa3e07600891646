//! The log of denials, incidents and resolutions. It holds identifiers and reasons, never arguments or results.

use jiff::Timestamp;
use readyproof_evidence_model::Denial;
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ts_rs::TS;

use super::{claims::State, database::params, incidents::Incident, journal::Journal};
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
    /// A record that came too late for its place. It is kept as an artifact.
    RecordSetAside {
        record_id: &'a str,
        reason: &'a str,
        envelope_sha256: Digest,
    },
    LedgerUnavailable {
        reason: &'a str,
    },
    KeyWithdrawn {
        name: &'a str,
        key_id: Digest,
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
    pub fn at(&self, at: Timestamp) -> Event {
        let Value::Object(mut details) = json!(self) else { unreachable!("every event has named fields") };
        details.shift_remove("at");
        Event { details, at, kind: self.kind().into() }
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Denied { .. } => "denied",
            Self::Unknown { .. } => "unknown",
            Self::Invalidated { .. } => "invalidated",
            Self::Resolved { .. } => "resolved",
            Self::RecordLost { .. } => "record-lost",
            Self::RecordSetAside { .. } => "record-set-aside",
            Self::LedgerUnavailable { .. } => "ledger-unavailable",
            Self::KeyWithdrawn { .. } => "key-withdrawn",
            Self::ClockTurnedBack { .. } => "clock-turned-back",
            Self::Breach(_) => "breach",
            Self::Resumed { .. } => "resumed",
        }
    }
}

impl Journal<'_> {
    pub fn add_event(&self, at: Timestamp, event: NewEvent) -> Result<()> {
        let sql = "INSERT INTO events VALUES ((SELECT coalesce(max(number), 0) + 1 FROM events), ?)";
        self.database.run(sql, params![serde_json::to_string(&event.at(at))?])
    }

    /// The oldest first.
    pub fn events(&self) -> Result<Vec<Event>> {
        let rows: Vec<String> = self.database.values("SELECT event FROM events ORDER BY number", params![])?;
        rows.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
    }
}
