//! One attempt: open and attest a context, set up, perform, capture evidence, clean up, close.

use std::{sync::Arc, time::Instant};

use futures::future::BoxFuture;
use readyproof_catalog::{Executor, PlannedHook, PlannedTest, is_blank};
use readyproof_json::Digest;

use crate::{
    call::{ABORT_GRACE_MS, Caller},
    cause::{CallFailure, Cause, ContextFault},
    event::Event,
    host::{ContextWatch, Evidence, HookCall, OpenedContext},
    outcome::{AttemptRecord, EvidenceRecord},
    packet::{Session, TaskPacket},
    run::{Run, new_id},
};

/// `number` counts from 1.
pub(crate) async fn attempt(run: &Run<'_>, test: &PlannedTest<'_>, number: u32) -> AttemptRecord {
    let started = Instant::now();
    let packet = TaskPacket::new(run.setup.run_id, new_id(), test, number);
    run.events.emit(Event::AttemptStarted { packet: &packet });
    let mut attempt = Attempt { run, test, record: AttemptRecord::new(packet) };
    match attempt.ask_gate().await {
        Ok(()) => {
            attempt.carry_out().await;
            attempt.record.duration = started.elapsed();
        }
        Err(reason) => attempt.record.cause = Some(Cause::NotAdmitted(reason)),
    }
    run.events.emit(Event::AttemptEnded { attempt: &attempt.record });
    attempt.record
}

struct Attempt<'a> {
    run: &'a Run<'a>,
    test: &'a PlannedTest<'a>,
    record: AttemptRecord,
}

