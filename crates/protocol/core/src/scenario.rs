//! Scenario files. The types have no `expected` and no `chainProof`, so nothing that runs a
//! scenario can read its answers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Suite {
    #[default]
    Lifecycle,
    Catalogue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scenario {
    pub id: String,
    #[serde(default)]
    pub requests: BTreeMap<String, Value>,
    #[serde(default)]
    pub responses: BTreeMap<String, Value>,
    #[serde(default)]
    pub response_sequences: BTreeMap<String, Vec<Value>>,
    #[serde(default)]
    pub steps: Vec<Step>,
    pub chain: Option<Chain>,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
pub enum Step {
    Send {
        key: String,
        slot: String,
        #[serde(default, rename = "bypassSDK")]
        is_replay: bool,
    },
    Wait {
        key: String,
        count: Option<usize>,
    },
    Release {
        key: String,
    },
    Receive {
        slot: String,
    },
    Accept {
        key: String,
    },
    FailOpen {
        key: String,
    },
    Cancel {
        key: String,
    },
    Observe {
        key: String,
        subscription: String,
        items: Option<Value>,
    },
    Upload(UploadStep),
    Emit {
        response: Value,
    },
    Notify {
        message: Value,
    },
    RawNotify {
        message: Value,
    },
    Register {
        registration: Value,
        #[serde(default)]
        requirements: Vec<Value>,
        #[serde(default)]
        context: Value,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UploadStep {
    #[serde(rename = "ref")]
    pub alias: String,
    pub body_base64: String,
    /// As declared, which a scenario may get wrong on purpose.
    pub size: u64,
    pub sha256: String,
    pub upload: Option<UploadSettings>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UploadSettings {
    pub auth: Option<UploadAuth>,
    pub timeout_ms: Option<u64>,
    pub max_bytes: Option<usize>,
    pub endpoint: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum UploadAuth {
    Bearer { token_env: String },
}

impl UploadSettings {
    pub fn token_variable(&self) -> Option<&str> {
        self.auth.as_ref().map(|UploadAuth::Bearer { token_env }| token_env.as_str())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chain {
    pub(crate) subscriptions: Vec<Subscription>,
    #[serde(default)]
    pub interrupt: bool,
    #[serde(default)]
    pub hold_observers: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Subscription {
    pub id: String,
    pub mode: Mode,
    pub failure_policy: Option<FailurePolicy>,
    pub content: Selection,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Intercept,
    Observe,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FailurePolicy {
    FailOpen,
    FailClosed,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Selection {
    Body,
    Metadata,
    Omit,
}

impl Scenario {
    /// The request under `key`, and its id.
    pub fn request(&self, key: &str) -> Result<(&Value, &str), String> {
        let request = self.requests.get(key).ok_or_else(|| format!("there is no request `{key}`"))?;
        Ok((request, request["id"].as_str().ok_or_else(|| format!("request `{key}` has no id"))?))
    }
}
