//! The user's code as the runner's `Host` and as a `Prober`, on top of two JavaScript callbacks.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{
        Arc,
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
use readyproof_needs::{FunctionCall, Functions};
use readyproof_readiness::{Binding, Prober};
use readyproof_runner::{
    CallFailure, Evidence, HookCall, Host, Method, OpenedContext, Outcome, PendingCall, TaskPacket,
};
use readyproof_worker::OnError;

use crate::{
    calls::{Call, Reply},
    to_json,
};

/// Weak, so that a callback which never settles cannot keep Node alive once the run has ended.
pub type Callback<Arguments, Return> = ThreadsafeFunction<Arguments, Return, Arguments, Status, false, true>;

pub struct JsHost {
    start: Callback<FnArgs<(u32, String)>, ()>,
    abort: Arc<Callback<u32, ()>>,
    methods: Vec<Method>,
    next_id: AtomicU32,
    unanswered: Mutex<HashMap<u32, oneshot::Sender<Reply>>>,
}

impl JsHost {
    pub fn new(start: Callback<FnArgs<(u32, String)>, ()>, abort: Callback<u32, ()>, methods: Vec<Method>) -> Self {
        Self { start, abort: Arc::new(abort), methods, next_id: AtomicU32::new(0), unanswered: Mutex::default() }
    }

    pub fn answer(&self, id: u32, reply_json: &str, evidence: Option<Buffer>) {
        let mut reply = serde_json::from_str(reply_json).unwrap_or(Reply::Malformed);
        if let (Reply::Evidence { bytes, .. }, Some(evidence)) = (&mut reply, evidence) {
            *bytes = evidence.into();
        }
        if let Some(waiter) = self.unanswered.lock().remove(&id) {
            waiter.send(reply).ok();
        }
    }

    pub fn error_reporter(self: &Arc<Self>) -> OnError {
        let host = Arc::clone(self);
        Arc::new(move |error| host.start(Call::OnError { error }, done).reply.map(drop).boxed())
    }

    /// `read` gives the value of the reply that fits this call.
    fn start<T: 'static>(&self, call: Call, read: fn(Reply) -> Result<T, CallFailure>) -> PendingCall<T> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (take_up, taken_up) = oneshot::channel();
        let (waiter, reply) = oneshot::channel();
        self.unanswered.lock().insert(id, waiter);
        self.start.call_with_return_value((id, to_json(&call)).into(), NonBlocking, |_, _| {
            take_up.send(Instant::now()).ok();
            Ok(())
        });
        let abort = Arc::clone(&self.abort);
        PendingCall {
            taken_up: taken_up.map(|at| at.unwrap_or_else(|_| Instant::now())).boxed(),
            reply: reply.map(move |reply| read(reply.unwrap_or(Reply::Threw))).boxed(),
            abort: Box::new(move || _ = abort.call(id, NonBlocking)),
        }
    }
}

impl Host for JsHost {
    fn has_method(&self, method: Method) -> bool {
        self.methods.contains(&method)
    }

    fn call_hook(&self, HookCall { hook, run_id, section_id, packet }: HookCall) -> PendingCall<()> {
        let call = Call::Hook { hook_id: hook.id, action: hook.action, phase: hook.phase, run_id, section_id, packet };
        self.start(call, done)
    }

    fn open_context(&self, packet: &TaskPacket) -> PendingCall<OpenedContext> {
        self.start(Call::OpenContext { packet }, |reply| match reply {
            Reply::Context { context_id, fresh } => Ok(OpenedContext { context_id, fresh }),
            other => Err(failure(other)),
        })
    }

    fn close_context(&self, packet: &TaskPacket) -> PendingCall<()> {
        self.start(Call::CloseContext { packet }, done)
    }

    fn capture_evidence(&self, packet: &TaskPacket, kind: &str) -> PendingCall<Evidence> {
        self.start(Call::CaptureEvidence { packet, kind }, |reply| match reply {
            Reply::Evidence { media_type, bytes } => Ok(Evidence { media_type, bytes }),
            other => Err(failure(other)),
        })
    }

    fn execute(&self, packet: &TaskPacket) -> PendingCall<Outcome> {
        self.start(Call::Execute { packet }, |reply| match reply {
            Reply::Outcome { status, is_unknown } => Ok(Outcome { status, is_unknown, worker: None }),
            other => Err(failure(other)),
        })
    }
}

impl Prober for JsHost {
    fn probe(&self, packet: &TaskPacket, binding: &Binding) -> PendingCall<()> {
        self.start(Call::Probe { packet, binding }, |reply| match reply {
            Reply::Probed { passed: true } => Ok(()),
            Reply::Probed { passed: false } => Err(CallFailure::NotTrue),
            other => Err(failure(other)),
        })
    }
}

impl Functions for JsHost {
    fn call(&self, call: &FunctionCall) -> PendingCall<BTreeMap<String, serde_json::Value>> {
        self.start(Call::Function(call), |reply| match reply {
            Reply::Values { values } => Ok(values),
            other => Err(failure(other)),
        })
    }
}

fn done(reply: Reply) -> Result<(), CallFailure> {
    match reply {
        Reply::Done => Ok(()),
        other => Err(failure(other)),
    }
}

fn failure(reply: Reply) -> CallFailure {
    match reply {
        Reply::Threw => CallFailure::Threw,
        Reply::ThrewTimeout => CallFailure::ThrewTimeout,
        Reply::BrowserNotFound => CallFailure::BrowserNotFound,
        Reply::BrowserLaunchFailed => CallFailure::BrowserLaunchFailed,
        _ => CallFailure::Malformed,
    }
}
