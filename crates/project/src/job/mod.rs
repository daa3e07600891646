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
mod recordings;
mod run;
mod selection;
mod sweep;
mod verify;

use std::{fmt, fs, num::NonZeroUsize, path::PathBuf, sync::Arc, time::Duration};

use futures::FutureExt;
use readyproof_browser::ChromiumRuntime;
use readyproof_exec::{Access, PrivateLog};
use readyproof_files::StateFolder;
use readyproof_http::Network;
use readyproof_needs::{Functions, Setting, count_owed};
use readyproof_redact::is_secret_name;
use readyproof_replay::Mode;
use readyproof_runner::Workers;
use readyproof_worker::{
    BuiltInError, BuiltInHost, BuiltIns, OnError, OwnAgent, Performer, PreparedWorker, ProbeTools, Worker,
    WorkerCommand,
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::{
    context::Imported,
    import::HostPlan,
    progress::{Print, ProgressSink},
    run::ProjectRun,
    selection::Selection,
    sweep::ProjectSweep,
};
use self::{context::JobContext, run::PlannedRun, sweep::PlannedSweep, verify::PlannedVerification};
pub(crate) use self::{
    junit::{problem_case, run_case},
    recordings::recordings_of,
    selection::Shard,
};
use crate::{
    agent,
    error::{Error, Result},
    project::Project,
    report::ShardFile,
    state::{remove, write_private},
    status::ProjectStatus,
};

const BROWSER_CLOSE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum Command {
    Verify,
    Run,
    Sweep,
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Verify => "verify",
            Self::Run => "run",
            Self::Sweep => "sweep",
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
    /// Only for `verify`: of the selected scenarios, those that are not ready.
    #[serde(default)]
    changed: bool,
    /// Only for `sweep`: strikes what cannot be removed from the record.
    #[serde(default)]
    forget: bool,
    /// Only for `run`: no worker is started.
    #[serde(default)]
    replay_only: bool,
    /// Only for `run`: the worker performs each scenario anew.
    #[serde(default)]
    record: bool,
    /// The user's own agent is the worker, and gets the result as text.
    #[serde(default)]
    for_agent: bool,
}

/// Exists only under a current approval.
pub struct Job {
    project: Arc<Project>,
    network: Network,
    chromium: Option<Arc<ChromiumRuntime>>,
    workers: Workers,
    files: JobFiles,
    shard_file: Option<ShardFile>,
    log: PrivateLog,
    work: Work,
    is_for_agent: bool,
}

enum Work {
    Verify(PlannedVerification),
    Run(PlannedRun),
    Sweep(PlannedSweep),
}

#[derive(Clone, Serialize, TS)]
pub struct JobFiles {
    /// The private log.
    log: PathBuf,
    junit: PathBuf,
    /// What a shard of a run leaves for `readyproof merge`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    shard: Option<PathBuf>,
    /// How many things that needs made may have been left behind, by this run or by earlier ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    owed: Option<NonZeroUsize>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum JobResult {
    Tested(Tested),
    Swept(ProjectSweep),
    ForAgent(String),
}

#[derive(Serialize)]
pub struct Tested {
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
        let JobOptions { batch, workers, junit, select, headed, changed, forget, replay_only, record, for_agent } =
            options;
        let junit = junit.unwrap_or_else(|| project.state.path(format!("{command}{}.xml", select.shard_suffix())));
        // Whatever happens from here on, a CI service must not pick up the last one.
        remove(&junit, |path| fs::remove_file(path))?;
        let shard_file = match command {
            Command::Run => ShardFile::prepare(&project, batch.as_deref(), &select)?,
            _ => None,
        };
        let network = project.job_network()?;
        let chromium = project.new_chromium(&network, headed)?;
        let mode = match (replay_only, record) {
            (true, true) => return Err(Error::usage("`--record` needs the worker, which `--replay-only` rules out")),
            (true, false) => Mode::ReplayOnly,
            (false, true) => Mode::Record,
            (false, false) => Mode::Usual,
        };
        let work = match command {
            Command::Verify => Work::Verify(PlannedVerification::new(&project, batch, &select, changed)?),
            Command::Sweep => Work::Sweep(PlannedSweep::new(&project, forget)?),
            Command::Run if changed => return Err(Error::usage("`changed` is an option of `verify`")),
            Command::Run => Work::Run(PlannedRun::new(&project, batch.as_deref(), &select, mode, for_agent)?),
        };
        import::claim(&project)?;
        let log_path = project.state.private_log(&command.to_string());
        let log_path = log_path.map_err(Error::writing(&project.state.path("logs")))?;
        let log = PrivateLog::open(&log_path).map_err(Error::writing(&log_path))?;
        Ok(Self {
            project,
            network,
            chromium,
            workers,
            files: JobFiles {
                log: log_path,
                junit,
                shard: shard_file.as_ref().map(|file| file.path.clone()),
                owed: None,
            },
            shard_file,
            log,
            work,
            is_for_agent: for_agent,
        })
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
        let worker = self.worker(&access, &imported.own_agent)?;
        let needs = self.setting_for_needs(Arc::clone(&imported.functions))?;
        let built_ins = BuiltIns { chromium: self.chromium.clone(), worker: worker.clone().map(Worker::OfProject) };
        let host = BuiltInHost::new(built_ins, imported.host, self.error_logger());
        let probe_tools = ProbeTools { access, network: self.network.clone(), log: self.log.clone() };
        let context = JobContext { project, imported, host: &host, probe_tools, workers: self.workers, needs, worker };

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
            Work::Sweep(planned) => {
                return Ok(JobResult::Swept(planned.perform(context, self.files.log.clone()).await));
            }
            Work::Verify(planned) => {
                let (status, cases) = planned.perform(context).await?;
                (JobOutcome::Verified(status), readyproof_report::junit("readyproof verify", cases))
            }
            Work::Run(planned) => {
                let run = planned.perform(context).await?;
                if let Some(file) = &self.shard_file {
                    file.write(&self.project, &run)?;
                }
                let junit = readyproof_report::junit(run.junit_title(), run.junit_cases());
                (JobOutcome::Ran(run), junit)
            }
        };
        write_private(&self.files.junit, junit.as_bytes())?;
        let files = JobFiles { owed: NonZeroUsize::new(count_owed(&self.project.state)), ..self.files.clone() };
        Ok(match &outcome {
            JobOutcome::Verified(status) if self.is_for_agent => {
                JobResult::ForAgent(agent::verified(&self.project, status))
            }
            JobOutcome::Ran(run) if self.is_for_agent => JobResult::ForAgent(agent::outcome(&self.project, run)),
            _ => JobResult::Tested(Tested { outcome, files }),
        })
    }

    /// With nothing to run, there may be no approval to import the host under.
    fn needs_host(&self) -> bool {
        match &self.work {
            Work::Verify(planned) => planned.has_scenarios(),
            Work::Run(planned) => planned.has_ready_scenarios(),
            Work::Sweep(planned) => planned.has_approved_needs(),
        }
    }

    fn worker(&self, access: &Access, own_agent: &OwnAgent) -> Result<Option<Arc<PreparedWorker>>> {
        let performer = match self.project.file.worker.clone() {
            _ if self.is_for_agent => Performer::OwnAgent(own_agent.clone()),
            Some(settings) => {
                let access = access.clone().protecting(gate::kept_from_worker(&self.project)?);
                Performer::Command(WorkerCommand { settings, access }.into())
            }
            None => return Ok(None),
        };
        let redactor = self.project.redactor().clone();
        Ok(Some(Arc::new(PreparedWorker { performer, redactor, log: self.log.clone() })))
    }

    fn setting_for_needs(&self, functions: Arc<dyn Functions>) -> Result<Option<Arc<Setting>>> {
        let project = &self.project;
        let public = project.bound_variables.keys().filter(|name| !is_secret_name(name)).cloned().collect();
        let Some(base_url) = project.base_url.clone() else { return Ok(None) };
        Ok(Some(Arc::new(Setting {
            needs: Arc::clone(&project.needs.declared),
            base_url,
            is_verification: matches!(self.work, Work::Verify(_)),
            kept_from_worker: gate::kept_from_worker(project)?,
            environment: project.environment.clone(),
            public,
            redactor: project.redactor().clone(),
            network: self.network.clone(),
            chromium: self.chromium.clone(),
            functions,
            root: project.root.clone(),
            state: StateFolder::new(&project.root),
            log: self.log.clone(),
        })))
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
