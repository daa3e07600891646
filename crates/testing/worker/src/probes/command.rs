//! Runs a command as the worker would, and checks its exit code and output.

use std::future::pending;

use readyproof_exec::{Invocation, MAX_OUTPUT_BYTES, private_folder};
use readyproof_steps::words::{has_whole, why_not_found, without_last_word};
use serde::{Deserialize, Serialize};

use super::probing::{Finding, Probing, Repeat, TryError};
use crate::bridge::Bridge;

/// A shell gives this exit code, or a higher one, for a program that it could not start, or that a signal ended.
const FIRST_SHELL_FAILURE: i32 = 126;

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a command probe")]
pub struct CommandCheck {
    pub run: Vec<String>,
    #[serde(default)]
    pub exit_code: i32,
    pub contains: Option<String>,
    /// For a command whose effect must not be repeated.
    #[serde(default)]
    once: bool,
}

impl CommandCheck {
    pub(super) async fn observe(&self, probing: &Probing<'_>) -> Result<(), String> {
        let expected = self.contains.as_deref().map(|text| probing.expected_text(text)).transpose()?;
        let repeat = if self.once { Repeat::Never } else { Repeat::UntilDeadline };
        probing
            .poll(repeat, || async { self.run_once(expected.as_deref(), probing).await.map_err(TryError::Final) })
            .await
    }

    async fn run_once(&self, expected: Option<&str>, probing: &Probing<'_>) -> Result<Finding, String> {
        let folder = private_folder().map_err(|error| format!("cannot make a folder for it: {error}"))?;
        let mut access = probing.access.clone();
        let _bridge = Bridge::open(folder.path(), probing.packet, &mut access)?;
        let stdin = format!("{}\n", serde_json::json!(probing.packet));
        let invocation = Invocation {
            argv: &self.run,
            access: &access,
            stdin,
            folder,
            log: probing.log,
            label: probing.label.clone(),
            confinement: None,
        };
        // At the deadline this future is dropped, which ends the command's process group.
        let finished = invocation.run(pending::<()>(), || ()).await?.ok_or("it was stopped")?;

        let code = finished.status.code();
        if code != Some(self.exit_code) {
            let reason = format!("it ended with {}", finished.status);
            // Where the answer is in the output, another exit code is a crash and not an answer.
            let is_answer = expected.is_none() || code == Some(0) || self.exit_code != 0;
            let has_run = code.is_some_and(|code| code < FIRST_SHELL_FAILURE);
            return Ok(if is_answer && has_run { Finding::DoesNotHold(reason) } else { Finding::Inconclusive(reason) });
        }
        let is_whole = (finished.stdout.len() as u64) < MAX_OUTPUT_BYTES;
        let output = if is_whole { &finished.stdout } else { without_last_word(&finished.stdout) };
        Ok(match expected {
            Some(wanted) if !has_whole(output, wanted) => {
                Finding::DoesNotHold(why_not_found(wanted, output, "its output"))
            }
            _ => Finding::Holds,
        })
    }
}
