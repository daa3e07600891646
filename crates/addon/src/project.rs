//! A project folder and its jobs. Results are JSON text.

use std::{path::Path, sync::Arc};

use napi::{Error, Result};
use napi_derive::napi;
use parking_lot::Mutex;

use crate::{answer, process::EnvironmentInput, thrown};

#[napi]
pub struct Project(Arc<readyproof_project::Project>);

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
    pub fn preview(&self, batch: String) -> Result<String> {
        answer(self.0.preview(&batch))
    }

    #[napi(catch_unwind)]
    pub fn approve(&self, approval: String, batch: Option<String>) -> Result<String> {
        answer(self.0.approve(&approval, batch.as_deref()))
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
    pub fn requirements(&self) -> String {
        self.0.requirements().to_string()
    }

    #[napi(catch_unwind, ts_args_type = "command: 'verify' | 'run', options: string")]
    pub fn prepare(&self, command: String, options: String) -> Result<Job> {
        let job = readyproof_project::Job::prepare(Arc::clone(&self.0), &command, &options).map_err(thrown)?;
        Ok(Job(Mutex::new(Some(Arc::new(job)))))
    }
}

#[napi]
pub struct Job(Mutex<Option<Arc<readyproof_project::Job>>>);

#[napi]
impl Job {
    #[napi(catch_unwind)]
    pub fn host_plan(&self) -> Result<String> {
        Ok(self.get()?.host_plan().to_string())
    }

    /// Writes to the private log.
    #[napi(catch_unwind)]
    pub fn log(&self, label: String, text: String) {
        self.get().iter().for_each(|job| job.log(&label, &text));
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
