//! What every kind of probe shares while it runs: its aim, its deadline, and how it tries again.

use std::time::Duration;

use readyproof_exec::{Access, PrivateLog};
use readyproof_http::Network;
use readyproof_runner::TaskPacket;
use tokio::time;
use tokio_util::sync::CancellationToken;

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// What a probe must see.
#[derive(Clone, Copy)]
pub enum Aim {
    /// That the check holds.
    Pass,
    /// That it does not hold yet. A check of teardown that holds before teardown could never fail.
    NotYet,
}

/// What all the probes of a job are given.
#[derive(Clone)]
pub struct ProbeTools {
    pub access: Access,
    pub network: Network,
    pub log: PrivateLog,
}

/// One run of one probe.
pub(super) struct Probing<'a> {
    pub aim: Aim,
    pub packet: &'a TaskPacket,
    pub access: Access,
    pub network: &'a Network,
    pub patience: Patience<'a>,
}

/// How long a check is tried, and where it tells what it saw.
pub struct Patience<'a> {
    pub log: &'a PrivateLog,
    pub label: String,
    pub stop: &'a CancellationToken,
    pub timeout: Duration,
}

/// What one try showed, and why.
pub enum Finding {
    Holds,
    DoesNotHold(String),
    /// An error or an outage shows neither.
    Inconclusive(String),
}

/// Why a try gave no finding.
pub(super) enum TryError {
    /// Nothing happened, so even a check that has effects may be tried again.
    Retry(String),
    /// Trying again would not help.
    Final(String),
}

/// How often a check may be carried out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repeat {
    UntilDeadline,
    /// It has an effect that must not happen twice.
    Never,
}

impl Aim {
    fn require(self, finding: Finding) -> Result<(), String> {
        match (self, finding) {
            (Self::Pass, Finding::Holds) | (Self::NotYet, Finding::DoesNotHold(_)) => Ok(()),
            (Self::NotYet, Finding::Holds) => {
                Err("it already passed; check what it looks at, and that the attempt makes that".into())
            }
            (_, Finding::DoesNotHold(reason) | Finding::Inconclusive(reason)) => Err(reason),
        }
    }
}

impl Probing<'_> {
    /// Tries until a finding meets the aim.
    pub async fn poll<F>(&self, repeat: Repeat, try_once: impl Fn() -> F) -> Result<(), String>
    where
        F: Future<Output = Result<Finding, TryError>>,
    {
        let mut last_seen = "it got no answer".to_owned();
        let tries = async {
            loop {
                last_seen = match try_once().await {
                    Ok(finding) => match self.aim.require(finding) {
                        Err(reason) if repeat == Repeat::UntilDeadline => reason,
                        result => return result,
                    },
                    Err(TryError::Retry(reason)) => reason,
                    Err(TryError::Final(reason)) => return Err(reason),
                };
                time::sleep(POLL_INTERVAL).await;
            }
        };
        match self.patience.stop.run_until_cancelled(time::timeout(self.patience.timeout, tries)).await {
            Some(Ok(result)) => result,
            _ => Err(self.patience.timed_out(&last_seen)),
        }
    }
}

impl Patience<'_> {
    pub(super) async fn unless_stopped<T>(&self, work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
        self.stop.run_until_cancelled(work).await.unwrap_or(Err("it was stopped".into()))
    }

    pub(super) fn timed_out(&self, last_seen: &str) -> String {
        format!("after {} ms, {last_seen}", self.timeout.as_millis())
    }

    /// For what the application said, which may hold a secret.
    pub(super) fn log_privately(&self, text: &str) {
        self.log.write(&self.label, text);
    }
}

/// A blank text is in everything, so a check that looks for it could not fail.
pub(super) fn require_not_blank(text: &str) -> Result<(), String> {
    if text.trim().is_empty() { Err("the text that it looks for is blank".into()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_aim_is_met_by_one_finding_and_never_by_an_inconclusive_one() {
        for (aim, expected) in [(Aim::Pass, [true, false, false]), (Aim::NotYet, [false, true, false])] {
            let findings = [Finding::Holds, Finding::DoesNotHold("404".into()), Finding::Inconclusive("503".into())];
            assert_eq!(findings.map(|finding| aim.require(finding).is_ok()), expected);
        }
    }
}
