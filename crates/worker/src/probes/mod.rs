//! Ready-made probes. Each tries until it passes or its deadline comes, and then says what it last
//! saw, in our own words.

mod command;
mod http;
mod signed_in;

use std::{fmt, num::NonZeroU32, time::Duration};

use serde::{Deserialize, Serialize};
use tokio::time::{self, Instant};
use tokio_util::sync::CancellationToken;

use self::{command::CommandCheck, http::HttpCheck, signed_in::SignedInCheck};
use crate::{access::Access, log::PrivateLog, packet::Packet};

const DEFAULT_TIMEOUT_MS: u32 = 5000;
const POLL_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Clone, Deserialize, Serialize)]
#[serde(try_from = "WrittenProbe", rename_all = "camelCase")]
pub struct Probe {
    check: Check,
    timeout_ms: u32,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
enum Check {
    Http(HttpCheck),
    Command(CommandCheck),
    SignedIn(SignedInCheck),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a probe")]
struct WrittenProbe {
    http: Option<HttpCheck>,
    command: Option<CommandCheck>,
    signed_in: Option<SignedInCheck>,
    timeout_ms: Option<NonZeroU32>,
}

impl TryFrom<WrittenProbe> for Probe {
    type Error = &'static str;

    fn try_from(probe: WrittenProbe) -> Result<Self, Self::Error> {
        let check = match (probe.http, probe.command, probe.signed_in) {
            (Some(check), None, None) => Check::Http(check),
            (None, Some(check), None) => Check::Command(check),
            (None, None, Some(check)) => Check::SignedIn(check),
            _ => return Err("a probe needs exactly one of `http`, `command` and `signedIn`"),
        };
        Ok(Self { check, timeout_ms: probe.timeout_ms.map_or(DEFAULT_TIMEOUT_MS, NonZeroU32::get) })
    }
}

impl fmt::Display for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.check {
            Check::Http(check) => write!(formatter, "{} {}", check.method(), check.url),
            Check::Command(check) => write!(formatter, "run {:?}", check.run),
            Check::SignedIn(check) => write!(formatter, "signed in at {}", check.url),
        }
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

    /// The error says why it did not pass. Responses and output go only to the log.
    pub async fn observe(
        &self,
        packet: &Packet,
        binding_id: &str,
        access: &Access,
        log: &PrivateLog,
        stop: &CancellationToken,
    ) -> Result<(), String> {
        let probing = Probing {
            packet,
            access: access.for_attempt(packet),
            log,
            label: format!("{} {} probe {binding_id}", packet.test_id, packet.attempt_id),
            stop,
            timeout: Duration::from_millis(self.timeout_ms.into()),
        };
        match &self.check {
            Check::Http(check) => check.observe(&probing).await,
            Check::Command(check) => check.observe(&probing).await,
            Check::SignedIn(check) => check.observe(&probing).await,
        }
    }
}

struct Probing<'a> {
    packet: &'a Packet,
    access: Access,
    log: &'a PrivateLog,
    label: String,
    stop: &'a CancellationToken,
    timeout: Duration,
}

enum Miss {
    /// It may pass next time.
    Retry(String),
    Final(String),
}

impl From<String> for Miss {
    fn from(reason: String) -> Self {
        Self::Final(reason)
    }
}

impl Probing<'_> {
    async fn poll<F: Future<Output = Result<(), Miss>>>(&self, attempt: impl Fn() -> F) -> Result<(), String> {
        let deadline = Instant::now() + self.timeout;
        let mut last = "it got no answer".to_owned();
        let tries = async {
            loop {
                match attempt().await {
                    Ok(()) => return Ok(()),
                    Err(Miss::Final(reason)) => return Err(reason),
                    Err(Miss::Retry(reason)) => last = reason,
                }
                time::sleep(POLL_INTERVAL).await;
            }
        };
        match self.stop.run_until_cancelled(time::timeout_at(deadline, tries)).await {
            Some(Ok(result)) => result,
            _ => Err(format!("after {} ms, {last}", self.timeout.as_millis())),
        }
    }

    /// An empty text is in everything, so it would make a check that cannot fail.
    fn expected(&self, template: &str) -> Result<String, String> {
        let text = self.access.expand_text(template)?;
        if text.trim().is_empty() { Err("the text that it looks for is blank".into()) } else { Ok(text) }
    }
}
