//! A probe as a project file writes it. Its serialised form is hashed into review IDs, so it must not change.

use std::{num::NonZeroU32, time::Duration};

use readyproof_runner::TaskPacket;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{
    command::CommandCheck,
    http::HttpCheck,
    probing::{Aim, Patience, ProbeTools, Probing},
    signed_in::SignedInCheck,
};
use crate::briefing::with_attempt_ids;

const DEFAULT_TIMEOUT_MS: u32 = 5000;

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "WrittenProbe", rename_all = "camelCase")]
#[schemars(with = "WrittenProbe")]
pub struct Probe {
    pub(super) check: Check,
    timeout_ms: u32,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Check {
    Http(Box<HttpCheck>),
    Command(CommandCheck),
    SignedIn(SignedInCheck),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a probe")]
struct WrittenProbe {
    http: Option<Box<HttpCheck>>,
    command: Option<CommandCheck>,
    signed_in: Option<SignedInCheck>,
    timeout_ms: Option<NonZeroU32>,
}

impl TryFrom<WrittenProbe> for Probe {
    type Error = &'static str;

    fn try_from(probe: WrittenProbe) -> Result<Self, Self::Error> {
        let check = match (probe.http, probe.command, probe.signed_in) {
            (Some(check), None, None) => {
                check.validate()?;
                Check::Http(check)
            }
            (None, Some(check), None) => Check::Command(check),
            (None, None, Some(check)) => Check::SignedIn(check),
            _ => return Err("a probe needs exactly one of `http`, `command` and `signedIn`"),
        };
        Ok(Self { check, timeout_ms: probe.timeout_ms.map_or(DEFAULT_TIMEOUT_MS, NonZeroU32::get) })
    }
}

impl Probe {
    /// The URL that it goes to, as written.
    pub fn url(&self) -> Option<&str> {
        match &self.check {
            Check::Http(check) => Some(&check.url),
            Check::SignedIn(check) => Some(&check.url),
            Check::Command(_) => None,
        }
    }

    pub fn needs_bridge(&self) -> bool {
        matches!(self.check, Check::SignedIn(_))
    }

    /// The error says why it did not go as `aim` asks. Responses and output go only to the log.
    pub async fn observe(
        &self,
        aim: Aim,
        packet: &TaskPacket,
        binding_id: &str,
        tools: &ProbeTools,
        stop: &CancellationToken,
    ) -> Result<(), String> {
        let probing = Probing {
            aim,
            packet,
            access: with_attempt_ids(&tools.access, packet),
            network: &tools.network,
            patience: Patience {
                log: &tools.log,
                label: format!("{} {} probe {binding_id}", packet.test_id, packet.attempt_id),
                stop,
                timeout: Duration::from_millis(self.timeout_ms.into()),
            },
        };
        match (&self.check, aim) {
            (Check::Http(check), Aim::NotYet) if check.changes_data() => {
                Err(format!("a {} would do the teardown's work; have it only look", check.method()))
            }
            (Check::SignedIn(_), Aim::NotYet) => {
                Err("`signedIn` needs the attempt's context, which teardown closes; use `http` or `command`".into())
            }
            (Check::Http(check), _) => check.observe(&probing).await,
            (Check::Command(check), _) => check.observe(&probing).await,
            (Check::SignedIn(check), _) => check.observe(&probing).await,
        }
    }
}
