//! One execution or verification, and the means to stop it.

use std::sync::Arc;

use napi::{
    Result,
    bindgen_prelude::{Buffer, FnArgs},
    threadsafe_function::ThreadsafeFunctionCallMode,
};
use napi_derive::napi;
use readyproof_project::Imported;
use readyproof_readiness::VerifyInput;
use readyproof_runner::{Cancellation, Interruption};

use crate::{
    answer,
    host::{Callback, JsHost},
    project::Job,
};

#[napi]
pub struct Run {
    host: JsHost,
    cancellation: Arc<Cancellation>,
}

#[napi]
impl Run {
    /// `start` gets the JSON of a `Call`, and must not throw.
    #[napi(
        constructor,
        catch_unwind,
        ts_args_type = "start: (id: number, call: string) => void, abort: (id: number) => void"
    )]
    pub fn new(start: Callback<FnArgs<(u32, String)>, ()>, abort: Callback<u32, ()>) -> Self {
        Self { host: JsHost::new(start, abort), cancellation: Arc::default() }
    }

    /// All that crosses from a host callback: the JSON of a `Reply`, and captured evidence.
    #[napi(catch_unwind)]
    pub fn answer(&self, id: u32, reply: String, evidence: Option<Buffer>) {
        self.host.answer(id, &reply, evidence);
    }

    /// Resolves with the JSON of a `RunReport`.
    #[napi(catch_unwind)]
    pub async fn execute(&self, catalog: String, host: String, options: String) -> Result<String> {
        answer(readyproof_runner::execute_catalog(&catalog, &host, &options, &self.host, &self.cancellation).await)
    }

    /// Resolves with the JSON of a review and its observations.
    #[napi(catch_unwind)]
    pub async fn verify(&self, request: String, host: String, approval: String, options: String) -> Result<String> {
        let input = VerifyInput { request: &request, host: &host, approval: &approval, options: &options };
        answer(readyproof_readiness::verify(input, &self.host, &self.cancellation).await)
    }

    /// Resolves with the JSON of the job's result.
    #[napi(catch_unwind, ts_args_type = "job: Job, host: string, progress: (line: string) => void")]
    pub async fn perform(&self, job: &Job, host: String, progress: Callback<String, ()>) -> Result<String> {
        let progress = Arc::new(move |line| _ = progress.call(line, ThreadsafeFunctionCallMode::NonBlocking));
        let imported =
            Imported { host: &self.host, host_json: &host, cancellation: Arc::clone(&self.cancellation), progress };
        answer(job.get()?.perform(&imported).await)
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancellation.interrupt(Interruption::Cancelled);
    }

    /// Stops the run, because a callback threw outside its own promise.
    #[napi(catch_unwind)]
    pub fn report_stray_error(&self) {
        self.cancellation.interrupt(Interruption::StrayError);
    }
}
