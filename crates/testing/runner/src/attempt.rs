//! One attempt: open and attest a context, set up, perform, capture evidence, clean up, close.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use futures::future::BoxFuture;
use readyproof_catalog::{Executor, PlannedTest, is_blank};
use readyproof_json::Digest;

use crate::{
    call::{ABORT_GRACE_MS, Caller},
    cause::{CallFailure, Cause, ContextFault},
    host::{Call, Reply, TaskPacket},
    report::{EvidenceRecord, WorkerReport},
    run::{Run, new_id},
    support::Support,
};

/// What an attempt does between its `beforeEach` and `afterEach` hooks.
pub trait Body: Sync {
    fn perform<'a>(&'a self, attempt: &'a Attempt<'a>, caller: Caller<'a>) -> BoxFuture<'a, Result<(), Cause>>;

    /// What the host lacks for this body.
    fn gap(&self, _support: &Support) -> Option<Cause> {
        None
    }

    /// Receives evidence as it is captured; the runner keeps only its digest.
    fn keep<'a>(
        &'a self,
        _attempt: &'a Attempt<'a>,
        _record: &'a EvidenceRecord,
        _bytes: &'a [u8],
    ) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }
}

pub struct Attempt<'p> {
    pub test: &'p PlannedTest<'p>,
    pub packet: TaskPacket<'p>,
    /// The first thing that went wrong. `None` is a pass.
    pub cause: Option<Cause>,
    pub refused_origins: Vec<String>,
    /// Every one, since each may have left data behind.
    pub cleanup_failures: Vec<Cause>,
    /// The steps were begun, and no report says how far they got.
    pub(crate) are_steps_unaccounted: AtomicBool,
    /// Whether, once it has ended, it is known what it did to the application.
    pub(crate) is_outcome_known: bool,
    pub(crate) evidence: Vec<EvidenceRecord>,
    pub(crate) worker: OnceLock<WorkerReport>,
    pub(crate) duration: Duration,
}

impl<'p> Attempt<'p> {
    pub(crate) async fn run(run: &Run<'_>, test: &'p PlannedTest<'p>, number: u32) -> Self {
        let started = Instant::now();
        let mut attempt = Self::new(&run.id, test, number);
        if let Err(reason) = run.host.admit(&attempt.packet).await {
            return Self { cause: Some(Cause::NotAdmitted(reason)), ..attempt };
        }
        let opened = match test.executor {
            Executor::Browser => attempt.open_context(run).await,
            Executor::Api | Executor::Cli => Ok(()),
        };
        let watch = attempt.packet.context_id.as_deref().and_then(|id| run.host.watch(id));
        attempt.cause = match opened {
            Ok(()) => {
                attempt.exercise(run, Caller::interruptible(run.host, run.cancellation, watch.as_deref())).await.err()
            }
            Err(cause) => Some(cause),
        };
        // A fault is the root of whatever failed with it, even a failure that the worker reported.
        let fault = || watch.as_ref().and_then(|watch| watch.fault()).map(|fault| redacted(fault, run));
        let own_cause = attempt.cause.take();
        let has_hook_timed_out = own_cause.as_ref().is_some_and(Cause::is_hook_timeout);
        let cause = fault().or(own_cause);

        attempt.clean_up(run).await;
        attempt.cause = cause.or_else(fault).or(attempt.cleanup_failures.first().cloned());
        let refused_origins = watch.map(|watch| watch.refused_origins()).unwrap_or_default();
        attempt.refused_origins = refused_origins.iter().map(|origin| run.host.redact(origin)).collect();
        attempt.is_outcome_known = !has_hook_timed_out
            && !attempt.are_steps_unaccounted.load(Ordering::Relaxed)
            && !attempt.cleanup_failures.iter().any(Cause::is_hook_timeout);
        run.host.ended(&attempt.packet, attempt.is_outcome_known);
        attempt.duration = started.elapsed();
        attempt
    }

