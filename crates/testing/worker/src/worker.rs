//! A worker that is any command: an agent, or a script.

use std::{
    future::pending,
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use readyproof_exec::{Access, Environment, Invocation, PrivateLog, find_program, private_folder};
use readyproof_files::read_at_most;
use readyproof_redact::Redactor;
use readyproof_runner::{Status, WorkerReport};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{bridge::Bridge, outcome::Claim, packet::Packet};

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
    /// The worker ran, but ended without a report that says what it did.
    #[serde(rename = "outcomeUnknown", skip_serializing_if = "std::ops::Not::not")]
    pub is_unknown: bool,
    #[serde(flatten)]
    pub report: WorkerReport,
}

impl CommandWorker {
    /// A relative `cwd` starts from `base`.
    pub fn access(&self, environment: &Environment, base: &Path) -> Access {
        Access::of_worker(environment, &self.env, base.join(self.cwd.as_deref().unwrap_or(Path::new("."))))
    }

    pub fn variables(&self) -> &[String] {
        &self.env
    }

    pub fn program(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    pub fn find_program(&self, environment: &Environment, base: &Path) -> Result<PathBuf, String> {
        find_program(&self.command, &self.access(environment, base))
    }

    /// Whatever goes wrong is `blocked`.
    pub async fn execute(
        &self,
        packet: &Packet,
        access: &Access,
        redactor: &Redactor,
        log: &PrivateLog,
        stop: &CancellationToken,
    ) -> Outcome {
        let mut outcome = Outcome { status: Status::Blocked, is_unknown: false, report: WorkerReport::default() };
        match self.attempt(packet, packet.identify_in(access), redactor, log, stop, &mut outcome).await {
            Ok(status) => outcome.status = status,
            Err(problem) => {
                log.write(&label_of(packet), &problem);
                outcome.report.problem = Some(problem);
            }
        }
        outcome
    }

    async fn attempt(
        &self,
        packet: &Packet,
        mut access: Access,
        redactor: &Redactor,
        log: &PrivateLog,
        stop: &CancellationToken,
        outcome: &mut Outcome,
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
        let redactor = redactor.with_secret(&bridge.token);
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
        outcome.is_unknown = true;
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
        let summary = claim.as_ref().ok().and_then(|claim| claim.summary.as_ref());
        outcome.report.summary =
            summary.map(|summary| redactor.redact(&summary.0).chars().take(MAX_SUMMARY_CHARACTERS).collect());
        let judged = claim.map_err(String::from).and_then(|claim| claim.judge(&packet.expectations));
        outcome.is_unknown = judged.is_err();
        if !finished.status.success() {
            return Err(format!("the worker ended with {}; its output is in the private log", finished.status));
        }
        let (status, verdicts) = judged?;
        if status != Status::Blocked && packet.context_id().is_some() && !has_read_page {
            return Err("the worker gave verdicts without reading the page through its bridge".into());
        }
        outcome.report.verdicts = verdicts;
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
    let read = read_at_most(path, MAX_RESULT_MEBIBYTES);
    let (bytes, _) = read.map_err(|error| format!("cannot read the worker's result file: {error}"))?;
    // Some Windows tools write a byte-order mark. The parser's own message would quote the file.
    serde_json::from_slice(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes)).map(Some).map_err(|error| {
        format!(
            "the worker's result file is not a report: it goes wrong at line {}, column {}",
            error.line(),
            error.column()
        )
    })
}
