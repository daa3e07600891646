//! An attempt's trace: what happened in it, in order, with the secrets hidden.
//!
//! It is a file of JSON lines beside the scenario's result: a `Heading`, and then an `Entry` to a line, so that a
//! probe which comes after the run's last hook can be added.

mod hiding;
mod page;
mod tracer;

use readyproof_browser::ActivityKind;
use readyproof_runner::{EvidenceRecord, Purpose, Status};
use serde::{Deserialize, Serialize};

pub use self::{page::TracePage, tracer::Tracer};

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Heading {
    attempt_id: String,
    number: u32,
    /// Milliseconds since the epoch.
    started_at: u64,
    duration_ms: u64,
    status: Status,
    message: Option<String>,
    purpose: Option<Purpose>,
    /// How many entries there was no room for.
    left_out: usize,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    kind: Kind,
    /// Milliseconds since the epoch.
    started_at: u64,
    duration_ms: u64,
    text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    by: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    screenshot: Option<EvidenceRecord>,
}

/// Of entries that begin together, the earlier kind comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Screenshot,
    Hook,
    Probe,
    Step,
    Request,
    Console,
}

impl From<ActivityKind> for Kind {
    fn from(kind: ActivityKind) -> Self {
        match kind {
            ActivityKind::Step => Self::Step,
            ActivityKind::Request => Self::Request,
            ActivityKind::Console => Self::Console,
        }
    }
}

impl Entry {
    fn new(kind: Kind, started_at: u64, text: String) -> Self {
        let by = String::new();
        Self { kind, started_at, duration_ms: 0, text, by, status: None, problem: None, times: None, screenshot: None }
    }
}

fn as_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a trace has only string keys") + "\n"
}
