//! Has a worker perform an attempt's steps, and judges its report.

use std::{
    future::pending,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use readyproof_exec::{Access, Environment, Invocation, PrivateLog, socket_folder};
use readyproof_files::read_at_most;
use readyproof_redact::Redactor;
use readyproof_runner::{Outcome, Status, TaskPacket, WorkerReport};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::{
    bridge::Bridge,
    briefing::{prompt, with_attempt_ids},
    handover::{Manner, OwnContext},
    outcome::Claim,
    own_agent::OwnAgent,
    performance::{Performance, Terms},
    settings::{WorkerInput, WorkerSettings},
};

const MAX_RESULT_MEBIBYTES: u64 = 1;
const MAX_SUMMARY_CHARACTERS: usize = 2000;

/// A worker with all that it is given.
pub struct PreparedWorker {
    pub performer: Performer,
    /// For anything that it says.
    pub redactor: Redactor,
    pub log: PrivateLog,
}

pub enum Performer {
    Command(Box<WorkerCommand>),
    OwnAgent(OwnAgent),
}

/// It is started for each attempt, and may be an agent or a script.
pub struct WorkerCommand {
    pub settings: WorkerSettings,
    pub access: Access,
}

/// A worker outside any project. Each attempt takes the process's environment as it is then.
pub struct StandaloneWorker {
    pub settings: WorkerSettings,
    pub log_path: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct WorkerOutcome {
    status: Status,
    /// The worker ran, but ended without a report that says what it did.
    #[serde(rename = "outcomeUnknown", skip_serializing_if = "std::ops::Not::not")]
    is_unknown: bool,
    #[serde(flatten)]
    report: WorkerReport,
}

impl From<WorkerOutcome> for Outcome {
    fn from(WorkerOutcome { status, is_unknown, report }: WorkerOutcome) -> Self {
        Self { status, is_unknown, worker: Some(report) }
    }
}

impl StandaloneWorker {
    /// Errs only if the log cannot be opened.
    pub async fn execute(&self, packet: &TaskPacket, stop: &CancellationToken) -> io::Result<WorkerOutcome> {
        let environment = Environment::of_process();
        let access = self.settings.access(&environment, Path::new(""));
        let worker = PreparedWorker {
            performer: Performer::Command(WorkerCommand { settings: self.settings.clone(), access }.into()),
            redactor: environment.redactor(&self.settings.env, &[]),
            log: match &self.log_path {
                Some(path) => PrivateLog::open(path)?,
                None => PrivateLog::default(),
            },
        };
        Ok(worker.execute(packet, stop).await)
    }
}

impl PreparedWorker {
    /// In the attempt's own context, and with nothing recorded. Whatever goes wrong is `blocked`.
    pub async fn execute(&self, packet: &TaskPacket, stop: &CancellationToken) -> WorkerOutcome {
        let handover = Arc::new(OwnContext::new(packet, Manner::default()));
        match Performance::new(packet, handover, self.terms()) {
            Ok(performance) => self.perform(&performance.into(), stop).await,
            Err(problem) => {
                let report = WorkerReport { problem: Some(problem), ..WorkerReport::default() };
                WorkerOutcome { status: Status::Blocked, is_unknown: false, report }
            }
        }
    }

    pub fn terms(&self) -> Terms {
        let is_trusted = matches!(&self.performer, Performer::Command(command) if command.settings.is_trusted());
        Terms { is_trusted, redactor: self.redactor.clone(), ..Terms::default() }
    }

    pub async fn perform(&self, performance: &Arc<Performance>, stop: &CancellationToken) -> WorkerOutcome {
        let mut outcome = WorkerOutcome { status: Status::Blocked, is_unknown: false, report: WorkerReport::default() };
        let problem = self.attempt(performance, stop, &mut outcome).await.err();
        if let Some(problem) = &problem {
            self.log.write(&label_of(&performance.packet), problem);
        }
        let WorkerReport { verdicts, summary, .. } = outcome.report;
        let is_own_agent = matches!(self.performer, Performer::OwnAgent(_));
        outcome.report = WorkerReport { verdicts, summary, problem, is_own_agent, ..performance.report() };
        outcome
    }

    /// Fills in `outcome` as far as it gets. The status is set last.
    async fn attempt(
        &self,
        performance: &Arc<Performance>,
        stop: &CancellationToken,
        outcome: &mut WorkerOutcome,
    ) -> Result<(), String> {
        let packet = &performance.packet;
        if packet.expectations.is_empty() {
            return Err(
                "the test has no expectations, so there is nothing for a worker to judge; list at least one".into()
            );
        }
        let passes = match &self.performer {
            Performer::Command(command) => command.perform(performance, &self.log, stop, outcome).await?,
            Performer::OwnAgent(agent) => {
                let claim = agent.perform(performance, stop, || outcome.is_unknown = true).await;
                outcome.take_claim(claim, packet, &performance.redactor())?
            }
        };
        let Some(passes) = passes else { return Ok(()) };
        let advice = "a script that makes its own assertions needs `verdicts: trusted`";
        performance.require_support(&passes).map_err(|lack| match performance.terms.is_trusted {
            true => "the worker gave verdicts without reading the page through its bridge".into(),
            false => format!("the worker's verdicts are unchecked ({lack}); {advice}"),
        })?;
        outcome.report.verdicts = performance.verdicts(&passes).await;
        let has_passed = outcome.report.verdicts.iter().all(|verdict| verdict.passed);
        outcome.status = if has_passed { Status::Passed } else { Status::Failed };
        Ok(())
    }
}

impl WorkerOutcome {
    /// Keeps the claim's summary, and gives its verdicts. There are none if the worker was blocked.
    fn take_claim(
        &mut self,
        claim: Result<Claim, String>,
        packet: &TaskPacket,
        redactor: &Redactor,
    ) -> Result<Option<Vec<bool>>, String> {
        if let Ok(Claim { summary: Some(summary), .. }) = &claim {
            // Redacted before it is cut, so that no secret is cut in half and missed.
            self.report.summary = Some(redactor.redact(&summary.0).chars().take(MAX_SUMMARY_CHARACTERS).collect());
        }
        let passes = claim.and_then(|claim| claim.passes(packet.expectations.len()));
        self.is_unknown = passes.is_err();
        passes
    }
}

impl WorkerCommand {
    async fn perform(
        &self,
        performance: &Arc<Performance>,
        log: &PrivateLog,
        stop: &CancellationToken,
        outcome: &mut WorkerOutcome,
    ) -> Result<Option<Vec<bool>>, String> {
        let packet = &performance.packet;
        if let Some(preset) = self.settings.preset {
            preset.find(&self.access)?;
        }
        let folder = socket_folder().map_err(|error| format!("cannot make a folder for the worker: {error}"))?;
        let result_file = folder.path().join("result.json");
        let mut access = with_attempt_ids(&self.access, packet);
        access.set("READYPROOF_RESULT_FILE", &result_file.to_string_lossy());
        let bridge = Bridge::open(folder.path(), Arc::clone(performance), &mut access)?;
        let invocation = Invocation {
            argv: &self.settings.command,
            access: &access,
            stdin: match self.settings.input {
                WorkerInput::Json => format!("{}\n", serde_json::json!(packet)),
                WorkerInput::Prompt => prompt(performance, Some(&result_file.to_string_lossy())),
            },
            folder,
            log,
            label: label_of(packet),
            confinement: None,
        };
        let finished = invocation.run(stop.run_until_cancelled(self.deadline()), || read_claim(&result_file)).await?;
        outcome.is_unknown = true;
        let finished =
            finished.ok_or("the worker was ended at its deadline; raise `worker.timeoutMs` if it needs longer")?;

        let redactor = performance.redactor().with_secrets([bridge.address.token.clone()]);
        let passes = outcome.take_claim(only_claim(bridge.close(), finished.collected?), packet, &redactor);
        if !finished.status.success() {
            return Err(format!("the worker ended with {}; its output is in the private log", finished.status));
        }
        passes
    }

    async fn deadline(&self) {
        match self.settings.timeout_ms {
            Some(count) => tokio::time::sleep(Duration::from_millis(count.get().into())).await,
            None => pending().await,
        }
    }
}

fn label_of(packet: &TaskPacket) -> String {
    format!("{} {} worker", packet.test_id, packet.attempt_id)
}

/// A worker may report through its bridge, in its result file, or alike in both.
fn only_claim(bridged: Option<Claim>, filed: Option<Claim>) -> Result<Claim, String> {
    match (bridged, filed) {
        (Some(bridged), Some(filed)) if bridged != filed => {
            Err("the worker's result file and its `report` call disagree".into())
        }
        (Some(claim), _) | (None, Some(claim)) => Ok(claim),
        (None, None) => Err("the worker reported nothing; its output is in the private log".into()),
    }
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
