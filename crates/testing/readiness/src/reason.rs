//! Why a scenario is not ready, and which status each reason gives it.

use std::fmt;

use readyproof_runner::{Cause, CauseCode};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::request::Scenario;

/// `blocked` outranks `missing`, which outranks `pending`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(rename = "SupportStatus")]
pub enum Status {
    Blocked,
    Missing,
    Pending,
    ObservedReady,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What stands in the way, and the next step. It never quotes a host's error.
#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[ts(rename = "SupportReason", optional_fields)]
pub struct Reason {
    #[ts(type = "string")]
    pub code: ReasonCode,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding_id: Option<String>,
}

/// Scratchpads hold these, so none may be removed or renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(untagged, expecting = "the code of a reason")]
pub enum ReasonCode {
    Review(ReviewCode),
    Runner(CauseCode),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReviewCode {
    ProductionEnvironment,
    TestRemoved,
    RevisionChanged,
    MechanismMissing,
    ProbeMissing,
    HookMissing,
    NotObserved,
    ObservationsExpired,
    ObservationFailed,
    ObservationsConflict,
    RequestsRefused,
}

impl Reason {
    pub fn new(code: ReviewCode, message: impl Into<String>) -> Self {
        Self { code: ReasonCode::Review(code), message: message.into(), binding_id: None }
    }

    pub(crate) fn about(self, binding_id: &str) -> Self {
        Self { binding_id: Some(binding_id.into()), ..self }
    }

    /// A runner's cause as a reason, tied to the scenario's binding where one is concerned.
    pub(crate) fn from_cause(cause: &Cause, scenario: &Scenario) -> Self {
        let binding_id = binding_concerned(cause, scenario).map(String::from);
        Self { code: ReasonCode::Runner(cause.code()), message: cause.to_string(), binding_id }
    }

    pub(crate) fn status(&self) -> Status {
        use ReviewCode::{HookMissing, MechanismMissing, NotObserved, ObservationsExpired, ProbeMissing};
        match self.code {
            ReasonCode::Review(NotObserved | ObservationsExpired) => Status::Pending,
            ReasonCode::Review(MechanismMissing | ProbeMissing | HookMissing) => Status::Missing,
            ReasonCode::Runner(CauseCode::FunctionMissing) => Status::Missing,
            _ => Status::Blocked,
        }
    }
}

fn binding_concerned<'a>(cause: &'a Cause, scenario: &'a Scenario) -> Option<&'a str> {
    match cause {
        Cause::Probe { binding_id, .. } => Some(binding_id),
        Cause::Hook { phase, id, .. }
        | Cause::FunctionMissing { phase, id, .. }
        | Cause::InstructionsUnsupported { phase, id } => {
            let binding = scenario.bindings.iter().find(|binding| binding.names_hook(*phase, id))?;
            Some(&binding.id)
        }
        _ => None,
    }
}