    fn new(run_id: &str, test: &'p PlannedTest<'p>, number: u32) -> Self {
        let packet = TaskPacket {
            run_id: run_id.into(),
            attempt_id: new_id(),
            test_id: test.id,
            revision: test.revision,
            attempt: number,
            executor: test.executor,
            context_id: None,
            prerequisites: test.prerequisites,
            steps: test.steps,
            expectations: test.expectations,
            instructions: test.instructions.join("\n\n"),
            evidence: test.evidence,
        };
        Self {
            test,
            packet,
            cause: None,
            refused_origins: Vec::new(),
            cleanup_failures: Vec::new(),
            are_steps_unaccounted: AtomicBool::new(false),
            is_outcome_known: true,
            evidence: Vec::new(),
            worker: OnceLock::new(),
            duration: Duration::ZERO,
        }
    }

    async fn open_context(&mut self, run: &Run<'_>) -> Result<(), Cause> {
        let caller = Caller::interruptible(run.host, run.cancellation, None);
        let reply =
            caller.call(Call::OpenContext { packet: &self.packet }, self.test.timeout_ms, Cause::OpenContext).await;
        let cause = match reply {
            Ok(Reply::Context { context_id, fresh }) if !is_blank(&context_id) => {
                let is_new = run.seen_contexts.lock().insert(context_id.clone());
                match (fresh, is_new) {
                    (true, true) => {
                        self.packet.context_id = Some(context_id);
                        return Ok(());
                    }
                    (false, _) => Cause::ContextNotFresh,
                    (true, false) => Cause::ContextReused,
                }
            }
            Ok(_) => Cause::OpenContext(CallFailure::Malformed),
            Err(cause) => cause,
        };
        // An abandoned open may never finish. The host closes it if it does, without us waiting.
        let timeout_ms = match cause {
            Cause::OpenContext(CallFailure::TimedOut(_)) | Cause::Interrupted(_) => {
                self.test.timeout_ms.min(ABORT_GRACE_MS)
            }
            _ => self.test.timeout_ms,
        };
        let closed = self.close_context(run, timeout_ms).await;
        self.cleanup_failures.extend(closed.err());
        Err(cause)
    }

    async fn exercise(&mut self, run: &Run<'_>, caller: Caller<'_>) -> Result<(), Cause> {
        for hook in &self.test.before_each {
            caller.hook(hook, &run.id, self.test.section_id, Some(&self.packet)).await?;
        }
        let performed = run.body.perform(self, caller).await;
        // Evidence of a failure is the evidence that people most want.
        let captured = self.capture_evidence(run, caller).await;
        performed.and(captured)
    }

    async fn capture_evidence(&mut self, run: &Run<'_>, caller: Caller<'_>) -> Result<(), Cause> {
        for kind in self.test.evidence {
            let blame = |failure| Cause::Evidence { kind: kind.clone(), failure };
            let call = Call::CaptureEvidence { packet: &self.packet, kind };
            let Reply::Evidence { media_type, bytes } = caller.call(call, self.test.timeout_ms, blame).await? else {
                return Err(blame(CallFailure::Malformed));
            };
            if bytes.is_empty() || media_type.parse::<mime::Mime>().is_err() {
                return Err(blame(CallFailure::Malformed));
            }
            let record = EvidenceRecord { kind: kind.clone(), media_type, sha256: Digest::of_bytes(&bytes) };
            run.body.keep(self, &record, &bytes).await;
            run.host.captured(&self.packet, &record, &bytes);
            self.evidence.push(record);
        }
        Ok(())
    }

    /// Continues past failures.
    async fn clean_up(&mut self, run: &Run<'_>) {
        for hook in &self.test.after_each {
            let result =
                Caller::for_cleanup(run.host).hook(hook, &run.id, self.test.section_id, Some(&self.packet)).await;
            self.cleanup_failures.extend(result.err());
        }
        if self.packet.context_id.is_some() {
            let closed = self.close_context(run, self.test.timeout_ms).await;
            self.cleanup_failures.extend(closed.err());
        }
    }

    async fn close_context(&self, run: &Run<'_>, timeout_ms: u32) -> Result<(), Cause> {
        let call = Call::CloseContext { packet: &self.packet };
        Caller::for_cleanup(run.host).call(call, timeout_ms, Cause::CloseContext).await.map(drop)
    }
}

/// A page chooses where it goes, and can put a secret in the name of the host.
fn redacted(fault: ContextFault, run: &Run) -> Cause {
    Cause::Context(match fault {
        ContextFault::NavigationRefused(origin) => ContextFault::NavigationRefused(run.host.redact(&origin)),
        other => other,
    })
}
