//! Ready-made probes. Each tries until it passes or its deadline comes, and then says what it last
//! saw, in our own words.

mod command;
mod description;
mod http;
mod signed_in;
mod words;

use std::{num::NonZeroU32, time::Duration};

use readyproof_exec::{Access, PrivateLog};
use serde::{Deserialize, Serialize};
use tokio::time::{self, Instant};
use tokio_util::sync::CancellationToken;

pub use self::description::Recipient;
use self::{command::CommandCheck, http::HttpCheck, signed_in::SignedInCheck};
use crate::packet::Packet;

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
        packet: &Packet,
        binding_id: &str,
        access: &Access,
        log: &PrivateLog,
        stop: &CancellationToken,
    ) -> Result<(), String> {
        let probing = Probing {
            aim,
            packet,
            access: packet.identify_in(access),
            log,
            label: format!("{} {} probe {binding_id}", packet.test_id, packet.attempt_id),
            stop,
            timeout: Duration::from_millis(self.timeout_ms.into()),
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

#[derive(Clone, Copy)]
pub enum Aim {
    /// That the check holds.
    Pass,
    /// That it does not hold yet. A check of teardown that holds before teardown could never fail.
    NotYet,
}

struct Probing<'a> {
    aim: Aim,
    packet: &'a Packet,
    access: Access,
    log: &'a PrivateLog,
    label: String,
    stop: &'a CancellationToken,
    timeout: Duration,
}

/// What one try showed, and why.
enum Finding {
    Holds,
    DoesNotHold(String),
    /// An error or an outage shows neither.
    Nothing(String),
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

impl Aim {
    fn require(self, finding: Finding) -> Result<(), String> {
        match (self, finding) {
            (Self::Pass, Finding::Holds) | (Self::NotYet, Finding::DoesNotHold(_)) => Ok(()),
            (Self::NotYet, Finding::Holds) => {
                Err("it already passed; check what it looks at, and that the attempt makes that".into())
            }
            (_, Finding::DoesNotHold(reason) | Finding::Nothing(reason)) => Err(reason),
        }
    }
}

impl Probing<'_> {
    /// Tries until a finding meets the aim. What is not `repeatable` gets one finding.
    async fn poll<F>(&self, is_repeatable: bool, try_once: impl Fn() -> F) -> Result<(), String>
    where
        F: Future<Output = Result<Finding, Miss>>,
    {
        let deadline = Instant::now() + self.timeout;
        let mut last = "it got no answer".to_owned();
        let tries = async {
            loop {
                match try_once().await.map(|finding| self.aim.require(finding)) {
                    Ok(Ok(())) => return Ok(()),
                    Ok(Err(reason)) if !is_repeatable => return Err(reason),
                    Err(Miss::Final(reason)) => return Err(reason),
                    Ok(Err(reason)) | Err(Miss::Retry(reason)) => last = reason,
                }
                time::sleep(POLL_INTERVAL).await;
            }
        };
        match self.stop.run_until_cancelled(time::timeout_at(deadline, tries)).await {
            Some(Ok(result)) => result,
            _ => Err(self.timed_out(&last)),
        }
    }

    async fn unless_stopped<T>(&self, work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
        self.stop.run_until_cancelled(work).await.unwrap_or(Err("it was stopped".into()))
    }

    fn timed_out(&self, last_seen: &str) -> String {
        format!("after {} ms, {last_seen}", self.timeout.as_millis())
    }

    /// An empty text is in everything, so it would make a check that cannot fail.
    fn expected(&self, template: &str) -> Result<String, String> {
        let text = self.access.expand_text(template)?;
        if text.trim().is_empty() { Err("the text that it looks for is blank".into()) } else { Ok(text) }
    }
}
