//! Runs a command as the worker would, and checks its exit code and output.

use std::{collections::BTreeMap, future::pending, sync::Arc};

use readyproof_exec::{Access, Finished, Invocation, PrivateLog, TempDir, socket_folder};
use readyproof_steps::words::{has_whole, why_not_found, without_last_word};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::probing::{Finding, Patience, Probing, Repeat, TryError, require_not_blank};
use crate::{
    bridge::Bridge,
    handover::{Manner, OwnContext},
    performance::{Performance, Terms},
};

/// A shell gives this exit code, or a higher one, for a program that it could not start, or that a signal ended.
const FIRST_SHELL_FAILURE: i32 = 126;

/// Run a program. No shell is involved.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a command probe")]
pub struct CommandCheck {
    /// The program and its arguments.
    pub run: Vec<String>,
    /// It must end with this one. The default is 0.
    #[serde(default)]
    pub exit_code: i32,
    /// Its standard output must have these whole words.
    pub contains: Option<String>,
    /// For a command whose effect must not be repeated.
    #[serde(default)]
    pub once: bool,
    /// More variables for it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

impl CommandCheck {
    pub(super) async fn observe(&self, probing: &Probing<'_>) -> Result<(), String> {
        let mut filled = self.clone();
        for text in filled.contains.iter_mut().chain(filled.env.values_mut()) {
            *text = probing.access.expand_text(text)?;
        }
        let repeat = if self.once { Repeat::Never } else { Repeat::UntilDeadline };
        probing.poll(repeat, || async { filled.run_as_worker(probing).await.map_err(TryError::Final) }).await
    }

    async fn run_as_worker(&self, probing: &Probing<'_>) -> Result<Finding, String> {
        let folder = socket_folder().map_err(|error| format!("cannot make a folder for it: {error}"))?;
        let mut access = probing.access.clone();
        let handover = Arc::new(OwnContext::new(probing.packet, Manner::default()));
        let performance = Performance::new(probing.packet, handover, Terms::default())?;
        let _bridge = Bridge::open(folder.path(), performance.into(), &mut access)?;
        let stdin = format!("{}\n", serde_json::json!(probing.packet));
        let Patience { log, label, .. } = &probing.patience;
        Ok(self.judge(&self.run(access, stdin, folder, log, label.clone()).await?))
    }

    /// Its texts must have been filled in. Dropping the future ends the command's process group.
    pub async fn run(
        &self,
        mut access: Access,
        stdin: String,
        folder: TempDir,
        log: &PrivateLog,
        label: String,
    ) -> Result<Finished<()>, String> {
        self.contains.as_deref().map(require_not_blank).transpose()?;
        for (name, value) in &self.env {
            access.set(name, value);
        }
        let invocation = Invocation { argv: &self.run, access: &access, stdin, folder, log, label, confinement: None };
        Ok(invocation.run(pending::<()>(), || ()).await?.ok_or("it was stopped")?)
    }

    pub fn judge(&self, finished: &Finished<()>) -> Finding {
        let expected = self.contains.as_deref();
        let code = finished.status.code();
        if code != Some(self.exit_code) {
            let reason = format!("it ended with {}", finished.status);
            // Where the answer is in the output, another exit code is a crash and not an answer.
            let is_answer = expected.is_none() || code == Some(0) || self.exit_code != 0;
            let has_run = code.is_some_and(|code| code < FIRST_SHELL_FAILURE);
            return if is_answer && has_run { Finding::DoesNotHold(reason) } else { Finding::Inconclusive(reason) };
        }
        let is_whole = !finished.is_output_cut();
        let output = if is_whole { &finished.stdout } else { without_last_word(&finished.stdout) };
        match expected.filter(|wanted| !has_whole(output, wanted)) {
            Some(wanted) if is_whole => Finding::DoesNotHold(why_not_found(wanted, output, "its output")),
            Some(wanted) => Finding::Inconclusive(why_not_found(
                wanted,
                output,
                "the start of its output, which is all that is read,",
            )),
            None => Finding::Holds,
        }
    }
}
