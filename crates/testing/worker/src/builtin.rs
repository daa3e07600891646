//! The host that answers in Rust what it can: Chromium's contexts and screenshots, and a command
//! worker's steps. Every other call goes to the user's code.

use std::{collections::HashMap, sync::Arc};

use futures::{channel::oneshot, future::BoxFuture};
use parking_lot::Mutex;
use readyproof_browser::{ChromiumRuntime, Error, ErrorCode, close_context, screenshot, watch_context};
use readyproof_runner::{
    CallFailure, ContextWatch, Evidence, HookCall, Host, Method, OpenedContext, Outcome, PendingCall, TaskPacket,
};
use serde::Serialize;
use ts_rs::TS;

use crate::worker::{PreparedWorker, StandaloneWorker};

/// What of a runtime is our own.
#[derive(Clone, Default)]
pub struct BuiltIns {
    pub chromium: Option<Arc<ChromiumRuntime>>,
    pub worker: Option<Worker>,
}

#[derive(Clone)]
pub enum Worker {
    /// What it says is redacted with the project's secrets, so it goes into the report.
    OfProject(Arc<PreparedWorker>),
    Standalone(Arc<StandaloneWorker>),
}

/// The error of a call. Like a callback's, it may hold a secret, so no report gets it.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BuiltInError {
    pub method: Method,
    pub test_id: String,
    pub code: Option<ErrorCode>,
    pub message: String,
}

/// The call ends once the error has been taken.
pub type OnError = Arc<dyn Fn(BuiltInError) -> BoxFuture<'static, ()> + Send + Sync>;

pub struct BuiltInHost<'a> {
    built_ins: BuiltIns,
    user_code: &'a dyn Host,
    on_error: OnError,
    /// By attempt id: the id of the context that is being opened or is open.
    contexts: Mutex<HashMap<String, oneshot::Receiver<String>>>,
}

impl<'a> BuiltInHost<'a> {
    pub fn new(built_ins: BuiltIns, user_code: &'a dyn Host, on_error: OnError) -> Self {
        Self { built_ins, user_code, on_error, contexts: Mutex::default() }
    }

    /// Runs `work` to its end even if the call is aborted. The browser has deadlines of its own.
    fn in_browser<T: Send + 'static>(
        &self,
        method: Method,
        packet: &TaskPacket,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> PendingCall<T> {
        let on_error = Arc::clone(&self.on_error);
        let test_id = packet.test_id.clone();
        PendingCall::spawn(|_| async move {
            let Error { code, message } = match work.await {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            on_error(BuiltInError { method, test_id, code: Some(code), message }).await;
            Err(match code {
                ErrorCode::BrowserNotFound => CallFailure::BrowserNotFound,
                ErrorCode::BrowserLaunchFailed => CallFailure::BrowserLaunchFailed,
                _ => CallFailure::Threw,
            })
        })
    }
}

impl Host for BuiltInHost<'_> {
    fn has_method(&self, method: Method) -> bool {
        let is_built_in = match method {
            Method::OpenContext | Method::CloseContext | Method::CaptureEvidence => self.built_ins.chromium.is_some(),
            Method::Execute => self.built_ins.worker.is_some(),
            Method::RunInstruction => false,
        };
        is_built_in || self.user_code.has_method(method)
    }

    fn call_hook(&self, call: HookCall) -> PendingCall<()> {
        self.user_code.call_hook(call)
    }

    fn open_context(&self, packet: &TaskPacket) -> PendingCall<OpenedContext> {
        let Some(chromium) = self.built_ins.chromium.clone() else { return self.user_code.open_context(packet) };
        let (announce, context_id) = oneshot::channel();
        self.contexts.lock().insert(packet.attempt_id.clone(), context_id);
        self.in_browser(Method::OpenContext, packet, async move {
            let opened = chromium.open_context().await?;
            announce.send(opened.context_id.clone()).ok();
            Ok(opened)
        })
    }

    fn close_context(&self, packet: &TaskPacket) -> PendingCall<()> {
        if self.built_ins.chromium.is_none() {
            return self.user_code.close_context(packet);
        }
        let context_id = self.contexts.lock().remove(&packet.attempt_id);
        self.in_browser(Method::CloseContext, packet, async move {
            if let Some(context_id) = context_id
                && let Ok(context_id) = context_id.await
            {
                close_context(&context_id).await?;
            }
            Ok(())
        })
    }

    fn capture_evidence(&self, packet: &TaskPacket, kind: &str) -> PendingCall<Evidence> {
        if self.built_ins.chromium.is_none() {
            return self.user_code.capture_evidence(packet, kind);
        }
        let capture = capture_in_chromium(packet.context_id().map(String::from), kind.into());
        self.in_browser(Method::CaptureEvidence, packet, capture)
    }

    fn execute(&self, packet: &TaskPacket) -> PendingCall<Outcome> {
        let Some(worker) = self.built_ins.worker.clone() else { return self.user_code.execute(packet) };
        let packet = packet.clone();
        let on_error = Arc::clone(&self.on_error);
        PendingCall::spawn(|stop| async move {
            let worker = match worker {
                Worker::OfProject(worker) => return Ok(worker.execute(&packet, &stop).await.into()),
                Worker::Standalone(worker) => worker,
            };
            match worker.execute(&packet, &stop).await {
                Ok(outcome) => Ok(Outcome { worker: None, ..outcome.into() }),
                Err(error) => {
                    let message = error.to_string();
                    on_error(BuiltInError { method: Method::Execute, test_id: packet.test_id, code: None, message })
                        .await;
                    Err(CallFailure::Threw)
                }
            }
        })
    }

    /// The user's own runtime may wrap ours, so this does not depend on who opened the context.
    fn watch(&self, packet: &TaskPacket) -> Option<Arc<dyn ContextWatch>> {
        watch_context(packet.context_id()?)
    }
}

pub async fn capture_in_chromium(context_id: Option<String>, kind: String) -> Result<Evidence, Error> {
    let invalid = |message: &str| Error { code: ErrorCode::InvalidRequest, message: message.into() };
    if kind != "screenshot" {
        return Err(invalid("kind: Chromium captures only `screenshot`"));
    }
    let Some(context_id) = context_id else {
        return Err(invalid("packet.session: a screenshot needs the `browser` executor"));
    };
    Ok(Evidence { media_type: "image/png".into(), bytes: screenshot(&context_id).await? })
}
