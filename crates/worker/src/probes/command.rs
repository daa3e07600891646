//! Runs a command as the worker would, and checks its exit code and output.

use std::future::pending;

use readyproof_process::private_folder;
use serde::{Deserialize, Serialize};

use super::{Miss, Probing};
use crate::{bridge::Bridge, command::Invocation};

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a command probe")]
pub struct CommandCheck {
    pub run: Vec<String>,
    #[serde(default)]
    exit_code: i32,
    contains: Option<String>,
    /// For a command whose effect must not be repeated.
    #[serde(default)]
    once: bool,
}

impl CommandCheck {
    pub(super) async fn observe(&self, probing: &Probing<'_>) -> Result<(), String> {
        let expected = self.contains.as_deref().map(|text| probing.expected(text)).transpose()?;
        let miss = if self.once { Miss::Final } else { Miss::Retry };
        probing
            .poll(|| async {
                let folder = private_folder().map_err(|error| format!("cannot make a folder for it: {error}"))?;
                let mut access = probing.access.clone();
                let _bridge = Bridge::open(folder.path(), probing.packet, &mut access)?;
                let stdin = format!("{}\n", serde_json::json!(probing.packet));
                let (log, label) = (probing.log, probing.label.clone());
                // At the deadline this future is dropped, which ends the command's process group.
                let finished =
                    Invocation { argv: &self.run, access: &access, stdin, folder, log, label, confinement: None }
                        .run(pending::<()>(), || ())
                        .await?;
                let finished = finished.ok_or_else(|| "it was stopped".to_owned())?;
                if finished.status.code() != Some(self.exit_code) {
                    return Err(miss(format!("it ended with {}", finished.status)));
                }
                match &expected {
                    Some(text) if !finished.stdout.contains(text) => {
                        Err(miss("its output lacked the expected text".into()))
                    }
                    _ => Ok(()),
                }
            })
            .await
    }
}
