//! A verification or a run, between the check of its approval and the import of the host.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::PathBuf,
    sync::Arc,
};

use parking_lot::Mutex;
use readyproof_evidence_ledger::Waiting;
use readyproof_exec::PrivateLog;
use readyproof_json::{Digest, parse};
use readyproof_runner::{Cancellation, Host, Support, Workers};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Project,
    error::{Error, Result},
    host_source::HostSource,
    run::Chosen,
    scratchpad::Approval,
    selection::Selection,
    state::remove,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct JobOptions {
    pub batch: Option<String>,
    #[serde(default)]
    pub workers: Workers,
    pub junit: Option<PathBuf>,
    #[serde(default)]
    pub select: Selection,
}

/// Exists only under a current approval.
pub struct Job {
    pub(crate) project: Arc<Project>,
    pub(crate) workers: Workers,
    pub(crate) junit: PathBuf,
    pub(crate) log: PrivateLog,
    pub(crate) log_path: PathBuf,
    work: Work,
}

pub(crate) enum Work {
    /// By batch name. The locks keep another verification of those batches out.
    Verify {
        approvals: Vec<(String, Approval)>,
        _locks: Vec<File>,
    },
    Run(Vec<Chosen>),
}

/// The imported host, and the means to stop and follow the job.
pub struct Imported<'a> {
    pub host: &'a dyn Host,
    /// What the imported runtime declares, and which methods it has.
    pub host_json: &'a str,
    pub cancellation: Arc<Cancellation>,
    pub progress: Arc<dyn Fn(String) + Send + Sync>,
}

impl Imported<'_> {
    /// A wait for the ledger shows as progress, and ends with the job.
    pub(crate) fn waiting(&self) -> Waiting {
        let (progress, cancellation) = (Arc::clone(&self.progress), Arc::clone(&self.cancellation));
        Waiting::new(move |line| progress(line), move || cancellation.interruption().is_some())
    }
}

impl Project {
    /// A host that loads env files itself would find `.env`'s values in the way of its own file's, and
    /// go on with the wrong ones. It gets them once it has loaded. Each name says whether the host
    /// must then agree with `.env`, because a probe or a worker gets the variable too.
    fn deferred_variables(&self) -> BTreeMap<&str, bool> {
        if !self.source.loads_env_files {
            return BTreeMap::new();
        }
        let (handed_out, hands_out_everything) = (self.file.variables_handed_out(), self.file.hands_out_everything());
        (self.environment.names_by_default())
            .filter(|name| !self.bound_variables.contains_key(*name))
            .map(|name| (name.as_str(), hands_out_everything || handed_out.contains(name)))
            .collect()
    }

    /// Node never loads a module twice, so a script that edits its host and verifies again would
    /// observe the old code under the new code's approval.
    fn claim_import(&self) -> Result<()> {
        static IMPORTED: Mutex<BTreeMap<PathBuf, Digest>> = Mutex::new(BTreeMap::new());
        let mut imported = IMPORTED.lock();
        for (name, digest) in &self.source.files {
            // The host's top level may have read the variables, too.
            let state = Digest::of_json("readyproof/import/v1", &(digest, &self.bound_variables));
            if *imported.entry(self.root.join(name)).or_insert(state) != state {
                let problem = format_args!(
                    "this process imported {name} before it or `identityEnv` changed; start a new process"
                );
                return Err(Error::new("STALE_REVIEW", problem));
            }
        }
        Ok(())
    }
}

impl Job {
    /// `command` is `verify` or `run`.
    pub fn prepare(project: Arc<Project>, command: &str, options_json: &str) -> Result<Self> {
        let options: JobOptions = parse("options", options_json)?;
        let default_junit = || project.state.path(format!("{command}{}.xml", options.select.shard_suffix()));
        let junit = options.junit.clone().unwrap_or_else(default_junit);
        // Whatever happens from here on, a CI service must not pick up the last one.
        remove(&junit, |path| fs::remove_file(path))?;
        let work = if command == "verify" { project.begin_verify(&options)? } else { project.begin_run(&options)? };
        project.claim_import()?;
        let log_path = project.state.private_log(command).map_err(Error::writing(&project.state.path("logs")))?;
        let log = PrivateLog::open(&log_path).map_err(Error::writing(&log_path))?;
        Ok(Self { project, workers: options.workers, junit, log, log_path, work })
    }

    /// What the caller is to import, in which environment, and how to make its runtime.
    pub fn host_plan(&self) -> Value {
        let project = &self.project;
        // With nothing to run, there may be no approval to import it under.
        let is_needed = !matches!(&self.work, Work::Run(chosen) if !chosen.iter().any(Chosen::is_ready));
        json!({
            "path": is_needed.then(|| project.root.join(&project.file.host.value)),
            "runtime": project.runtime,
            "functions": project.source.functions,
            "browser": project.browser,
            "log": self.log_path,
            "timeoutMs": project.file.host_timeout_ms(),
            "variables": project.environment.variables(),
            "boundNames": project.bound_variables.keys().collect::<Vec<_>>(),
            "deferred": project.deferred_variables(),
        })
    }

    pub fn log(&self, label: &str, text: &str) {
        self.log.write(label, text);
    }

    pub async fn perform(&self, imported: &Imported<'_>) -> Result<Value> {
        let methods = self.confirm_import(imported.host_json)?;
        let mut result = match &self.work {
            Work::Verify { approvals, .. } => self.verify(approvals, &methods, imported).await?,
            Work::Run(chosen) => self.run(chosen, &methods, imported).await?,
        };
        result["log"] = json!(self.log_path);
        result["junit"] = json!(self.junit);
        Ok(result)
    }

    /// Checks that what was imported is what was approved, and gives the runtime's methods.
    fn confirm_import(&self, host_json: &str) -> Result<Vec<String>> {
        let project = &self.project;
        if HostSource::read(&project.root, &project.root.join(&project.file.host.value))? != project.source {
            return Err(Error::new(
                "STALE_REVIEW",
                "the host's files changed while they were being loaded; inspect again",
            ));
        }
        let imported: Support = parse("host", host_json)?;
        let declared = json!(imported.runtime);
        if declared != project.runtime {
            let problem = format_args!("the host's runtime is not the one in the project file; it declares {declared}");
            return Err(Error::at(
                &project.path,
                project.file.runtime.as_ref().map_or(1, crate::file::line_of),
                problem,
            ));
        }
        let mut methods: Vec<_> = imported.runtime.methods.iter().map(ToString::to_string).collect();
        methods.extend(project.file.worker.as_ref().map(|_| "execute".into()));
        Ok(methods)
    }
}
