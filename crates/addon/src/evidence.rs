//! The evidence chain. Operations and their results are JSON text.

use std::{path::Path, sync::Arc};

use napi::Result;
use napi_derive::napi;
use parking_lot::Mutex;
use readyproof_ledger::{GateServer, Ledger};
use tokio::task::JoinHandle;

use crate::{answer, hooks::ended, thrown};

/// For the operations that need no project.
#[napi(catch_unwind)]
pub fn evidence_offline(operation: String) -> Result<String> {
    answer(readyproof_ledger::perform_offline(&operation))
}

#[napi]
pub struct Evidence(Arc<Ledger>);

#[napi]
impl Evidence {
    #[napi(constructor, catch_unwind)]
    pub fn new(config_file: Option<String>) -> Result<Self> {
        Ledger::open(config_file.as_deref().map(Path::new)).map(|ledger| Self(Arc::new(ledger))).map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub async fn perform(&self, operation: String) -> Result<String> {
        answer(self.0.perform(&operation).await)
    }

    #[napi(catch_unwind)]
    pub async fn serve_gate(&self, settings: String) -> Result<Gate> {
        GateServer::start(Arc::clone(&self.0), &settings)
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
