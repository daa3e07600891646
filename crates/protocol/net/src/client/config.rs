//! A lifecycle client's configuration.

use std::{path::PathBuf, time::Duration};

use readyproof_http::TlsFiles;
use readyproof_json::Digest;
use readyproof_protocol_core::{Suite, UploadSettings};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::transport::Transport;

const DEFAULT_WATCHDOG_MS: u64 = 30_000;

/// Unknown keys are ignored, since one runner writes configurations for every SDK.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "HookClientConfig", optional_fields)]
pub struct ClientConfig {
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub(super) suite: Suite,
    pub(super) transport: Transport,
    pub(super) scenario_file: PathBuf,
    pub(super) report_file: Option<PathBuf>,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub(super) auth: ClientAuth,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub(super) upload: UploadSettings,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub(super) content_sources: Vec<ContentSource>,
    pub(super) endpoint: Option<String>,
    pub(super) control_endpoint: Option<String>,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub(super) server_command: Vec<String>,
    pub(super) server_cwd: Option<PathBuf>,
    pub(super) server_config: Option<PathBuf>,
    pub(super) child_pid_file: Option<PathBuf>,
    /// The bound on each wait for the server. @default 30000
    watchdog_ms: Option<u64>,
}

impl ClientConfig {
    pub(super) fn watchdog(&self) -> Duration {
        Duration::from_millis(self.watchdog_ms.unwrap_or(DEFAULT_WATCHDOG_MS))
    }
}

/// What a client shows with its events. Uploads never get it.
#[derive(Default, Deserialize, TS)]
#[serde(tag = "mode", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(super) enum ClientAuth {
    #[default]
    None,
    Bearer {
        token: String,
    },
    Oauth {
        token_endpoint: String,
        client_id: String,
        client_secret: String,
        audience: String,
    },
    Workload {
        assertion: String,
    },
    Mtls(TlsFiles),
}

/// Bytes that a client may upload by itself, when an event names the descriptor's `ref`.
#[derive(Deserialize, TS)]
pub(super) struct ContentSource {
    pub descriptor: Descriptor,
    /// In base64.
    pub bytes: String,
}

#[derive(Deserialize, Serialize, TS)]
#[ts(rename = "ContentDescriptor")]
pub(super) struct Descriptor {
    #[serde(rename = "ref")]
    pub reference: String,
    pub size: u64,
    #[ts(type = "string")]
    pub sha256: Digest,
}
