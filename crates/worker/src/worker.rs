//! A worker that is any command: an agent, or a script.

use std::{
    fs::File,
    future::pending,
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use readyproof_process::{private_folder, read_at_most};
use readyproof_runner::{Status, WorkerReport};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{
    access::Access,
    bridge::Bridge,
    command::{Invocation, find_program},
    log::PrivateLog,
    outcome::Claim,
    packet::Packet,
};

const MAX_RESULT_MEBIBYTES: u64 = 1;
const MAX_SUMMARY_CHARACTERS: usize = 2000;

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a worker's settings")]
pub struct CommandWorker {
    command: Vec<String>,
    #[serde(default)]
    input: Input,
    /// The names of the variables that it may see, beside the basics.
    #[serde(default)]
    env: Vec<String>,
    cwd: Option<PathBuf>,
    timeout_ms: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Input {
    #[default]
    Json,
    Prompt,
}

#[derive(Serialize)]
pub struct Outcome {
    pub status: Status,
    #[serde(flatten)]
    pub report: WorkerReport,
}

impl CommandWorker {
    /// A relative `cwd` starts from `base`.
    pub fn access(&self, base: &Path) -> Access {
        Access::of_worker(&self.env, base.join(self.cwd.as_deref().unwrap_or(Path::new("."))))
    }

    pub fn variables(&self) -> &[String] {
        &self.env
    }

    pub fn find_program(&self, base: &Path) -> Result<PathBuf, String> {
        find_program(&self.command, &self.access(base))
    }

    /// Whatever goes wrong is `blocked`.
    pub async fn execute(
        &self,
        packet: &Packet,
        access: &Access,
        log: &PrivateLog,
        stop: &CancellationToken,
    ) -> Outcome {
        let mut report = WorkerReport::default();
        let status =
            self.attempt(packet, access.for_attempt(packet), log, stop, &mut report).await.unwrap_or_else(|problem| {
                log.write(&label_of(packet), &problem);
                report.problem = Some(problem);
                Status::Blocked
            });
        Outcome { status, report }
    }

    async fn attempt(
        &self,
        packet: &Packet,
        mut access: Access,
        log: &PrivateLog,
        stop: &CancellationToken,
        report: &mut WorkerReport,
    ) -> Result<Status, String> {
        if packet.expectations.is_empty() {
            return Err(
                "the test has no expectations, so there is nothing for a worker to judge; list at least one".into()
            );
        }
        let folder = private_folder().map_err(|error| format!("cannot make a folder for the worker: {error}"))?;
        let result_file = folder.path().join("result.json");
        access.set("READYPROOF_RESULT_FILE", &result_file.to_string_lossy());
        let bridge = Bridge::open(folder.path(), packet, &mut access)?;
        let stdin = match self.input {
            Input::Json => format!("{}\n", serde_json::json!(packet)),
            Input::Prompt => packet.prompt(&result_file.to_string_lossy()),
        };
        let deadline = async {
            match self.timeout_ms {
                Some(count) => tokio::time::sleep(Duration::from_millis(count.get().into())).await,
                None => pending().await,
            }
        };
        let label = label_of(packet);
        let invocation =
            Invocation { argv: &self.command, access: &access, stdin, folder, log, label, confinement: None };
        let finished = invocation.run(stop.run_until_cancelled(deadline), || read_claim(&result_file)).await?;
        let finished =
            finished.ok_or("the worker was ended at its deadline; raise `worker.timeoutMs` if it needs longer")?;

        let (bridged, has_read_page) = bridge.close();
        let claim = match (bridged, finished.collected?) {
            (Some(bridged), Some(filed)) if bridged != filed => {
                Err("the worker's result file and its `report` call disagree")
            }
            (bridged, filed) => {
                bridged.or(filed).ok_or("the worker reported nothing; its output is in the private log")
            }
        };
        // Redacted before it is cut, so that no secret is cut in half and missed.
        let summary = claim.as_ref().ok().and_then(|claim| claim.summary.as_deref());
        report.summary = summary.map(|summary| access.redact(summary).chars().take(MAX_SUMMARY_CHARACTERS).collect());
        if !finished.status.success() {
            return Err(format!("the worker ended with {}; its output is in the private log", finished.status));
        }
        let (status, verdicts) = claim?.judge(&packet.expectations)?;
        if status != Status::Blocked && packet.context_id().is_some() && !has_read_page {
            return Err("the worker gave verdicts without reading the page through its bridge".into());
        }
        report.verdicts = verdicts;
        Ok(status)
    }
}

fn label_of(packet: &Packet) -> String {
    format!("{} {} worker", packet.test_id, packet.attempt_id)
}

fn read_claim(path: &Path) -> Result<Option<Claim>, String> {
    if !path.is_file() {
        return Ok(None);
    }
    let read = File::open(path).and_then(|file| read_at_most(file, MAX_RESULT_MEBIBYTES));
    let (bytes, _) = read.map_err(|error| format!("cannot read the worker's result file: {error}"))?;
    // The parser's own message would quote the file.
    serde_json::from_slice(&bytes).map(Some).map_err(|error| {
        format!(
            "the worker's result file is not a report: it goes wrong at line {}, column {}",
            error.line(),
            error.column()
        )
    })
}
