//! Folds a run's events into the record that reports and observations are made from.

use std::collections::HashMap;

use parking_lot::Mutex;
use readyproof_catalog::{HookPhase, Plan, PlannedTest};

use crate::{
    cause::{Cause, Interruption},
    event::{Event, Listener},
    outcome::AttemptRecord,
    packet::TaskPacket,
};

pub struct RunRecord<'p> {
    pub run_id: String,
    pub interruption: Option<Interruption>,
    /// Run and section hooks that failed.
    pub hook_failures: Vec<FailedHook>,
    /// In the order of the plan, whichever ended first.
    pub tests: Vec<TestRecord<'p>>,
}

pub struct TestRecord<'p> {
    pub test: &'p PlannedTest<'p>,
    /// Why it did not pass: its last attempt's cause, or why it had no attempt.
    pub cause: Option<Cause>,
    pub attempts: Vec<AttemptRecord>,
    /// How many of them were made because one had not passed.
    pub retries: u32,
    /// What was found wrong after the last hook of the run.
    pub late_failures: Vec<Cause>,
}

pub struct FailedHook {
    pub phase: HookPhase,
    pub hook_id: String,
    pub section_id: Option<String>,
    pub cause: Cause,
}

pub(crate) struct Recorder<'p> {
    record: Mutex<RunRecord<'p>>,
    /// Where each test stands in the record.
    positions: HashMap<&'p str, usize>,
}

impl<'p> Recorder<'p> {
    pub fn new(plan: &'p Plan<'p>) -> Self {
        let planned = plan.root.all_tests();
        let positions = planned.iter().map(|test| test.id).zip(0..).collect();
        // A test passes only once an event has said so.
        let unfinished = |test| TestRecord {
            test,
            cause: Some(Cause::Stopped),
            attempts: Vec::new(),
            retries: 0,
            late_failures: Vec::new(),
        };
        let tests = planned.into_iter().map(unfinished).collect();
        let record = RunRecord { run_id: String::new(), interruption: None, hook_failures: Vec::new(), tests };
        Self { record: Mutex::new(record), positions }
    }

    /// The packet of every attempt so far, in the order of the plan.
    pub fn attempts(&self) -> Vec<(&'p PlannedTest<'p>, TaskPacket)> {
        let mut attempts = Vec::new();
        for record in &self.record.lock().tests {
            attempts.extend(record.attempts.iter().map(|attempt| (record.test, attempt.packet.clone())));
        }
        attempts
    }

    pub fn finish(self) -> RunRecord<'p> {
        self.record.into_inner()
    }
}

impl Listener for Recorder<'_> {
    fn on_event(&self, event: Event) {
        let mut record = self.record.lock();
        match event {
            Event::RunStarted { run_id } => record.run_id = run_id.into(),
            Event::HookEnded { hook, section_id, packet: None, cause: Some(cause) } => {
                record.hook_failures.push(FailedHook {
                    phase: hook.phase,
                    hook_id: hook.id.into(),
                    section_id: section_id.map(String::from),
                    cause: cause.clone(),
                });
            }
            Event::AttemptEnded { attempt } => {
                record.tests[self.positions[attempt.packet.test_id.as_str()]].attempts.push(attempt.clone());
            }
            Event::Retrying { test } => record.tests[self.positions[test.id]].retries += 1,
            Event::TestEnded { test, cause } => record.tests[self.positions[test.id]].cause = cause.cloned(),
            Event::CleanupChecked { packet, failures } => {
                record.tests[self.positions[packet.test_id.as_str()]].late_failures.extend_from_slice(failures);
            }
            Event::RunEnded { interruption } => record.interruption = interruption,
            _ => {}
        }
    }
}
