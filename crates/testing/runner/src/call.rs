//! One call to the host: its deadline, and what may cut it short.

use std::{future::pending, time::Duration};

use futures::FutureExt;
use readyproof_catalog::PlannedHook;
use tokio::{sync::SetOnce, time};

use crate::{
    cause::{CallFailure, Cause, Interruption},
    host::{Call, ContextWatch, Host, PendingCall, Reply, TaskPacket},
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

    pub fn interruption(&self) -> Option<Interruption> {
        self.0.get().copied()
    }
}

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    host: &'a dyn Host,
    cancellation: Option<&'a Cancellation>,
    watch: Option<&'a dyn ContextWatch>,
}

impl<'a> Caller<'a> {
    /// Only its own deadline ends a call made through this.
    pub fn for_cleanup(host: &'a dyn Host) -> Self {
        Self { host, cancellation: None, watch: None }
    }

    pub(crate) fn interruptible(
        host: &'a dyn Host,
        cancellation: &'a Cancellation,
        watch: Option<&'a dyn ContextWatch>,
    ) -> Self {
        Self { host, cancellation: Some(cancellation), watch }
    }

    /// `blame` names the subject of the call in whatever goes wrong with it.
    pub async fn call(
        &self,
        call: Call<'_>,
        timeout_ms: u32,
        blame: impl Fn(CallFailure) -> Cause,
    ) -> Result<Reply, Cause> {
        if let Some(cause) = self.interrupted().now_or_never() {
            return Err(cause);
        }
        let PendingCall { taken_up, mut reply, abort } = self.host.start(&call);
        let (taken_up, timeout) = (taken_up.shared(), milliseconds(timeout_ms));
        let deadline = async {
            // It cannot come sooner than this, and a quick call is spared one waking.
            time::sleep(timeout).await;
            time::sleep_until((taken_up.clone().await + timeout).into()).await;
        };
        let cause = tokio::select! {
            biased;
            cause = self.interrupted() => cause,
            reply = &mut reply => return match reply {
                Reply::Threw => Err(blame(CallFailure::Threw)),
                Reply::ThrewTimeout => Err(blame(CallFailure::ThrewTimeout)),
                Reply::Malformed => Err(blame(CallFailure::Malformed)),
                Reply::Unmet(reason) => Err(blame(CallFailure::Unmet(reason))),
                Reply::NoBrowser { failure } => Err(failure.into()),
                reply => Ok(reply),
            },
            () = deadline => blame(CallFailure::TimedOut(timeout_ms)),
        };
        // Until then there is no signal to abort.
        taken_up.await;
        abort();
        time::timeout(milliseconds(timeout_ms.min(ABORT_GRACE_MS)), reply).await.ok();
        Err(cause)
    }

    pub(crate) async fn hook(
        &self,
        hook: &PlannedHook<'_>,
        run_id: &str,
        section_id: Option<&str>,
        packet: Option<&TaskPacket<'_>>,
    ) -> Result<(), Cause> {
        let PlannedHook { phase, id, action, timeout_ms, .. } = *hook;
        let call = Call::Hook { hook_id: id, action, phase, run_id, section_id, packet };
        self.call(call, timeout_ms, |failure| Cause::Hook { phase, id: id.into(), failure }).await.map(drop)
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