impl Attempt<'_> {
    async fn ask_gate(&self) -> Result<(), String> {
        match self.run.setup.gate {
            Some(gate) => gate.admit(&self.record.packet).await,
            None => Ok(()),
        }
    }

    async fn carry_out(&mut self) {
        let run = self.run;
        let mut result = Ok(());
        if self.test.executor == Executor::Browser {
            result = self.open_context().await;
        }
        let watch = run.setup.host.watch(&self.record.packet);
        let watch = watch.map(|watch| RedactedWatch { watch, redact: run.setup.redact });
        let watch = watch.as_ref().map(|watch| watch as &dyn ContextWatch);
        let fault = || watch?.fault().map(Cause::Context);
        if result.is_ok() {
            result = self.set_up_and_perform(run.caller().until_faulted(watch)).await;
        }
        let own_cause = result.err();
        if own_cause.as_ref().is_some_and(Cause::is_hook_timeout) {
            self.record.is_outcome_known = false;
        }
        // A fault is the root of whatever failed with it, even of a failure that the worker reported.
        let cause_before_cleanup = fault().or(own_cause);
        run.events.show_failure(&self.record.packet, cause_before_cleanup.as_ref()).await;

        self.clean_up().await;
        let cause_in_cleanup = fault().or(self.record.cleanup_failures.first().cloned());
        self.record.cause = cause_before_cleanup.or(cause_in_cleanup);
        if let Some(watch) = watch {
            self.record.refused_origins = watch.refused_origins();
        }
    }

    async fn open_context(&mut self) -> Result<(), Cause> {
        let open = || self.run.setup.host.open_context(&self.record.packet);
        let opened = self.run.caller().call(open, self.test.timeout_ms, Cause::of_opening).await;
        let cause = match opened.and_then(|opened| self.attest(opened)) {
            Ok(session) => {
                self.record.packet.session = Some(session);
                self.run.events.emit(Event::ContextOpened { packet: &self.record.packet });
                return Ok(());
            }
            Err(cause) => cause,
        };
        // An abandoned open may never finish. The host closes it if it does, without us waiting.
        let is_abandoned = matches!(cause, Cause::OpenContext(CallFailure::TimedOut(_)) | Cause::Interrupted(_));
        let timeout_ms = if is_abandoned { self.test.timeout_ms.min(ABORT_GRACE_MS) } else { self.test.timeout_ms };
        self.close_context(timeout_ms).await;
        Err(cause)
    }

    fn attest(&self, OpenedContext { context_id, fresh }: OpenedContext) -> Result<Session, Cause> {
        if is_blank(&context_id) {
            return Err(Cause::OpenContext(CallFailure::Malformed));
        }
        let is_new = self.run.seen_contexts.lock().insert(context_id.clone());
        if !fresh {
            return Err(Cause::ContextNotFresh);
        }
        if !is_new {
            return Err(Cause::ContextReused);
        }
        Ok(Session { context_id })
    }

    async fn set_up_and_perform(&mut self, caller: Caller<'_>) -> Result<(), Cause> {
        for hook in &self.test.before_each {
            caller.hook(self.hook_call(hook)).await?;
        }
        let performed = self.run.body.perform(self.test, &self.record.packet, caller).await;
        self.record.worker = performed.worker;
        for (record, bytes) in self.record.worker.iter_mut().flat_map(|worker| worker.pictures.drain(..)) {
            self.run.events.emit(Event::EvidenceCaptured {
                packet: &self.record.packet,
                record: &record,
                bytes: &bytes,
            });
        }
        self.record.is_outcome_known = !performed.is_outcome_unknown;
        // Evidence of a failure is the evidence that people most want.
        let captured = self.capture_evidence(caller).await;
        match performed.cause {
            Some(cause) => Err(cause),
            None => captured,
        }
    }

    async fn capture_evidence(&mut self, caller: Caller<'_>) -> Result<(), Cause> {
        let packet = &self.record.packet;
        for kind in self.test.evidence {
            let blame = |failure| Cause::Evidence { kind: kind.clone(), failure };
            let capture = || caller.host.capture_evidence(packet, kind);
            let Evidence { media_type, bytes } = caller.call(capture, self.test.timeout_ms, blame).await?;
            if bytes.is_empty() || media_type.parse::<mime::Mime>().is_err() {
                return Err(blame(CallFailure::Malformed));
            }
            let record = EvidenceRecord { kind: kind.clone(), media_type, sha256: Digest::of_bytes(&bytes) };
            self.run.body.keep(self.test, &record, &bytes).await;
            self.run.events.emit(Event::EvidenceCaptured { packet, record: &record, bytes: &bytes });
            self.run.events.show_evidence(packet, &record).await;
            self.record.evidence.push(record);
        }
        Ok(())
    }

    /// Continues past failures.
    async fn clean_up(&mut self) {
        self.run.events.emit(Event::CleanupStarted { packet: &self.record.packet });
        for hook in &self.test.after_each {
            if let Err(cause) = self.run.cleanup_caller().hook(self.hook_call(hook)).await {
                if cause.is_hook_timeout() {
                    self.record.is_outcome_known = false;
                }
                self.run.events.show_failure(&self.record.packet, Some(&cause)).await;
                self.record.cleanup_failures.push(cause);
            }
        }
        if self.record.packet.session.is_some() {
            self.close_context(self.test.timeout_ms).await;
        }
        let AttemptRecord { packet, cleanup_failures, .. } = &self.record;
        self.run.events.emit(Event::CleanupEnded { packet, failures: cleanup_failures });
    }

    async fn close_context(&mut self, timeout_ms: u32) {
        let close = || self.run.setup.host.close_context(&self.record.packet);
        if let Err(cause) = self.run.cleanup_caller().call(close, timeout_ms, Cause::CloseContext).await {
            self.record.cleanup_failures.push(cause);
        }
    }

    fn hook_call<'c>(&'c self, hook: &'c PlannedHook) -> HookCall<'c> {
        let packet = Some(&self.record.packet);
        HookCall { hook, run_id: self.run.setup.run_id, section_id: self.test.section_id, packet }
    }
}

/// A page chooses where it goes, and can put a secret in the name of the host. Origins are redacted here,
/// before they reach any event.
struct RedactedWatch<'a> {
    watch: Arc<dyn ContextWatch>,
    redact: &'a (dyn Fn(&str) -> String + Sync),
}

impl RedactedWatch<'_> {
    fn redacted(&self, fault: ContextFault) -> ContextFault {
        match fault {
            ContextFault::NavigationRefused(origin) => ContextFault::NavigationRefused((self.redact)(&origin)),
            other => other,
        }
    }
}

impl ContextWatch for RedactedWatch<'_> {
    fn faulted(&self) -> BoxFuture<'_, ContextFault> {
        Box::pin(async { self.redacted(self.watch.faulted().await) })
    }

    fn fault(&self) -> Option<ContextFault> {
        self.watch.fault().map(|fault| self.redacted(fault))
    }

    fn refused_origins(&self) -> Vec<String> {
        self.watch.refused_origins().iter().map(|origin| (self.redact)(origin)).collect()
    }
}
