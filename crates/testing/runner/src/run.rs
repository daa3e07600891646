//! Walks a plan's scopes: run and section hooks, workers, retries and the failure policy.

use std::{
    collections::HashSet,
    num::NonZeroUsize,
    sync::atomic::{AtomicBool, Ordering},
};

use futures::{FutureExt, StreamExt, future::BoxFuture, stream};
use parking_lot::Mutex;
use readyproof_catalog::{FailurePolicy, Plan, PlannedHook, PlannedTest, Scope};
use serde::Deserialize;

use crate::{
    attempt::{Attempt, Body},
    call::{Caller, Cancellation},
    cause::Cause,
    host::Host,
    report::{HookFailure, RunRecord, TestRecord},
    support::Support,
};

/// How many of a section's tests may run at once.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub struct Workers(Option<NonZeroUsize>);

impl Workers {
    pub fn count(self) -> usize {
        self.0.map_or(1, NonZeroUsize::get)
    }
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub async fn run<'p>(
    id: String,
    plan: &'p Plan<'p>,
    body: &dyn Body,
    host: &dyn Host,
    mut support: Support,
    workers: Workers,
    cancellation: &Cancellation,
) -> RunRecord<'p> {
    support.confirm_methods();
    let run = Run {
        id,
        body,
        host,
        support,
        cancellation,
        seen_contexts: Mutex::default(),
        workers: workers.count(),
        failure_policy: plan.failure_policy,
        stopped: AtomicBool::new(false),
        failures: Mutex::default(),
    };
    let tests = if plan.root.is_empty() { Vec::new() } else { run.scope(&plan.root).await };
    RunRecord { run_id: run.id, interruption: cancellation.interruption(), failures: run.failures.into_inner(), tests }
}

pub(crate) struct Run<'r> {
    pub id: String,
    pub body: &'r dyn Body,
    pub host: &'r dyn Host,
    pub support: Support,
    pub cancellation: &'r Cancellation,
    pub seen_contexts: Mutex<HashSet<String>>,
    workers: usize,
    failure_policy: FailurePolicy,
    stopped: AtomicBool,
    failures: Mutex<Vec<HookFailure>>,
}

impl Run<'_> {
    fn scope<'s, 'p: 's>(&'s self, scope: &'p Scope<'p>) -> BoxFuture<'s, Vec<TestRecord<'p>>> {
        async move {
            let scope_stopped = AtomicBool::new(false);
            if let Some(cause) = self.stop_cause(&scope_stopped) {
                return never_began(scope, &cause);
            }
            // A set-up whose cleanup could not be called is not started.
            for hook in scope.before.iter().chain(&scope.after) {
                if let Some(gap) = self.support.hook_gap(hook) {
                    self.record_failure(scope, hook, &gap);
                    return never_began(scope, &gap);
                }
            }
            let records = match self.set_up(scope).await {
                Ok(()) => self.contents(scope, &scope_stopped).await,
                Err(cause) => never_began(scope, &cause),
            };
            for hook in &scope.after {
                if let Err(cause) = Caller::for_cleanup(self.host).hook(hook, &self.id, scope.section_id, None).await {
                    self.record_failure(scope, hook, &cause);
                }
            }
            records
        }
        .boxed()
    }

    async fn set_up(&self, scope: &Scope<'_>) -> Result<(), Cause> {
        let caller = Caller::interruptible(self.host, self.cancellation, None);
        for hook in &scope.before {
            let result = caller.hook(hook, &self.id, scope.section_id, None).await;
            result.inspect_err(|cause| self.record_failure(scope, hook, cause))?;
        }
        Ok(())
    }

    async fn contents<'p>(&self, scope: &'p Scope<'p>, scope_stopped: &AtomicBool) -> Vec<TestRecord<'p>> {
        // Unordered, so that one slow test does not hold the other workers back.
        let mut numbered: Vec<_> = stream::iter(0..scope.tests.len())
            .map(|index| async move { (index, self.test(&scope.tests[index], scope_stopped).await) })
            .buffer_unordered(self.workers)
            .collect()
            .await;
        numbered.sort_by_key(|(index, _)| *index);
        let mut records: Vec<_> = numbered.into_iter().map(|(_, record)| record).collect();
        for child in &scope.children {
            records.extend(match self.stop_cause(scope_stopped) {
                Some(cause) => never_began(child, &cause),
                None => self.scope(child).await,
            });
        }
        records
    }

    async fn test<'p>(&self, test: &'p PlannedTest<'p>, scope_stopped: &AtomicBool) -> TestRecord<'p> {
        if let Some(cause) = self.stop_cause(scope_stopped) {
            return TestRecord::never_began(test, cause);
        }
        let record = match self.first_gap(test) {
            Some(gap) => TestRecord::never_began(test, gap),
            None => TestRecord { test, attempts: self.attempts(test).await, never_began: None },
        };
        if record.cause().is_some() {
            match self.failure_policy {
                FailurePolicy::Continue => {}
                FailurePolicy::StopSection => scope_stopped.store(true, Ordering::Relaxed),
                FailurePolicy::StopRun => self.stopped.store(true, Ordering::Relaxed),
            }
        }
        record
    }

    async fn attempts<'p>(&self, test: &'p PlannedTest<'p>) -> Vec<Attempt<'p>> {
        let mut attempts = Vec::new();
        for number in 1..=test.retries + 1 {
            let attempt = Attempt::run(self, test, number).await;
            let may_repeat = attempt.is_outcome_known || self.host.retries_unknown_outcomes();
            let is_last = attempt.cause.is_none() || !may_repeat || self.cancellation.interruption().is_some();
            attempts.push(attempt);
            if is_last {
                break;
            }
        }
        attempts
    }

    fn first_gap(&self, test: &PlannedTest) -> Option<Cause> {
        let mut hooks = test.before_each.iter().chain(&test.after_each);
        (self.support.test_gaps(test).into_iter().next())
            .or_else(|| hooks.find_map(|hook| self.support.hook_gap(hook)))
            .or_else(|| self.body.gap(&self.support))
    }

    fn stop_cause(&self, scope_stopped: &AtomicBool) -> Option<Cause> {
        let stopped = self.stopped.load(Ordering::Relaxed) || scope_stopped.load(Ordering::Relaxed);
        self.cancellation.interruption().map(Cause::Interrupted).or(stopped.then_some(Cause::Stopped))
    }

    fn record_failure(&self, scope: &Scope, hook: &PlannedHook, cause: &Cause) {
        if self.failure_policy == FailurePolicy::StopRun {
            self.stopped.store(true, Ordering::Relaxed);
        }
        self.failures.lock().push(HookFailure {
            phase: hook.phase,
            hook_id: hook.id.into(),
            section_id: scope.section_id.map(String::from),
            cause: cause.clone(),
        });
    }
}

fn never_began<'p>(scope: &'p Scope<'p>, cause: &Cause) -> Vec<TestRecord<'p>> {
    scope.all_tests().into_iter().map(|test| TestRecord::never_began(test, cause.clone())).collect()
}
