//! The review that callers get, and the ID that says what it is a review of.

use readyproof_catalog::Plan;
use readyproof_json::Digest;
use readyproof_runner::{Cause, Support};
use serde::{Deserialize, Serialize};

use crate::request::{Request, Scenario};

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Review {
    pub review_id: ReviewId,
    pub scenarios: Vec<ScenarioReview>,
    pub ready: Vec<String>,
}

impl Review {
    pub(crate) fn new(review_id: ReviewId, scenarios: Vec<ScenarioReview>) -> Self {
        let ready = scenarios.iter().filter(|scenario| scenario.status == Status::ObservedReady);
        Self { review_id, ready: ready.map(|scenario| scenario.test_id.clone()).collect(), scenarios }
    }
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ScenarioReview {
    pub test_id: String,
    pub status: Status,
    pub reasons: Vec<Reason>,
}

impl ScenarioReview {
    /// A scenario is ready only when nothing speaks against it; a binding without a passing
    /// observation is one such reason.
    pub(crate) fn new(test_id: &str, mut reasons: Vec<Reason>) -> Self {
        reasons.sort_by_key(|reason| reason.status);
        let status = reasons.first().map_or(Status::ObservedReady, |reason| reason.status);
        // "Verify it" is not the next step while something else stands in the way.
        reasons.retain(|reason| reason.status != Status::Pending || status == Status::Pending);
        Self { test_id: test_id.into(), status, reasons }
    }
}

/// In order of precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Blocked,
    Missing,
    Pending,
    ObservedReady,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Reason {
    #[serde(skip)]
    status: Status,
    pub code: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding_id: Option<String>,
}

impl Reason {
    pub fn new(status: Status, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code: code.into(), message: message.into(), binding_id: None }
    }

    pub fn about(self, binding_id: &str) -> Self {
        Self { binding_id: Some(binding_id.into()), ..self }
    }

    /// Words a runner's cause as a reason, tied to the scenario's binding where one is concerned.
    pub(crate) fn from_cause(cause: &Cause, scenario: &Scenario) -> Self {
        let binding_id = match cause {
            Cause::Probe { binding_id, .. } => Some(binding_id),
            Cause::Hook { phase, id, .. }
            | Cause::FunctionMissing { phase, id, .. }
            | Cause::InstructionsUnsupported { phase, id } => (scenario.bindings.iter())
                .find(|binding| binding.hook.as_ref().is_some_and(|hook| hook.phase == *phase && hook.id == *id))
                .map(|binding| &binding.id),
            _ => None,
        };
        let status = if matches!(cause, Cause::FunctionMissing { .. }) { Status::Missing } else { Status::Blocked };
        Self { binding_id: binding_id.cloned(), ..Self::new(status, cause.code(), cause.to_string()) }
    }
}

/// What a host declares about itself, read without calling it.
#[derive(Serialize)]
pub(crate) struct HostFacts {
    pub support: Support,
    pub mechanisms: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
pub struct ReviewId(pub String);

impl ReviewId {
    pub(crate) fn of(request: &Request, plan: &Plan, host: &HostFacts) -> Self {
        #[derive(Serialize)]
        struct Identity<'a> {
            target: &'a str,
            revision: &'a str,
            environment: &'a str,
            scenarios: &'a [Scenario],
            plan: &'a Plan<'a>,
            host: &'a HostFacts,
        }
        // Destructured in full, so that a new request field cannot be left out unnoticed.
        let Request { target, revision, environment, scenarios, catalog: _ } = request;
        let identity = Identity { target, revision, environment, scenarios, plan, host };
        Self(format!("v1:{}", Digest::of_json("readyproof/review/v1", &identity)))
    }
}
