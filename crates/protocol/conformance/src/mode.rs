//! The columns of the matrix.

use readyproof_protocol_net::Transport;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Stdio, or HTTP with one kind of authentication.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "ConformanceMode")]
pub enum Mode {
    Stdio,
    None,
    Bearer,
    Oauth,
    Workload,
    Mtls,
}

impl Mode {
    pub const ALL: [Self; 6] = [Self::Stdio, Self::None, Self::Bearer, Self::Oauth, Self::Workload, Self::Mtls];

    pub fn transport(self) -> Transport {
        if self == Self::Stdio { Transport::Stdio } else { Transport::Http }
    }

    pub fn has_credential(self) -> bool {
        !matches!(self, Self::Stdio | Self::None)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::None => "none",
            Self::Bearer => "bearer",
            Self::Oauth => "oauth",
            Self::Workload => "workload",
            Self::Mtls => "mtls",
        }
    }
}
