//! The evidence chain. Operations and their results are JSON text.

use std::{path::Path, sync::Arc};

use napi::{Result, threadsafe_function::ThreadsafeFunctionCallMode};
use napi_derive::napi;
use parking_lot::Mutex;
use readyproof_evidence_ledger::{Ledger, Waiting};
use readyproof_project::GateServer;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::{answer, hooks::ended, host::Callback, process::EnvironmentInput, thrown};

/// For the operations that need no project.
#[napi(catch_unwind)]
pub fn evidence_offline(operation: String) -> Result<String> {
    answer(readyproof_evidence_ledger::perform_offline(&operation))
}

#[napi]
pub struct Evidence {
    ledger: Arc<Ledger>,
    interruption: CancellationToken,
}

#[napi]
impl Evidence {
    #[napi(
        constructor,
        catch_unwind,
        ts_args_type = "configFile: string | undefined, environment: EnvironmentInput, onWait: (line: string) => void"
    )]
    pub fn new(
        config_file: Option<String>,
        environment: EnvironmentInput,
        on_wait: Callback<String, ()>,
    ) -> Result<Self> {
        let interruption = CancellationToken::new();
        let interrupted = interruption.clone();
        let waiting = Waiting::new(
            move |line| _ = on_wait.call(line, ThreadsafeFunctionCallMode::NonBlocking),
            move || interrupted.is_cancelled(),
        );
        let config_file = config_file.as_deref().map(Path::new);
        let ledger = environment.with_sources(|sources| Ledger::open(config_file, sources, waiting));
        Ok(Self { ledger: Arc::new(ledger.map_err(thrown)?), interruption })
    }

    /// Ends every wait for a lock, now and later.
    #[napi(catch_unwind)]
    pub fn interrupt(&self) {
        self.interruption.cancel();
    }

    #[napi(catch_unwind)]
    pub async fn perform(&self, operation: String) -> Result<String> {
        answer(self.ledger.perform(&operation).await)
    }

    #[napi(catch_unwind)]
    pub async fn serve_gate(&self, settings: String) -> Result<Gate> {
        GateServer::start(Arc::clone(&self.ledger), &settings)
            .map(|(server, task)| Gate(server, Mutex::new(Some(task))))
            .map_err(thrown)
    }
}

#[napi]
pub struct Gate(GateServer, Mutex<Option<JoinHandle<()>>>);

#[napi]
impl Gate {
    #[napi(getter, catch_unwind)]
    pub fn url(&self) -> String {
        self.0.url.clone()
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.0.stop();
    }

    #[napi(catch_unwind)]
    pub async fn ended(&self) -> Result<()> {
        ended(&self.1).await
    }
}
