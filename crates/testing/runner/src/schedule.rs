//! Decides what runs when: run and section hooks, one pool of workers, retries and the failure policy.
//!
//! Tests start in the order of the plan, as workers come free. A section with hooks of its own has the
//! pool to itself, since those hooks may change what the tests of other sections rely on.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use parking_lot::Mutex;
use readyproof_catalog::{FailurePolicy, Plan, PlannedHook, PlannedTest, Scope};

use crate::{
    attempt::attempt,
    body::Body,
    cause::Cause,
    event::{Event, Events},
    host::HookCall,
    record::{Recorder, RunRecord},
    run::{Run, RunSetup},
    support::Support,
};

pub async fn run<'p>(plan: &'p Plan<'p>, body: &dyn Body, support: &Support, setup: RunSetup<'_>) -> RunRecord<'p> {
    let recorder = Recorder::new(plan);
    let run = Run {
        setup,
        body,
        support: support.confirmed(|method| setup.host.has_method(method)),
        events: Events::new([&[&recorder as _], setup.listeners].concat()),
        seen_contexts: Mutex::default(),
    };
    run.events.emit(Event::RunStarted { run_id: setup.run_id });
    if !plan.root.is_empty() {
        let scheduler = Scheduler { run: &run, failure_policy: plan.failure_policy, is_stopped: false.into() };
        let mut pool = Pool::new(&run);
        scheduler.scope(&plan.root, None, &mut pool).await;
        pool.drain().await;
    }
    check_cleanup(&run, &recorder).await;
    // Read last, so that a cancellation during those checks still counts.
    run.events.emit(Event::RunEnded { interruption: setup.cancellation.interruption() });
    recorder.finish()
}

async fn check_cleanup(run: &Run<'_>, recorder: &Recorder<'_>) {
    let mut pool = Pool::new(run);
    for (test, packet) in recorder.attempts() {
        pool.wait_for_room().await;
        pool.start(async move {
            let failures = run.body.check_cleanup(test, &packet, run.cleanup_caller()).await;
            run.events.emit(Event::CleanupChecked { packet: &packet, failures: &failures });
        });
    }
    pool.drain().await;
}

/// The work that is under way. It advances only while one of these methods is awaited.
struct Pool<'w> {
    running: FuturesUnordered<BoxFuture<'w, ()>>,
    size: usize,
}

impl<'w> Pool<'w> {
    fn new(run: &Run) -> Self {
        Self { running: FuturesUnordered::new(), size: run.setup.workers.count() }
    }

    fn start(&mut self, work: impl Future<Output = ()> + Send + 'w) {
        self.running.push(work.boxed());
    }

    async fn wait_for_room(&mut self) {
        while self.running.len() >= self.size {
            self.running.next().await;
        }
    }

    async fn drain(&mut self) {
        while self.running.next().await.is_some() {}
    }
}

/// A section that has started, or the run itself. Its tests and its child sections each hold it, so it
/// ends when the last of them does.
struct OpenScope<'s> {
    run: &'s Run<'s>,
    section_id: Option<&'s str>,
    /// The `stop-section` policy has struck.
    is_stopped: AtomicBool,
    _parent: Option<Arc<OpenScope<'s>>>,
}

impl<'s> OpenScope<'s> {
    fn start(run: &'s Run<'s>, section_id: Option<&'s str>, parent: Option<Arc<Self>>) -> Arc<Self> {
        if let Some(section_id) = section_id {
            run.events.emit(Event::SectionStarted { section_id });
        }
        Arc::new(Self { run, section_id, is_stopped: false.into(), _parent: parent })
    }
}

impl Drop for OpenScope<'_> {
    fn drop(&mut self) {
        if let Some(section_id) = self.section_id {
            self.run.events.emit(Event::SectionEnded { section_id });
        }
    }
}

struct Scheduler<'s> {
    run: &'s Run<'s>,
    failure_policy: FailurePolicy,
    /// The `stop-run` policy has struck.
    is_stopped: AtomicBool,
}

