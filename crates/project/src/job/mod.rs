//! A verification or a run, from the check of its approval to its result.
//!
//! [`Job::prepare`] checks the approval. The caller then imports the host as [`Job::host_plan`] says, and
//! hands it to [`Job::perform`].

mod context;
mod gate;
mod import;
mod junit;
mod probes;
mod progress;
mod run;
mod selection;
mod verify;

use std::{fmt, fs, path::PathBuf, sync::Arc, time::Duration};

use futures::FutureExt;
use readyproof_browser::ChromiumRuntime;
use readyproof_exec::{Access, PrivateLog};
use readyproof_http::Network;
use readyproof_runner::Workers;
use readyproof_worker::{BuiltInError, BuiltInHost, BuiltIns, OnError, PreparedWorker, ProbeTools, Worker};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::{
    context::Imported,
    import::HostPlan,
    progress::{Print, ProgressSink},
    run::ProjectRun,
    selection::Selection,
};
use self::{context::JobContext, run::PlannedRun, verify::PlannedVerification};
use crate::{
    error::{Error, Result},
    project::Project,
    state::{remove, write_private},
    status::ProjectStatus,
};

const BROWSER_CLOSE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum Command {
    Verify,
    Run,
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Verify => "verify",
            Self::Run => "run",
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct JobOptions {
    batch: Option<String>,
    #[serde(default)]
    workers: Workers,
    junit: Option<PathBuf>,
    #[serde(default)]
    select: Selection,
    #[serde(default)]
    headed: bool,
}

/// Exists only under a current approval.
pub struct Job {
    project: Arc<Project>,
    network: Network,
    chromium: Option<Arc<ChromiumRuntime>>,
    workers: Workers,
    files: JobFiles,
    log: PrivateLog,
    work: Work,
}

enum Work {
    Verify(PlannedVerification),
    Run(PlannedRun),
}

#[derive(Clone, Serialize, TS)]
pub struct JobFiles {
    /// The private log.
    log: PathBuf,
    junit: PathBuf,
}

#[derive(Serialize)]
pub struct JobResult {
    #[serde(flatten)]
    outcome: JobOutcome,
    #[serde(flatten)]
    files: JobFiles,
}

#[derive(Serialize)]
#[serde(untagged)]
enum JobOutcome {
    Verified(ProjectStatus),
    Ran(ProjectRun),
}

impl Job {
    pub fn prepare(project: Arc<Project>, command: Command, options: JobOptions) -> Result<Self> {
        let JobOptions { batch, workers, junit, select, headed } = options;
        let junit = junit.unwrap_or_else(|| project.state.path(format!("{command}{}.xml", select.shard_suffix())));
        // Whatever happens from here on, a CI service must not pick up the last one.
        remove(&junit, |path| fs::remove_file(path))?;
        let network = project.job_network()?;
        let chromium = project.new_chromium(&network, headed)?;
        let work = match command {
            Command::Verify => Work::Verify(PlannedVerification::new(&project, batch)?),
            Command::Run => Work::Run(PlannedRun::new(&project, batch.as_deref(), &select)?),
        };
        import::claim(&project)?;
        let log_path = project.state.private_log(&command.to_string());
        let log_path = log_path.map_err(Error::writing(&project.state.path("logs")))?;
        let log = PrivateLog::open(&log_path).map_err(Error::writing(&log_path))?;
        Ok(Self { project, network, chromium, workers, files: JobFiles { log: log_path, junit }, log, work })
    }

    pub fn host_plan(&self) -> HostPlan {
        HostPlan::new(&self.project, self.needs_host(), self.files.log.clone())
    }

    pub fn log(&self, label: &str, text: &str) {
        self.log.write(label, text);
    }

    pub async fn perform(&self, imported: Imported<'_>) -> Result<JobResult> {
        if self.needs_host() {
            import::confirm(&self.project, imported.runtime.as_ref())?;
        }
        let project = &*self.project;
        let access = match &project.file.worker {
            Some(worker) => worker.access(&project.environment, &project.root),
            None => Access::of_coordinator(&project.environment, project.root.clone()),
        };
        let built_ins = BuiltIns { chromium: self.chromium.clone(), worker: self.worker(&access)? };
        let host = BuiltInHost::new(built_ins, imported.host, self.error_logger());
        let probe_tools = ProbeTools { access, network: self.network.clone(), log: self.log.clone() };
        let context = JobContext { project, imported, host: &host, probe_tools, workers: self.workers };

        let result = self.do_work(&context).await;
        if let Some(chromium) = &self.chromium
            && tokio::time::timeout(BROWSER_CLOSE_TIMEOUT, chromium.close()).await.is_err()
        {
            self.log("runtime close", "the browser did not close in time");
        }
        result
    }

    async fn do_work(&self, context: &JobContext<'_>) -> Result<JobResult> {
        let (outcome, junit) = match &self.work {
            Work::Verify(planned) => {
                let (status, cases) = planned.perform(context).await?;
                (JobOutcome::Verified(status), readyproof_report::junit("readyproof verify", cases))
            }
            Work::Run(planned) => {
                let run = planned.perform(context).await?;
                let junit = readyproof_report::junit("readyproof run (worker-reported)", run.junit_cases());
                (JobOutcome::Ran(run), junit)
            }
        };
        write_private(&self.files.junit, junit.as_bytes())?;
        Ok(JobResult { outcome, files: self.files.clone() })
    }

    /// With nothing to run, there may be no approval to import the host under.
    fn needs_host(&self) -> bool {
        match &self.work {
            Work::Verify(_) => true,
            Work::Run(planned) => planned.has_ready_scenarios(),
        }
    }

    fn worker(&self, access: &Access) -> Result<Option<Worker>> {
        let Some(settings) = self.project.file.worker.clone() else { return Ok(None) };
        Ok(Some(Worker::OfProject(Arc::new(PreparedWorker {
            settings,
            access: access.clone().protecting(gate::kept_from_worker(&self.project)?),
            redactor: self.project.redactor().clone(),
            log: self.log.clone(),
        }))))
    }

    fn error_logger(&self) -> OnError {
        let log = self.log.clone();
        Arc::new(move |BuiltInError { method, test_id, code, message }| {
            let label = format!("{method} {test_id}");
            match code {
                Some(code) => log.write(&label, &format!("{code}: {message}")),
                None => log.write(&label, &message),
            }
            async {}.boxed()
        })
    }
}
