//! What the project gives its needs to work with.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use readyproof_browser::ChromiumRuntime;
use readyproof_exec::{Environment, PrivateLog, Protected};
use readyproof_files::StateFolder;
use readyproof_http::Network;
use readyproof_redact::Redactor;
use readyproof_runner::{PendingCall, TaskPacket};
use serde::Serialize;
use ts_rs::TS;
use url::Url;

use crate::declare::Needs;

pub struct Setting {
    pub needs: Arc<Needs>,
    pub base_url: Url,
    pub is_verification: bool,
    pub environment: Environment,
    /// The variables that are no secrets.
    pub public: Vec<String>,
    /// Of the project's own secrets.
    pub redactor: Redactor,
    pub network: Network,
    /// `None` if the host has its own runtime. There are then no needs but the base URL.
    pub chromium: Option<Arc<ChromiumRuntime>>,
    pub functions: Arc<dyn Functions>,
    /// What a gated run's worker may not read, and so neither may the programs that it is handed.
    pub kept_from_worker: Option<Protected>,
    pub root: PathBuf,
    pub state: StateFolder,
    pub log: PrivateLog,
}

/// Calls the host's exports, for `function` steps.
pub trait Functions: Send + Sync {
    fn call(&self, call: &FunctionCall) -> PendingCall<BTreeMap<String, serde_json::Value>>;
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FunctionCall {
    pub name: String,
    /// Null for a need that lasts for the run, and in a sweep.
    pub packet: Option<TaskPacket>,
    /// In `signIn`, the role's own.
    pub context_id: Option<String>,
    /// By need, with the need's own under `self`. Secrets are among them.
    pub values: BTreeMap<String, BTreeMap<String, String>>,
}

impl Setting {
    /// A URL that is not absolute goes on from the end of `base`, path and all.
    pub(crate) fn join(base: &Url, url: &str) -> Result<Url, String> {
        let joined = match Url::parse(url) {
            Err(url::ParseError::RelativeUrlWithoutBase) if url.is_empty() => Ok(base.clone()),
            Err(url::ParseError::RelativeUrlWithoutBase) => {
                let start = base[..url::Position::AfterPath].trim_end_matches('/');
                Url::parse(&format!("{start}/{}", url.trim_start_matches('/')))
            }
            absolute => absolute,
        };
        joined.ok().filter(|url| ["http", "https"].contains(&url.scheme())).ok_or("its URL is not valid".into())
    }

    pub(crate) fn url(&self, url: &str) -> Result<Url, String> {
        Self::join(&self.base_url, url)
    }
}
