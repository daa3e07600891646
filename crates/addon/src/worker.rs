//! One attempt of a command worker, for callers that have no project file.

use std::path::Path;

use napi::{Error, Result};
use napi_derive::napi;
use readyproof_exec::{Environment, PrivateLog};
use readyproof_json::parse;
use readyproof_worker::CommandWorker;
use tokio_util::sync::CancellationToken;

use crate::{thrown, to_json};

#[napi]
pub struct WorkerAttempt {
    worker: CommandWorker,
    stop: CancellationToken,
}

#[napi]
impl WorkerAttempt {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String) -> Result<Self> {
        Ok(Self { worker: parse("options", &options).map_err(thrown)?, stop: CancellationToken::new() })
    }

    /// Resolves with the JSON of an outcome.
    #[napi(catch_unwind)]
    pub async fn execute(&self, packet: String, log: Option<String>) -> Result<String> {
        let packet = parse("packet", &packet).map_err(thrown)?;
        let log = log.map_or(Ok(PrivateLog::default()), |path| PrivateLog::open(path.as_ref())).map_err(Error::from)?;
        let environment = Environment::of_process();
        let access = self.worker.access(&environment, Path::new(""));
        let redactor = environment.redactor(self.worker.variables(), &[]);
        Ok(to_json(&self.worker.execute(&packet, &access, &redactor, &log, &self.stop).await))
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.stop.cancel();
    }
}