impl<'s> Scheduler<'s> {
    /// Returns once all of the scope's tests have started. If it has hooks, they have ended too.
    fn scope<'w>(
        &'s self,
        scope: &'s Scope<'s>,
        parent: Option<Arc<OpenScope<'s>>>,
        pool: &'w mut Pool<'s>,
    ) -> BoxFuture<'w, ()> {
        async move {
            if scope.has_hooks() {
                pool.drain().await;
            } else {
                pool.wait_for_room().await;
            }
            if let Some(cause) = self.reason_to_stop(parent.as_deref()) {
                return self.pass_over(scope, &cause);
            }
            let open = OpenScope::start(self.run, scope.section_id, parent);
            if let Err(gap) = self.require_hooks(scope) {
                return self.pass_over(scope, &gap);
            }
            match self.set_up(scope).await {
                Ok(()) => self.start_contents(scope, &open, pool).await,
                Err(cause) => self.pass_over(scope, &cause),
            }
            if scope.section_id.is_none() {
                pool.drain().await;
                self.run.setup.host.after_last_attempt().await;
            }
            if scope.has_hooks() {
                pool.drain().await;
                self.tear_down(scope).await;
            }
        }
        .boxed()
    }

    /// A set-up whose cleanup could not be called is not started.
    fn require_hooks(&self, scope: &Scope) -> Result<(), Cause> {
        let section_id = scope.section_id;
        for hook in scope.before.iter().chain(&scope.after) {
            if let Some(gap) = self.run.support.hook_gap(hook) {
                self.run.events.emit(Event::HookStarted { hook, section_id, packet: None });
                self.run.events.emit(Event::HookEnded { hook, section_id, packet: None, cause: Some(&gap) });
                self.after_hook_failure();
                return Err(gap);
            }
        }
        Ok(())
    }

    async fn set_up(&self, scope: &Scope<'_>) -> Result<(), Cause> {
        for hook in &scope.before {
            self.run.caller().hook(self.hook_call(scope, hook)).await.inspect_err(|_| self.after_hook_failure())?;
        }
        Ok(())
    }

    /// Continues past failures.
    async fn tear_down(&self, scope: &Scope<'_>) {
        for hook in &scope.after {
            if self.run.cleanup_caller().hook(self.hook_call(scope, hook)).await.is_err() {
                self.after_hook_failure();
            }
        }
    }

    async fn start_contents(&'s self, scope: &'s Scope<'s>, open: &Arc<OpenScope<'s>>, pool: &mut Pool<'s>) {
        for test in &scope.tests {
            pool.wait_for_room().await;
            let open = Arc::clone(open);
            pool.start(async move { self.test(test, &open).await });
        }
        // The scope's own tests then decide whether its child sections run at all.
        if self.failure_policy == FailurePolicy::StopSection && !scope.tests.is_empty() && !scope.children.is_empty() {
            pool.drain().await;
        }
        for child in &scope.children {
            self.scope(child, Some(Arc::clone(open)), pool).await;
        }
    }

    async fn test(&self, test: &PlannedTest<'_>, scope: &OpenScope<'_>) {
        if let Some(cause) = self.reason_to_stop(Some(scope)) {
            return self.run.events.emit(Event::TestEnded { test, cause: Some(&cause) });
        }
        let cause = match self.first_gap(test) {
            Some(gap) => Some(gap),
            None => self.attempt_with_retries(test).await,
        };
        if cause.is_some() {
            match self.failure_policy {
                FailurePolicy::Continue => {}
                FailurePolicy::StopSection => scope.is_stopped.store(true, Ordering::Relaxed),
                FailurePolicy::StopRun => self.is_stopped.store(true, Ordering::Relaxed),
            }
        }
        self.run.events.emit(Event::TestEnded { test, cause: cause.as_ref() });
    }

    /// Gives the last attempt's cause.
    async fn attempt_with_retries(&self, test: &PlannedTest<'_>) -> Option<Cause> {
        let RunSetup { gate, cancellation, .. } = self.run.setup;
        let mut retries = 0;
        for number in 1.. {
            let ended = attempt(self.run, test, number).await;
            if gate.is_some() && !ended.is_outcome_known {
                // Another attempt could repeat an effect.
                return ended.cause;
            }
            if self.run.setup.host.follows_up(&ended) {
                continue;
            }
            if ended.cause.is_none() || retries == test.retries || cancellation.interruption().is_some() {
                return ended.cause;
            }
            retries += 1;
            self.run.events.emit(Event::Retrying { test });
        }
        Some(Cause::Stopped)
    }

    fn first_gap(&self, test: &PlannedTest) -> Option<Cause> {
        let support = &self.run.support;
        let mut gaps = support.test_gaps(test);
        gaps.extend(test.before_each.iter().chain(&test.after_each).filter_map(|hook| support.hook_gap(hook)));
        gaps.extend(self.run.body.gap(self.run.setup.host));
        gaps.into_iter().next()
    }

    /// Why nothing more may start inside `scope`.
    fn reason_to_stop(&self, scope: Option<&OpenScope>) -> Option<Cause> {
        if let Some(interruption) = self.run.setup.cancellation.interruption() {
            return Some(Cause::Interrupted(interruption));
        }
        let is_scope_stopped = scope.is_some_and(|scope| scope.is_stopped.load(Ordering::Relaxed));
        if is_scope_stopped || self.is_stopped.load(Ordering::Relaxed) {
            return Some(Cause::Stopped);
        }
        None
    }

    /// Ends every test in the scope without an attempt.
    fn pass_over(&self, scope: &Scope, cause: &Cause) {
        for test in scope.all_tests() {
            self.run.events.emit(Event::TestEnded { test, cause: Some(cause) });
        }
    }

    fn after_hook_failure(&self) {
        if self.failure_policy == FailurePolicy::StopRun {
            self.is_stopped.store(true, Ordering::Relaxed);
        }
    }

    fn hook_call<'c>(&'c self, scope: &'c Scope, hook: &'c PlannedHook) -> HookCall<'c> {
        HookCall { hook, run_id: self.run.setup.run_id, section_id: scope.section_id, packet: None }
    }
}
