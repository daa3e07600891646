//! The Agent Hooks Protocol: servers, the client, the verifier and the conformance run.

use std::path::Path;

use napi::{Error, Result, bindgen_prelude::Buffer, threadsafe_function::ThreadsafeFunctionCallMode};
use napi_derive::napi;
use parking_lot::Mutex;
use readyproof_protocol_net::{Server, UploadServer, parse_without_quoting};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::{host::Callback, thrown, to_json};

fn failed(message: String) -> Error {
    thrown(json!({ "code": "HOOKS_FAILED", "message": message }))
}

/// A configuration holds credentials, so its errors do not quote it.
fn parse_config<T: DeserializeOwned>(json: &str) -> Result<T> {
    parse_without_quoting("config", json).map_err(failed)
}

/// Waits for a server's task, which can be done once. While the promise is pending, Node stays alive.
pub(crate) async fn ended<T>(task: &Mutex<Option<JoinHandle<T>>>) -> Result<T> {
    let task = task.lock().take().ok_or_else(|| Error::from_reason("it is already being awaited"))?;
    task.await.map_err(|error| Error::from_reason(error.to_string()))
}

#[napi]
pub struct HookServer {
    server: Server,
    task: Mutex<Option<JoinHandle<readyproof_protocol_net::Result<()>>>>,
}

#[napi]
impl HookServer {
    #[napi(factory, catch_unwind)]
    pub async fn start(config: String) -> Result<Self> {
        let (server, task) = Server::start(parse_config(&config)?).map_err(failed)?;
        Ok(Self { server, task: Mutex::new(Some(task)) })
    }

    #[napi(catch_unwind)]
    pub fn readiness(&self) -> String {
        to_json(&self.server.readiness)
    }

    #[napi(catch_unwind)]
    pub fn receipts(&self) -> String {
        to_json(&self.server.receipts())
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.server.stop();
    }

    #[napi(catch_unwind)]
    pub async fn ended(&self) -> Result<()> {
        ended(&self.task).await?.map_err(failed)
    }
}

#[napi]
pub struct UploadReceiver {
    server: UploadServer,
    task: Mutex<Option<JoinHandle<()>>>,
}

#[napi]
impl UploadReceiver {
    #[napi(factory, catch_unwind)]
    pub async fn start(config: String) -> Result<Self> {
        let (server, task) = UploadServer::start(parse_config(&config)?).map_err(failed)?;
        Ok(Self { server, task: Mutex::new(Some(task)) })
    }

    #[napi(getter, catch_unwind)]
    pub fn endpoint(&self) -> String {
        self.server.endpoint.clone()
    }

    #[napi(catch_unwind)]
    pub fn read(&self, reference: String, scope: String) -> Option<Buffer> {
        self.server.read(&reference, &scope).map(Buffer::from)
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.server.stop();
    }

    #[napi(catch_unwind)]
    pub async fn ended(&self) -> Result<()> {
        ended(&self.task).await
    }
}

/// Gives the file's JSON. Its errors never quote it, since a configuration holds credentials.
#[napi(catch_unwind)]
pub fn read_json_file(path: String) -> Result<String> {
    let value: Value = readyproof_protocol_net::read_json_file(Path::new(&path)).map_err(failed)?;
    Ok(to_json(&value))
}

/// Resolves with the JSON of a `HookReport`.
#[napi(catch_unwind)]
pub async fn run_hook_client(config: String) -> Result<String> {
    let report = readyproof_protocol_net::run_client(parse_config(&config)?).await.map_err(failed)?;
    Ok(to_json(&report))
}

/// Returns the JSON of a `HookVerdict`.
#[napi(catch_unwind)]
pub fn verify_hook_report(evidence: String) -> Result<String> {
    let evidence = readyproof_json::parse("evidence", &evidence).map_err(thrown)?;
    Ok(to_json(&readyproof_protocol_verify::verify(&evidence)))
}

/// `ours` is this package's own adapter. Resolves with the JSON of a `Conformance`.
#[napi(catch_unwind, ts_args_type = "ours: string, options: string, progress: (line: string) => void")]
pub async fn run_conformance(ours: String, options: String, progress: Callback<String, ()>) -> Result<String> {
    let ours = readyproof_json::parse("adapter", &ours).map_err(|misuse| failed(misuse.to_string()))?;
    let options = readyproof_json::parse("options", &options).map_err(|misuse| failed(misuse.to_string()))?;
    let report_progress = |line| {
        progress.call(line, ThreadsafeFunctionCallMode::NonBlocking);
    };
    let conformance = readyproof_protocol_conformance::run(&ours, options, &report_progress).await.map_err(failed)?;
    Ok(to_json(&conformance))
}
