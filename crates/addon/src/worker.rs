//! A command worker, for callers that have no project file.

use std::{path::PathBuf, sync::Arc};

use napi::Result;
use napi_derive::napi;
use readyproof_json::parse;
use readyproof_worker::StandaloneWorker;
use tokio_util::sync::CancellationToken;

use crate::{thrown, to_json};

#[napi]
pub struct CommandWorker(pub(crate) Arc<StandaloneWorker>);

#[napi]
impl CommandWorker {
    #[napi(constructor, catch_unwind)]
    pub fn new(settings: String, log: Option<String>) -> Result<Self> {
        let settings = parse("options", &settings).map_err(thrown)?;
        Ok(Self(Arc::new(StandaloneWorker { settings, log_path: log.map(PathBuf::from) })))
    }

    /// For a caller who performs an attempt outside a run, or wraps the worker in code of their own.
    #[napi(catch_unwind)]
    pub fn new_attempt(&self) -> WorkerAttempt {
        WorkerAttempt { worker: Arc::clone(&self.0), stop: CancellationToken::new() }
    }
}

#[napi]
pub struct WorkerAttempt {
    worker: Arc<StandaloneWorker>,
    stop: CancellationToken,
}

#[napi]
impl WorkerAttempt {
    /// Resolves with the JSON of an outcome.
    #[napi(catch_unwind)]
    pub async fn execute(&self, packet: String) -> Result<String> {
        let packet = parse("packet", &packet).map_err(thrown)?;
        Ok(to_json(&self.worker.execute(&packet, &self.stop).await?))
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.stop.cancel();
    }
}
