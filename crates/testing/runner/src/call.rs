//! One call to the host: its deadline, and what may cut it short.

use std::{future::pending, time::Duration};

use futures::FutureExt;
use tokio::{sync::SetOnce, time};

use crate::{
    cause::{CallFailure, Cause, Interruption},
    event::{Event, Events},
    host::{ContextWatch, HookCall, Host, PendingCall},
    packet::TaskPacket,
};

/// How long an aborted call may take to wind down. Without it, cleanup could overtake a set-up
/// that is still writing.
pub(crate) const ABORT_GRACE_MS: u32 = 1000;

/// Stops a run from outside. The first interruption stands.
#[derive(Default)]
pub struct Cancellation(SetOnce<Interruption>);

impl Cancellation {
    pub fn interrupt(&self, interruption: Interruption) {
        self.0.set(interruption).ok();
    }

    pub async fn interrupted(&self) {
        self.0.wait().await;
    }

    pub fn interruption(&self) -> Option<Interruption> {
        self.0.get().copied()
    }
}

/// Makes calls that end at their deadline, and perhaps on a cancellation or a fault of the context too.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub(crate) host: &'a dyn Host,
    events: &'a Events<'a>,
    cancellation: Option<&'a Cancellation>,
    watch: Option<&'a dyn ContextWatch>,
}

impl<'a> Caller<'a> {
    pub(crate) fn new(host: &'a dyn Host, events: &'a Events<'a>) -> Self {
        Self { host, events, cancellation: None, watch: None }
    }

    pub(crate) fn until_cancelled(self, cancellation: &'a Cancellation) -> Self {
        Self { cancellation: Some(cancellation), ..self }
    }

    pub(crate) fn until_faulted(self, watch: Option<&'a dyn ContextWatch>) -> Self {
        Self { watch, ..self }
    }

    /// `start` begins the probe of one binding.
    pub async fn probe(
        &self,
        packet: &TaskPacket,
        binding_id: &str,
        timeout_ms: u32,
        start: impl FnOnce() -> PendingCall<()>,
    ) -> Result<(), Cause> {
        self.events.emit(Event::ProbeStarted { packet, binding_id });
        let blame = |failure| Cause::Probe { binding_id: binding_id.into(), failure };
        let result = self.call(start, timeout_ms, blame).await;
        self.events.emit(Event::ProbeEnded { packet, binding_id, cause: result.as_ref().err() });
        result
    }

    pub(crate) async fn hook(&self, call: HookCall<'_>) -> Result<(), Cause> {
        let HookCall { hook, section_id, packet, .. } = call;
        self.events.emit(Event::HookStarted { hook, section_id, packet });
        let blame = |failure| Cause::Hook { phase: hook.phase, id: hook.id.into(), failure };
        let result = self.call(|| self.host.call_hook(call), hook.timeout_ms, blame).await;
        self.events.emit(Event::HookEnded { hook, section_id, packet, cause: result.as_ref().err() });
        result
    }

    /// `blame` names the subject of the call in whatever goes wrong with it.
    pub(crate) async fn call<T>(
        &self,
        start: impl FnOnce() -> PendingCall<T>,
        timeout_ms: u32,
        blame: impl Fn(CallFailure) -> Cause,
    ) -> Result<T, Cause> {
        if let Some(cause) = self.interrupted().now_or_never() {
            return Err(cause);
        }
        let PendingCall { taken_up, mut reply, abort } = start();
        let taken_up = taken_up.shared();
        let timeout = milliseconds(timeout_ms);
        let deadline = async {
            // The deadline cannot come sooner than this. Sleeping first spares a quick call from being
            // woken when it is taken up.
            time::sleep(timeout).await;
            time::sleep_until((taken_up.clone().await + timeout).into()).await;
        };
        let cause = tokio::select! {
            biased;
            cause = self.interrupted() => cause,
            reply = &mut reply => return reply.map_err(|failure| match failure {
                CallFailure::OfNeed(message) => Cause::Need(message),
                failure => blame(failure),
            }),
            () = deadline => blame(CallFailure::TimedOut(timeout_ms)),
        };
        // A call has no signal to abort until the host has taken it up.
        taken_up.await;
        abort();
        time::timeout(milliseconds(timeout_ms.min(ABORT_GRACE_MS)), reply).await.ok();
        Err(cause)
    }

    async fn interrupted(&self) -> Cause {
        let cancelled = async {
            match self.cancellation {
                Some(cancellation) => *cancellation.0.wait().await,
                None => pending().await,
            }
        };
        let faulted = async {
            match self.watch {
                Some(watch) => watch.faulted().await,
                None => pending().await,
            }
        };
        tokio::select! {
            biased;
            interruption = cancelled => Cause::Interrupted(interruption),
            fault = faulted => Cause::Context(fault),
        }
    }
}

fn milliseconds(count: u32) -> Duration {
    Duration::from_millis(count.into())
}
