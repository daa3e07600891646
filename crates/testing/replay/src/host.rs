//! Puts a recorder in front of a host. Only the steps, and what follows them, are its own.

use std::sync::Arc;

use futures::future::BoxFuture;
use readyproof_runner::{
    AttemptRecord, ContextWatch, Evidence, HookCall, Host, Method, OpenedContext, Outcome, PendingCall, TaskPacket,
};

use crate::recorder::Recorder;

pub struct RecordingHost<'a> {
    pub recorder: Arc<Recorder>,
    pub host: &'a dyn Host,
}

impl Host for RecordingHost<'_> {
    fn has_method(&self, method: Method) -> bool {
        method == Method::Execute || self.host.has_method(method)
    }

    fn execute(&self, packet: &TaskPacket) -> PendingCall<Outcome> {
        let (recorder, packet) = (Arc::clone(&self.recorder), packet.clone());
        PendingCall::spawn(|stop| async move { Ok(recorder.execute(&packet, &stop).await) })
    }

    fn follows_up(&self, ended: &AttemptRecord) -> bool {
        self.recorder.follows_up(ended)
    }

    fn call_hook(&self, call: HookCall) -> PendingCall<()> {
        self.host.call_hook(call)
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

    fn watch(&self, packet: &TaskPacket) -> Option<Arc<dyn ContextWatch>> {
        self.host.watch(packet)
    }

    fn after_last_attempt(&self) -> BoxFuture<'_, ()> {
        self.host.after_last_attempt()
    }
}
