//! The evidence chain. Operations and their answers are JSON text.

pub mod operations;

use std::{path::Path, sync::Arc};

use napi::{Result, threadsafe_function::ThreadsafeFunctionCallMode};
use napi_derive::napi;
use parking_lot::Mutex;
use readyproof_evidence_ledger::{Error, Ledger, RemoteLedger, Waiting};
use readyproof_evidence_model::parse_signable;
use readyproof_exec::Environment;
use readyproof_project::GateServer;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use self::operations::{EvidenceAnswer, GateOptions, OfflineOperation, Operation, ReviewOperation};
use crate::{answer, hooks::ended, host::Callback, process::EnvironmentInput, thrown};

/// How many repeats of an evaluation must pass.
#[napi]
pub const REQUIRED_REPEATS: u32 = readyproof_evidence_model::REQUIRED_REPEATS;

/// Takes the JSON of an `OfflineOperation`.
#[napi(catch_unwind)]
pub fn evidence_offline(operation: String) -> Result<EvidenceAnswer> {
    parse_options::<OfflineOperation>(&operation)?.perform().map_err(thrown)
}

/// Whatever a caller gives the chain may end up signed, so it is all read strictly.
fn parse_options<T: DeserializeOwned>(json: &str) -> Result<T> {
    parse_signable("options", json).map_err(thrown)
}

/// The token ends every wait.
fn waiting(on_wait: Callback<String, ()>) -> (Waiting, CancellationToken) {
    let interruption = CancellationToken::new();
    let interrupted = interruption.clone();
    let waiting = Waiting::new(
        move |line| _ = on_wait.call(line, ThreadsafeFunctionCallMode::NonBlocking),
        move || interrupted.is_cancelled(),
    );
    (waiting, interruption)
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
        let (waiting, interruption) = waiting(on_wait);
        let config_file = config_file.as_deref().map(Path::new);
        let ledger = environment.with_sources(|sources| Ledger::open(config_file, sources, waiting));
        Ok(Self { ledger: Arc::new(ledger.map_err(thrown)?), interruption })
    }

    /// Ends every wait for a lock, now and later.
    #[napi(catch_unwind)]
    pub fn interrupt(&self) {
        self.interruption.cancel();
    }

    /// Takes the JSON of an `Operation`.
    #[napi(catch_unwind)]
    pub async fn perform(&self, operation: String) -> Result<EvidenceAnswer> {
        parse_options::<Operation>(&operation)?.perform(&self.ledger).await.map_err(thrown)
    }

    /// Takes the JSON of a `ReviewOperation`.
    #[napi(catch_unwind)]
    pub async fn review(&self, operation: String) -> Result<EvidenceAnswer> {
        parse_options::<ReviewOperation>(&operation)?.perform(&self.ledger.reader()).map_err(thrown)
    }

    /// Takes the JSON of what an action's effect returned, if it has any, and resolves with that of an
    /// `ActionOutcome`. It is no `Operation`, since a result that cannot be read must not refuse the call.
    #[napi(catch_unwind)]
    pub async fn complete(&self, idempotency_key: String, result: Option<String>) -> Result<String> {
        let result = match result {
            Some(json) => parse_signable("options", &json).map_err(Error::from),
            None => Ok(Value::Null),
        };
        answer(self.ledger.complete(&idempotency_key, result))
    }

    /// Takes the JSON of `GateOptions`.
    #[napi(catch_unwind)]
    pub async fn serve_gate(&self, options: String) -> Result<Gate> {
        let GateOptions { task, token, port } = parse_options(&options)?;
        let (server, serving) = GateServer::start(Arc::clone(&self.ledger), task, token, port).map_err(thrown)?;
        Ok(Gate { server, serving: Mutex::new(Some(serving)) })
    }
}

/// A shared ledger, for a reviewer who has only its URL.
#[napi]
pub struct EvidenceStore {
    ledger: RemoteLedger,
    interruption: CancellationToken,
}

#[napi]
impl EvidenceStore {
    #[napi(constructor, catch_unwind, ts_args_type = "url: string, onWait: (line: string) => void")]
    pub fn new(url: String, on_wait: Callback<String, ()>) -> Result<Self> {
        let (waiting, interruption) = waiting(on_wait);
        let ledger = RemoteLedger::open(&url, &Environment::of_process(), &waiting).map_err(thrown)?;
        Ok(Self { ledger, interruption })
    }

    /// Ends every wait for the server, now and later.
    #[napi(catch_unwind)]
    pub fn interrupt(&self) {
        self.interruption.cancel();
    }

    /// Takes the JSON of a `ReviewOperation`.
    #[napi(catch_unwind)]
    pub async fn review(&self, operation: String) -> Result<EvidenceAnswer> {
        parse_options::<ReviewOperation>(&operation)?.perform(&self.ledger.reader()).map_err(thrown)
    }
}

#[napi]
pub struct Gate {
    server: GateServer,
    serving: Mutex<Option<JoinHandle<()>>>,
}

#[napi]
impl Gate {
    #[napi(getter, catch_unwind)]
    pub fn url(&self) -> String {
        self.server.url.clone()
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.server.stop();
    }

    #[napi(catch_unwind)]
    pub async fn ended(&self) -> Result<()> {
        ended(&self.serving).await
    }
}
