//! Scenario files. The types have no `expected` and no `chainProof`, so nothing that runs a
//! scenario can read its answers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Suite {
    #[default]
    Lifecycle,
    Catalogue,
}

impl Suite {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lifecycle => "lifecycle",
            Self::Catalogue => "catalogue",
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scenario {
    pub id: String,
    #[serde(default)]
    pub requests: BTreeMap<String, Value>,
    #[serde(default)]
    pub responses: BTreeMap<String, Value>,
    /// The replies to the first attempts at a request. Later attempts get the one in `responses`.
    #[serde(default)]
    pub response_sequences: BTreeMap<String, Vec<Value>>,
    #[serde(default)]
    pub steps: Vec<Step>,
    pub chain: Option<Chain>,
}

/// A `key` names one of the scenario's requests, and a `slot` names one attempt at sending it.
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
    /// What the scenario's events call these bytes, until the receiver has given them a reference.
    #[serde(rename = "ref")]
    pub alias: String,
    pub body_base64: String,
    /// As declared, which a scenario may get wrong on purpose.
    pub size: u64,
    pub sha256: String,
    pub upload: Option<UploadSettings>,
}

/// Where a client uploads to, and with which token.
#[derive(Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct UploadSettings {
    #[ts(inline)]
    pub auth: Option<UploadAuth>,
    pub timeout_ms: Option<u64>,
    pub max_bytes: Option<usize>,
    pub endpoint: Option<String>,
}

#[derive(Clone, Deserialize, TS)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum UploadAuth {
    Bearer { token_env: String },
}

impl UploadSettings {
    pub fn token_variable(&self) -> Option<&str> {
        let UploadAuth::Bearer { token_env } = self.auth.as_ref()?;
        Some(token_env)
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
    pub fn request(&self, key: &str) -> Result<&Value, String> {
        self.requests.get(key).ok_or_else(|| format!("there is no request `{key}`"))
    }

    pub fn request_id(&self, key: &str) -> Result<&str, String> {
        self.request(key)?["id"].as_str().ok_or_else(|| format!("request `{key}` has no id"))
    }
}
