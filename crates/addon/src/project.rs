//! A project folder and its jobs. Results are JSON text.

use std::{path::Path, sync::Arc};

use napi::{Error, Result};
use napi_derive::napi;
use parking_lot::Mutex;
use readyproof_json::parse;
use readyproof_project::Command;

use crate::{answer, process::EnvironmentInput, thrown, to_json};

/// Resolves with the text of each file of a new project, by its path.
#[napi(catch_unwind)]
pub async fn draft_project(url: String) -> Result<String> {
    answer(readyproof_project::draft_project(&url).await)
}

#[napi]
pub struct Project(pub(crate) Arc<readyproof_project::Project>);

#[napi]
impl Project {
    #[napi(constructor, catch_unwind)]
    pub fn new(directory: String, environment: EnvironmentInput) -> Result<Self> {
        let project =
            environment.with_sources(|sources| readyproof_project::Project::open(Path::new(&directory), sources));
        Ok(Self(Arc::new(project.map_err(thrown)?)))
    }

    #[napi(catch_unwind)]
    pub fn redact(&self, text: String) -> String {
        self.0.redact(&text)
    }

    #[napi(catch_unwind)]
    pub fn inspect(&self, batch: Option<String>) -> Result<String> {
        answer(self.0.inspect(batch.as_deref()))
    }

    #[napi(catch_unwind)]
    pub fn preview(&self, batch: String, base_url_pattern: Option<String>) -> Result<String> {
        answer(self.0.preview(&batch, base_url_pattern.as_deref()))
    }

    /// Gives the status of each approval's batch.
    #[napi(catch_unwind)]
    pub fn approve(
        &self,
        approvals: Vec<String>,
        batch: Option<String>,
        base_url_pattern: Option<String>,
    ) -> Result<String> {
        let approvals: std::result::Result<_, _> = approvals.iter().map(|json| parse("approval", json)).collect();
        answer(self.0.approve(approvals.map_err(thrown)?, batch.as_deref(), base_url_pattern.as_deref()))
    }

    #[napi(catch_unwind)]
    pub fn scratchpad(&self) -> Result<String> {
        answer(self.0.scratchpad())
    }

    #[napi(catch_unwind)]
    pub fn report(&self, batch: Option<String>, output: Option<String>, trust_root: Option<String>) -> Result<String> {
        answer(self.0.report(batch.as_deref(), output.as_deref().map(Path::new), trust_root.as_deref().map(Path::new)))
    }

    #[napi(catch_unwind)]
    pub fn trace(&self, id: String, output: Option<String>) -> Result<String> {
        answer(self.0.trace(&id, output.as_deref().map(Path::new)))
    }

    #[napi(catch_unwind)]
    pub async fn requirements(&self) -> String {
        to_json(&self.0.requirements().await)
    }

    #[napi(catch_unwind)]
    pub fn note_on_edits(&self, test_id: String, now: Option<&Project>) -> Option<String> {
        self.0.note_on_edits(&test_id, now.map(|now| &*now.0))
    }

    #[napi(catch_unwind)]
    pub fn prepare_verify(&self, options: String) -> Result<Job> {
        self.prepare(Command::Verify, &options)
    }

    #[napi(catch_unwind)]
    pub fn prepare_run(&self, options: String) -> Result<Job> {
        self.prepare(Command::Run, &options)
    }

    #[napi(catch_unwind)]
    pub fn prepare_sweep(&self, options: String) -> Result<Job> {
        self.prepare(Command::Sweep, &options)
    }

    fn prepare(&self, command: Command, options: &str) -> Result<Job> {
        let options = parse("options", options).map_err(thrown)?;
        let job = readyproof_project::Job::prepare(Arc::clone(&self.0), command, options).map_err(thrown)?;
        Ok(Job(Mutex::new(Some(Arc::new(job)))))
    }
}

/// Gives the JSON of a `MergedRun`.
#[napi(catch_unwind)]
pub fn merge_shards(directory: String, options: String) -> Result<String> {
    answer(readyproof_project::merge_shards(Path::new(&directory), parse("options", &options).map_err(thrown)?))
}

#[napi]
pub struct Job(Mutex<Option<Arc<readyproof_project::Job>>>);

#[napi]
impl Job {
    #[napi(catch_unwind)]
    pub fn host_plan(&self) -> Result<String> {
        Ok(to_json(&self.get()?.host_plan()))
    }

    /// Writes to the private log.
    #[napi(catch_unwind)]
    pub fn log(&self, label: String, text: String) {
        if let Ok(job) = self.get() {
            job.log(&label, &text);
        }
    }

    /// Gives up its locks without waiting for garbage collection.
    #[napi(catch_unwind)]
    pub fn release(&self) {
        self.0.lock().take();
    }

    pub(crate) fn get(&self) -> Result<Arc<readyproof_project::Job>> {
        self.0.lock().clone().ok_or_else(|| Error::from_reason("the job has been released"))
    }
}
