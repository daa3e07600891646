//! Resolves an unknown outcome, by asking the application whether the action happened.

use std::{process::Stdio, time::Duration};

use tokio::{io::AsyncReadExt, process::Command, time::timeout};

use crate::{
    claims::KeyStatus,
    error::{Error, Result},
    ledger::Ledger,
    storage::{NewEvent, State},
};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_ANSWER_BYTES: u64 = 1 << 20;

impl Ledger {
    /// The number of the key's claim if its outcome is unknown. Any other claim needs no query.
    pub fn claim_to_resolve(&self, key: &str) -> Result<Option<i64>> {
        let status = self.status(key)?;
        Ok(if status.state == State::Unknown { status.claim } else { None })
    }

    /// Takes the answer about one claim. It changes nothing if there is no answer, or if that claim is no
    /// longer the key's unknown one, so a late answer about one attempt cannot settle the next.
    pub fn resolve(&self, key: &str, claim: i64, was_executed: Option<bool>) -> Result<KeyStatus> {
        let state = match was_executed {
            Some(true) => State::Completed,
            Some(false) => State::NotExecuted,
            None => return self.status(key),
        };
        self.storage.write(|journal| {
            let status = self.status_of_key(journal, key)?;
            if status.state != State::Unknown || status.claim != Some(claim) {
                return Ok(status);
            }
            journal.forget_record_of(key)?;
            journal.set_state(key, state)?;
            journal.add_event(self.gate_time(journal)?, NewEvent::Resolved { idempotency_key: key, state })?;
            self.status_of_key(journal, key)
        })
    }

    /// Asks a command, which prints `executed` or `not-executed`.
    pub async fn resolve_by_command(&self, key: &str, argv: &[String]) -> Result<KeyStatus> {
        let Some(claim) = self.claim_to_resolve(key)? else { return self.status(key) };
        let printed = timeout(COMMAND_TIMEOUT, output_of(argv, key)).await.unwrap_or_default();
        let was_executed = match printed.as_deref().map(str::trim) {
            Some("executed") => true,
            Some("not-executed") => false,
            _ => {
                return Err(Error::invalid(
                    "the command did not exit 0 with `executed` or `not-executed`, so the outcome stays unknown",
                ));
            }
        };
        self.resolve(key, claim, Some(was_executed))
    }
}

/// `None` unless it exits 0. A person has typed the command, so it runs in their folder with their
/// environment, and nothing is filled into its arguments.
async fn output_of(argv: &[String], key: &str) -> Option<String> {
    let (program, arguments) = argv.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments).env("READYPROOF_IDEMPOTENCY_KEY", key).kill_on_drop(true);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut printed = String::new();
    child.stdout.take()?.take(MAX_ANSWER_BYTES).read_to_string(&mut printed).await.ok()?;
    if child.wait().await.ok()?.success() { Some(printed) } else { None }
}
