//! Puts a run's needs in front of its host and its prober. Whatever is not about a need is passed on.

use std::sync::Arc;

use futures::{FutureExt, future::BoxFuture};
use readyproof_catalog::HookAction;
use readyproof_readiness::{Binding, Prober};
use readyproof_runner::{
    CallFailure, ContextWatch, Evidence, HookCall, Host, Method, OpenedContext, Outcome, PendingCall, TaskPacket,
};

use crate::{
    declare::{BindingPart, MECHANISM},
    run::NeedsRun,
};

/// Each step of a probe has a deadline of its own, and one may wait for the next one-time code.
const PROBE_TIMEOUT_MS: u32 = 300_000;

pub struct NeedsHost<'a> {
    pub run: Arc<NeedsRun>,
    pub host: &'a dyn Host,
    pub prober: &'a dyn Prober,
}

fn is_need_binding(binding: &Binding) -> bool {
    binding.mechanism == MECHANISM
}

impl Host for NeedsHost<'_> {
    fn has_method(&self, method: Method) -> bool {
        self.host.has_method(method)
    }

    fn call_hook(&self, call: HookCall) -> PendingCall<()> {
        let (HookAction::Need(need), Some(packet)) = (call.hook.action, call.packet) else {
            return self.host.call_hook(call);
        };
        let (run, need, packet) = (Arc::clone(&self.run), need.clone(), packet.clone());
        let is_after = call.hook.phase.is_after();
        PendingCall::spawn(|stop| async move {
            let result = if is_after {
                run.tear_down(&packet, &need, &stop).await
            } else {
                run.set_up(&packet, &need, &stop).await
            };
            result.map_err(CallFailure::OfNeed)
        })
    }

    fn open_context(&self, packet: &TaskPacket) -> PendingCall<OpenedContext> {
        self.host.open_context(packet)
    }

    fn close_context(&self, packet: &TaskPacket) -> PendingCall<()> {
        self.host.close_context(packet)
    }

    fn capture_evidence(&self, packet: &TaskPacket, kind: &str) -> PendingCall<Evidence> {
        self.host.capture_evidence(packet, kind)
    }

    fn execute(&self, packet: &TaskPacket) -> PendingCall<Outcome> {
        self.host.execute(packet)
    }

    fn watch(&self, packet: &TaskPacket) -> Option<Arc<dyn ContextWatch>> {
        Some(self.run.attempt(packet).scope.watch(self.host.watch(packet)))
    }

    fn after_last_attempt(&self) -> BoxFuture<'_, ()> {
        self.run.finish().boxed()
    }
}

impl Prober for NeedsHost<'_> {
    fn probe(&self, packet: &TaskPacket, binding: &Binding) -> PendingCall<()> {
        if !is_need_binding(binding) {
            return self.prober.probe(packet, binding);
        }
        let (run, packet, binding_need) = (Arc::clone(&self.run), packet.clone(), BindingPart::of(binding));
        let (need, part) = (binding_need.0.to_owned(), binding_need.1);
        PendingCall::spawn(
            |stop| async move { run.observe(&packet, &need, part, &stop).await.map_err(CallFailure::OfNeed) },
        )
    }

    /// A need's `exists` has been seen to hold before its removal.
    fn probe_before_teardown<'a>(
        &'a self,
        packet: &'a TaskPacket,
        binding: &'a Binding,
    ) -> Option<Box<dyn FnOnce() -> PendingCall<()> + Send + 'a>> {
        if is_need_binding(binding) { None } else { self.prober.probe_before_teardown(packet, binding) }
    }

    fn timeout_ms(&self, binding: &Binding) -> Option<u32> {
        is_need_binding(binding).then_some(PROBE_TIMEOUT_MS)
    }

    fn context_of_role(&self, packet: &TaskPacket, role: &str) -> Option<String> {
        self.run.attempt(packet).scope.known_context(role)
    }
}
