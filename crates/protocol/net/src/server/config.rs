//! A lifecycle server's configuration.

use std::path::PathBuf;

use readyproof_http::TlsFiles;
use readyproof_protocol_core::{Authenticator, Suite, TokenChecker, TokenRules};
use serde::Deserialize;
use ts_rs::TS;

use super::audit::Auditor;
use crate::{limits::Limits, transport::Transport, upload::Credential};

/// Unknown keys are ignored, since one runner writes configurations for every SDK.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "HookServerConfig", optional_fields)]
pub struct ServerConfig {
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub(super) suite: Suite,
    /// `stdio` takes over this process's standard input and output.
    pub(super) transport: Transport,
    pub(super) readiness_file: Option<PathBuf>,
    pub(super) scenario_file: PathBuf,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub(super) auth: EventAuth,
    pub(super) upload_auth: Option<Credential>,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub(super) limits: Limits,
    /// Only a conformance run sets this.
    #[ts(skip)]
    pub(super) audit: Option<Auditor>,
}

/// How a server authenticates events.
#[derive(Default, Deserialize, TS)]
pub(super) struct EventAuth {
    #[serde(flatten)]
    pub mode: AuthMode,
    /// Events can refer only to what was uploaded in this scope.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub scope: String,
}

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Default, Deserialize, TS)]
#[serde(tag = "mode", rename_all = "lowercase")]
pub(super) enum AuthMode {
    #[default]
    None,
    Bearer {
        token: String,
    },
    Oauth(TokenRules),
    Workload(TokenRules),
    Mtls(TlsFiles),
}

impl AuthMode {
    pub fn tls(&self) -> Option<&TlsFiles> {
        match self {
            Self::Mtls(files) => Some(files),
            _ => None,
        }
    }

    pub fn into_authenticator(self) -> Authenticator {
        match self {
            Self::None | Self::Mtls(_) => Authenticator::NoToken,
            Self::Bearer { token } => Authenticator::SharedSecret(token),
            Self::Oauth(rules) | Self::Workload(rules) => {
                Authenticator::SignedToken(Box::new(TokenChecker::new(rules)))
            }
        }
    }
}
