//! What a client reports of a run. It says what happened, and leaves judging it to a verifier.

use readyproof_protocol_core::{Boundaries, ChainResult, Receipts};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::config::Descriptor;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "HookReport")]
pub struct Report {
    pub(super) language: &'static str,
    pub(super) results: Vec<ScenarioResult>,
    /// Exactly as the server gave them.
    #[ts(as = "Receipts")]
    pub(super) receipts: Value,
    /// The response to `hooks/capabilities`, in the catalogue suite.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "unknown", optional)]
    pub(super) discovery: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub(super) content_uploads: Vec<ContentUpload>,
}

#[derive(Serialize, TS)]
pub(super) struct ScenarioResult {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "Record<string, unknown>", optional)]
    actual: Option<Actual>,
    /// `failed` if the scenario could not be carried out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "string", optional)]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    error: Option<String>,
}

/// The contract also has `passed`, which only a verifier is in a position to say.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Failed,
}

impl ScenarioResult {
    pub fn carried_out(id: &str, actual: Actual) -> Self {
        Self { id: id.into(), actual: Some(actual), status: None, error: None }
    }

    pub fn failed(id: &str, error: String) -> Self {
        Self { id: id.into(), actual: None, status: Some(Status::Failed), error: Some(error) }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Actual {
    Steps(StepsResult),
    Chain(ChainResult),
    Catalogue(CatalogueResult),
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StepsResult {
    #[serde(flatten)]
    pub boundaries: Boundaries,
    pub ignored: Vec<String>,
    pub observations: Vec<Observation>,
    pub upload_statuses: Vec<u16>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Observation {
    pub event_id: String,
    pub subscription: String,
    pub input: Value,
}

#[derive(Default, Serialize)]
pub(super) struct CatalogueResult {
    pub sent: Vec<Value>,
    pub registrations: Vec<RegistrationResult>,
}

#[derive(Serialize)]
pub(super) struct RegistrationResult {
    pub accepted: bool,
}

/// An upload that no step asked for, with the delivery that it was made for.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct ContentUpload {
    pub source_ref: String,
    pub descriptor: Descriptor,
    pub method: &'static str,
    pub event_id: String,
}
