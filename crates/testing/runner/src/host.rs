//! The seam between the runner and the code that it calls.
//!
//! Only verdicts come back through it. Error messages, probe values, sessions and `shared` stay
//! with the host, so no report can hold them.

use std::{future::ready, sync::Arc, time::Instant};

use futures::{FutureExt, future::BoxFuture};
use readyproof_catalog::PlannedHook;
use tokio_util::sync::CancellationToken;

use crate::{
    cause::{CallFailure, ContextFault},
    outcome::{AttemptRecord, Outcome},
    packet::TaskPacket,
    support::Method,
};

pub trait Host: Sync {
    /// The runner calls no method that the host lacks.
    fn has_method(&self, method: Method) -> bool;

    fn call_hook(&self, call: HookCall) -> PendingCall<()>;

    fn open_context(&self, packet: &TaskPacket) -> PendingCall<OpenedContext>;

    /// Closes whatever the attempt's `open_context` yields, even if that comes after its deadline.
    fn close_context(&self, packet: &TaskPacket) -> PendingCall<()>;

    fn capture_evidence(&self, packet: &TaskPacket, kind: &str) -> PendingCall<Evidence>;

    fn execute(&self, packet: &TaskPacket) -> PendingCall<Outcome>;

    /// The watch on an attempt's contexts, where its runtime keeps one.
    fn watch(&self, _packet: &TaskPacket) -> Option<Arc<dyn ContextWatch>> {
        None
    }

    /// Whether the test goes on with another attempt, which is no retry. The last attempt decides the test.
    fn follows_up(&self, _ended: &AttemptRecord) -> bool {
        false
    }

    /// Called before the run's after-hooks, for the host to give back what its attempts shared. It sets its own deadlines.
    fn after_last_attempt(&self) -> BoxFuture<'_, ()> {
        ready(()).boxed()
    }
}

#[derive(Clone, Copy)]
pub struct HookCall<'a> {
    pub hook: &'a PlannedHook<'a>,
    pub run_id: &'a str,
    pub section_id: Option<&'a str>,
    /// `None` for run and section hooks.
    pub packet: Option<&'a TaskPacket>,
}

#[derive(Clone)]
pub struct OpenedContext {
    pub context_id: String,
    /// The runtime attests that the context is new and empty.
    pub fresh: bool,
}

pub struct Evidence {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

/// A call that is under way.
pub struct PendingCall<T> {
    /// When the host took the call up. Its deadline runs from then, so that a callback which hogs
    /// the host's thread does not use up the time of the cleanup queued behind it.
    pub taken_up: BoxFuture<'static, Instant>,
    pub reply: BoxFuture<'static, Result<T, CallFailure>>,
    /// Asks the call to stop.
    pub abort: Box<dyn FnOnce() + Send>,
}

impl<T: Send + 'static> PendingCall<T> {
    /// A call that is answered in Rust. It is a task of its own, so that it winds down even if the runner
    /// stops waiting for it. `work` is given the token that an abort cancels.
    pub fn spawn<F>(work: impl FnOnce(CancellationToken) -> F) -> Self
    where
        F: Future<Output = Result<T, CallFailure>> + Send + 'static,
    {
        let stop = CancellationToken::new();
        let task = tokio::spawn(work(stop.clone()));
        Self {
            taken_up: ready(Instant::now()).boxed(),
            reply: task.map(|joined| joined.unwrap_or(Err(CallFailure::Threw))).boxed(),
            abort: Box::new(move || stop.cancel()),
        }
    }
}

/// What a runtime sees happen to a context between calls, and what a hook could otherwise swallow.
pub trait ContextWatch: Send + Sync {
    /// Resolves with the first fault, at once if there has been one.
    fn faulted(&self) -> BoxFuture<'_, ContextFault>;
    fn fault(&self) -> Option<ContextFault>;
    fn refused_origins(&self) -> Vec<String>;
}

/// Decides whether each attempt may begin. Behind a gate an effect must not happen twice, so an attempt
/// whose outcome is unknown is not tried again.
pub trait Gate: Sync {
    /// The error says, in our own words, why it may not.
    fn admit<'a>(&'a self, packet: &'a TaskPacket) -> BoxFuture<'a, Result<(), String>>;
}
