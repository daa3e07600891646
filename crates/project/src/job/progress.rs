//! Shows a job's progress from the run's events: a status line for a terminal, or else a line for each scenario.

use std::{collections::HashMap, fmt::Display, sync::Arc, time::Duration};

use parking_lot::Mutex;
use readyproof_runner::{Cause, Event, Listener, TaskPacket, TestStatus};

use crate::results::ScenarioStatus;

pub type Print = Arc<dyn Fn(String) + Send + Sync>;

pub struct ProgressSink {
    pub print_line: Print,
    /// On a terminal, replaces the status line.
    pub show_status: Option<Print>,
}

pub(super) struct Progress<'a> {
    sink: &'a ProgressSink,
    total: usize,
    /// What a test that passes is called.
    pass_label: &'static str,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each label that a scenario has ended with, and how many have.
    counts: Vec<(String, usize)>,
    /// By test id, for the tests that have begun and not ended.
    attempts: HashMap<String, Attempts>,
    /// In the order in which they began.
    running: Vec<Activity>,
}

#[derive(Default)]
struct Attempts {
    count: usize,
    duration: Duration,
}

struct Activity {
    /// A test's id, or a run or section hook.
    name: String,
    step: Option<String>,
}

impl<'a> Progress<'a> {
    pub fn of_run(sink: &'a ProgressSink, total: usize) -> Self {
        Self { sink, total, pass_label: "passed", state: Mutex::default() }
    }

    /// A scenario is not ready until its cleanup and the last hooks of its batch have been checked too.
    pub fn of_verification(sink: &'a ProgressSink, total: usize) -> Self {
        Self { pass_label: "probed", ..Self::of_run(sink, total) }
    }

    /// For a scenario that the runner is not given.
    pub fn pass_over(&self, test_id: &str, status: impl Display, reason: &str) {
        let mut state = self.state.lock();
        self.count(&mut state, test_id, status.to_string(), &format!(": {reason}"));
        self.show_status(&state);
    }

    fn test_ended(&self, state: &mut State, test_id: &str, cause: Option<&Cause>) {
        let attempts = state.attempts.remove(test_id).unwrap_or_default();
        let label = match TestStatus::of(cause, attempts.count) {
            TestStatus::Passed => self.pass_label.into(),
            other => ScenarioStatus::from(other).to_string(),
        };
        let seconds = attempts.duration.as_secs_f64();
        let mut detail = match attempts.count {
            0 => String::new(),
            1 => format!(" ({seconds:.1} s)"),
            count => format!(" ({count} attempts, {seconds:.1} s)"),
        };
        if let Some(cause) = cause {
            detail += &format!(": {cause}");
        }
        self.count(state, test_id, label, &detail);
    }

    fn count(&self, state: &mut State, test_id: &str, label: String, detail: &str) {
        if self.sink.show_status.is_none() {
            (self.sink.print_line)(format!("[{}/{}] {test_id} {label}{detail}", state.done() + 1, self.total));
        }
        match state.counts.iter_mut().find(|(known, _)| *known == label) {
            Some((_, count)) => *count += 1,
            None => state.counts.push((label, 1)),
        }
    }

    /// Such as `[3/10] 2 passed, 1 blocked | checkout (beforeEach login), refund`.
    fn show_status(&self, state: &State) {
        let Some(show_status) = &self.sink.show_status else { return };
        let mut status = format!("[{}/{}]", state.done(), self.total);
        if !state.counts.is_empty() {
            let counts: Vec<_> = state.counts.iter().map(|(label, count)| format!("{count} {label}")).collect();
            status += &format!(" {}", counts.join(", "));
        }
        if !state.running.is_empty() {
            let running: Vec<_> = state.running.iter().map(Activity::describe).collect();
            status += &format!(" | {}", running.join(", "));
        }
        show_status(status);
    }
}

impl Listener for Progress<'_> {
    fn on_event(&self, event: Event) {
        let mut state = self.state.lock();
        match event {
            Event::AttemptEnded { attempt } => {
                let attempts = state.attempts.entry(attempt.packet.test_id.clone()).or_default();
                attempts.count += 1;
                attempts.duration += attempt.duration;
            }
            Event::TestEnded { test, cause } => self.test_ended(&mut state, test.id, cause),
            _ => {}
        }
        if self.sink.show_status.is_some() {
            state.follow_activity(event);
            self.show_status(&state);
        }
    }
}

impl State {
    fn done(&self) -> usize {
        self.counts.iter().map(|(_, count)| count).sum()
    }

    fn follow_activity(&mut self, event: Event) {
        match event {
            // Nothing else runs beside a run or section hook.
            Event::HookStarted { hook, packet: None, .. } => {
                self.running = vec![Activity { name: format!("{} {}", hook.phase, hook.id), step: None }];
            }
            Event::HookEnded { packet: None, .. } => self.running.clear(),
            Event::HookStarted { hook, packet: Some(packet), .. } => {
                self.set_step(packet, Some(format!("{} {}", hook.phase, hook.id)));
            }
            Event::ProbeStarted { packet, binding_id } => self.set_step(packet, Some(format!("probe {binding_id}"))),
            Event::AttemptStarted { packet }
            | Event::HookEnded { packet: Some(packet), .. }
            | Event::ProbeEnded { packet, .. } => self.set_step(packet, None),
            Event::TestEnded { test, .. } => self.running.retain(|activity| activity.name != test.id),
            Event::CleanupChecked { packet, .. } => self.running.retain(|activity| activity.name != packet.test_id),
            _ => {}
        }
    }

    fn set_step(&mut self, packet: &TaskPacket, step: Option<String>) {
        match self.running.iter_mut().find(|activity| activity.name == packet.test_id) {
            Some(activity) => activity.step = step,
            None => self.running.push(Activity { name: packet.test_id.clone(), step }),
        }
    }
}

impl Activity {
    fn describe(&self) -> String {
        match &self.step {
            Some(step) => format!("{} ({step})", self.name),
            None => self.name.clone(),
        }
    }
}
