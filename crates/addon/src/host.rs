//! The runner's `Host`, on top of two JavaScript callbacks.

use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU32, Ordering},
    },
    time::Instant,
};

use futures::{FutureExt, channel::oneshot};
use napi::{
    Status,
    bindgen_prelude::{Buffer, FnArgs},
    threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode::NonBlocking},
};
use parking_lot::Mutex;
use readyproof_exec::Environment;
use readyproof_redact::Redactor;
use readyproof_runner::{Call, ContextWatch, Host, PendingCall, Reply};

/// Weak, so that a callback which never settles cannot keep Node alive once the run has ended.
pub type Callback<Arguments, Return> = ThreadsafeFunction<Arguments, Return, Arguments, Status, false, true>;

pub struct JsHost {
    start: Callback<FnArgs<(u32, String)>, ()>,
    abort: Arc<Callback<u32, ()>>,
    next_id: AtomicU32,
    unanswered: Mutex<HashMap<u32, oneshot::Sender<Reply>>>,
    redactor: OnceLock<Redactor>,
}

impl JsHost {
    pub fn new(start: Callback<FnArgs<(u32, String)>, ()>, abort: Callback<u32, ()>) -> Self {
        Self {
            start,
            abort: Arc::new(abort),
            next_id: AtomicU32::new(0),
            unanswered: Mutex::default(),
            redactor: OnceLock::new(),
        }
    }

    pub fn answer(&self, id: u32, reply_json: &str, evidence: Option<Buffer>) {
        let reply = match serde_json::from_str(reply_json).unwrap_or(Reply::Malformed) {
            Reply::Evidence { media_type, .. } => {
                Reply::Evidence { media_type, bytes: evidence.map(Vec::from).unwrap_or_default() }
            }
            reply => reply,
        };
        self.unanswered.lock().remove(&id).map(|waiter| waiter.send(reply));
    }
}

impl Host for JsHost {
    fn start(&self, call: &Call) -> PendingCall {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let ((take_up, taken_up), (waiter, reply)) = (oneshot::channel(), oneshot::channel());
        self.unanswered.lock().insert(id, waiter);
        self.start.call_with_return_value((id, crate::to_json(call)).into(), NonBlocking, |_, _| {
            take_up.send(Instant::now()).ok();
            Ok(())
        });
        let abort = Arc::clone(&self.abort);
        PendingCall {
            taken_up: taken_up.map(|at| at.unwrap_or_else(|_| Instant::now())).boxed(),
            reply: reply.map(|reply| reply.unwrap_or(Reply::Threw)).boxed(),
            abort: Box::new(move || _ = abort.call(id, NonBlocking)),
        }
    }

    /// Without a project, only a variable's name says that it is a secret.
    fn redact(&self, text: &str) -> String {
        self.redactor.get_or_init(|| Environment::of_process().redactor(&[], &[])).redact(text)
    }

    fn watch(&self, context_id: &str) -> Option<Arc<dyn ContextWatch>> {
        readyproof_browser::watch_context(context_id)
    }
}
