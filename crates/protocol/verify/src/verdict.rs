//! What the verifier finds.

use serde::{Serialize, Serializer};
use ts_rs::TS;

#[derive(Debug, Serialize, TS)]
#[ts(rename = "HookVerdict")]
pub struct Verdict {
    /// True only if no rule was broken.
    ok: bool,
    violations: Vec<Violation>,
}

impl Verdict {
    pub(crate) fn of(violations: Vec<Violation>) -> Self {
        Self { ok: violations.is_empty(), violations }
    }

    pub fn into_violations(self) -> Vec<Violation> {
        self.violations
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Violation {
    /// Null if it concerns the run as a whole.
    pub scenario: Option<String>,
    #[ts(type = "string")]
    pub rule: Rule,
    pub message: String,
    /// The positions of the receipts concerned, from 0.
    pub receipts: Vec<usize>,
}

/// `docs/hooks.md` says what breaks each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Report,
    Result,
    MissingReceipt,
    ExtraReceipt,
    Order,
    Payload,
    Schema,
    Upload,
    Discovery,
    Marks,
    Script,
    /// This and the next two are about processes and servers, so only a conformance run can find them broken.
    Exit,
    Run,
    Probe,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::Report => "report",
            Self::Result => "result",
            Self::MissingReceipt => "missing receipt",
            Self::ExtraReceipt => "extra receipt",
            Self::Order => "order",
            Self::Payload => "payload",
            Self::Schema => "schema",
            Self::Upload => "upload",
            Self::Discovery => "discovery",
            Self::Marks => "marks",
            Self::Script => "script",
            Self::Exit => "exit",
            Self::Run => "run",
            Self::Probe => "probe",
        }
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
