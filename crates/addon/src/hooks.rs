//! The Agent Hooks Protocol: servers, the client, the verifier and the conformance run.

use std::path::Path;

use napi::{Error, Result, bindgen_prelude::Buffer, threadsafe_function::ThreadsafeFunctionCallMode};
use napi_derive::napi;
use parking_lot::Mutex;
use readyproof_protocol_net::{Server, UploadServer};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::{host::Callback, thrown, to_json};

fn failed(message: String) -> Error {
    thrown(json!({ "code": "HOOKS_FAILED", "message": message }))
}

/// While its promise is pending, Node stays alive. It can be awaited once.
pub(crate) async fn ended<T>(task: &Mutex<Option<JoinHandle<T>>>) -> Result<T> {
    let task = task.lock().take().ok_or_else(|| Error::from_reason("it is already being awaited"))?;
    task.await.map_err(|error| Error::from_reason(error.to_string()))
}

#[napi]
pub struct HookServer(Server, Mutex<Option<JoinHandle<readyproof_protocol_net::Result<()>>>>);

#[napi]
impl HookServer {
    #[napi(factory, catch_unwind)]
    pub async fn start(config: String) -> Result<Self> {
        Server::start(&config).map(|(server, task)| Self(server, Mutex::new(Some(task)))).map_err(failed)
    }

    #[napi(catch_unwind)]
    pub fn readiness(&self) -> String {
        to_json(&self.0.readiness)
    }

    #[napi(catch_unwind)]
    pub fn receipts(&self) -> String {
        self.0.receipts()
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.0.stop();
    }

    #[napi(catch_unwind)]
    pub async fn ended(&self) -> Result<()> {
        ended(&self.1).await?.map_err(failed)
    }
}

#[napi]
pub struct UploadReceiver(UploadServer, Mutex<Option<JoinHandle<()>>>);

#[napi]
impl UploadReceiver {
    #[napi(factory, catch_unwind)]
    pub async fn start(config: String) -> Result<Self> {
        UploadServer::start(&config).map(|(server, task)| Self(server, Mutex::new(Some(task)))).map_err(failed)
    }

    #[napi(getter, catch_unwind)]
    pub fn endpoint(&self) -> String {
        self.0.endpoint.clone()
    }

    #[napi(catch_unwind)]
    pub fn read(&self, reference: String, scope: String) -> Option<Buffer> {
        self.0.read(&reference, &scope).map(Buffer::from)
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

/// Gives the file's JSON. Its errors never quote it, since a configuration holds credentials.
#[napi(catch_unwind)]
pub fn read_json_file(path: String) -> Result<String> {
    readyproof_protocol_net::read_json_file::<Value>(Path::new(&path)).map(|config| config.to_string()).map_err(failed)
}

#[napi(catch_unwind)]
pub async fn run_hook_client(config: String) -> Result<String> {
    readyproof_protocol_net::run_client(&config).await.map(|report| report.to_string()).map_err(failed)
}

/// Gives the JSON of the violations.
#[napi(catch_unwind)]
pub fn verify_hook_report(evidence: String) -> Result<String> {
    Ok(to_json(&readyproof_protocol_verify::verify(&readyproof_json::parse("evidence", &evidence).map_err(thrown)?)))
}

#[napi(catch_unwind, ts_args_type = "options: string, progress: (line: string) => void")]
pub async fn run_conformance(options: String, progress: Callback<String, ()>) -> Result<String> {
    let progress = |line| _ = progress.call(line, ThreadsafeFunctionCallMode::NonBlocking);
    readyproof_protocol_conformance::run(&options, &progress).await.map(|result| to_json(&result)).map_err(failed)
}
