//! The runner's `Host`, on top of two JavaScript callbacks.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use futures::{FutureExt, future::BoxFuture};
use napi::{
    Status,
    bindgen_prelude::{Buffer, FnArgs, Promise},
    threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode},
};
use napi_derive::napi;
use readyproof_runner::{Call, ContextWatch, Host, PendingCall, Reply};

/// Weak, so that a callback which never settles cannot keep Node alive once the run has ended.
pub type Callback<Arguments, Return> = ThreadsafeFunction<Arguments, Return, Arguments, Status, false, true>;

/// All that crosses from a host callback.
#[napi(object)]
pub struct Verdict {
    /// The JSON of a `Reply`.
    pub json: String,
    /// Captured evidence.
    pub bytes: Option<Buffer>,
}

pub struct JsHost {
    start: Callback<FnArgs<(u32, String)>, Promise<Verdict>>,
    abort: Arc<Callback<u32, ()>>,
    next_id: AtomicU32,
}

impl JsHost {
    pub fn new(start: Callback<FnArgs<(u32, String)>, Promise<Verdict>>, abort: Callback<u32, ()>) -> Self {
        Self { start, abort: Arc::new(abort), next_id: AtomicU32::new(0) }
    }
}

impl Host for JsHost {
    fn start<'a>(&'a self, call: &'a Call<'a>) -> BoxFuture<'a, PendingCall> {
        async move {
            let id = self.next_id.fetch_add(1, Ordering::Relaxed);
            let started = self.start.call_async_catch((id, crate::to_json(call)).into()).await;
            let reply = async move { started.ok()?.await.ok().map(Reply::from) };
            let abort = Arc::clone(&self.abort);
            PendingCall {
                reply: reply.map(|reply| reply.unwrap_or(Reply::Threw)).boxed(),
                abort: Box::new(move || _ = abort.call(id, ThreadsafeFunctionCallMode::NonBlocking)),
            }
        }
        .boxed()
    }

    fn watch(&self, context_id: &str) -> Option<Arc<dyn ContextWatch>> {
        readyproof_browser::watch_context(context_id)
    }
}

impl From<Verdict> for Reply {
    fn from(verdict: Verdict) -> Self {
        match serde_json::from_str(&verdict.json).unwrap_or(Self::Malformed) {
            Self::Evidence { media_type, .. } => {
                Self::Evidence { media_type, bytes: verdict.bytes.map(Vec::from).unwrap_or_default() }
            }
            reply => reply,
        }
    }
}
