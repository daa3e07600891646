//! Makes each attempt's trace from the run's events, and from what its contexts and needs recorded.

use std::{collections::HashMap, sync::Arc};

use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use readyproof_browser::{Activity, ActivityLog, Picture, epoch_ms, may_show_secret};
use readyproof_json::Digest;
use readyproof_needs::{NeedsHost, NeedsRun};
use readyproof_redact::Redactor;
use readyproof_runner::{AttemptRecord, Cause, Event, EvidenceRecord, Listener, Status, StepRecord, TaskPacket};

use super::{Entry, Heading, Kind, as_line, hiding::hide};
use crate::results::Results;

const MAX_WORKER_STEPS: usize = 1000;
const MAX_SCREENSHOTS: usize = 8;
const MAX_SCREENSHOT_BYTES: usize = 4 << 20;

pub struct Tracer<'t> {
    results: &'t Results,
    redactor: &'t Redactor,
    needs: Option<&'t NeedsRun>,
    /// Those under way, by id.
    attempts: Mutex<HashMap<String, Underway>>,
    /// When each attempt's current hook or probe began, by the attempt's id.
    calls: Mutex<HashMap<String, u64>>,
}

struct Underway {
    started_at: u64,
    entries: Vec<Entry>,
    /// Used in a project that has no needs to keep one.
    activity: Arc<ActivityLog>,
}

impl<'t> Tracer<'t> {
    pub fn new(results: &'t Results, redactor: &'t Redactor, needs: Option<&'t NeedsHost>) -> Self {
        let needs = needs.map(|needs| &*needs.run);
        Self { results, redactor, needs, attempts: Mutex::default(), calls: Mutex::default() }
    }

    fn activity(&self, packet: &TaskPacket) -> Option<Arc<ActivityLog>> {
        match self.needs {
            Some(needs) => Some(needs.activity(packet)),
            None => self.attempts.lock().get(&packet.attempt_id).map(|attempt| Arc::clone(&attempt.activity)),
        }
    }

    fn redactor(&self, packet: &TaskPacket) -> Redactor {
        let secrets = self.needs.map(|needs| needs.secrets(packet)).unwrap_or_default();
        if secrets.is_empty() { self.redactor.clone() } else { self.redactor.with_secrets(secrets) }
    }

    fn end_call(&self, packet: &TaskPacket, kind: Kind, text: String, cause: Option<&Cause>) {
        let now = epoch_ms();
        let started_at = self.calls.lock().remove(&packet.attempt_id).unwrap_or(now);
        let duration_ms = now.saturating_sub(started_at);
        let problem = cause.map(|cause| hide(&self.redactor(packet), &cause.to_string()));
        self.add(packet, Entry { duration_ms, problem, ..Entry::new(kind, started_at, text) });
    }

    fn add(&self, packet: &TaskPacket, entry: Entry) {
        match self.attempts.lock().get_mut(&packet.attempt_id) {
            Some(attempt) => attempt.entries.push(entry),
            None => self.results.add_to_trace(packet, &as_line(&entry)),
        }
    }

    async fn take_pictures(&self, packet: &TaskPacket) {
        let taken = self
            .attempts
            .lock()
            .get(&packet.attempt_id)
            .map_or(0, |attempt| attempt.entries.iter().filter(|entry| entry.kind == Kind::Screenshot).count());
        let Some(activity) = self.activity(packet).filter(|_| taken < MAX_SCREENSHOTS) else { return };
        let pictures = activity.take_pictures(&self.redactor(packet)).await;
        for Picture { role, png } in pictures.into_iter().take(MAX_SCREENSHOTS - taken) {
            let mut entry = Entry { by: role, ..Entry::new(Kind::Screenshot, epoch_ms(), "After the failure".into()) };
            match png {
                Ok(png) if png.len() <= MAX_SCREENSHOT_BYTES => {
                    let (kind, media_type) = ("screenshot".into(), "image/png".into());
                    let record = EvidenceRecord { kind, media_type, sha256: Digest::of_bytes(&png) };
                    self.results.keep_image(&packet.test_id, &record, &png);
                    entry.screenshot = Some(record);
                }
                Ok(_) => entry.text = "None was kept: it is too large".into(),
                Err(reason) => entry.text = format!("None was kept: {reason}"),
            }
            self.add(packet, entry);
        }
    }

    /// Reports and shards' files are passed around. Destinations and the ledger keep the evidence as it is.
    async fn withhold_if_secret(&self, packet: &TaskPacket, record: &EvidenceRecord) {
        if let Some(context_id) = packet.context_id()
            && may_show_secret(context_id, &self.redactor(packet)).await
        {
            self.results.forget_image(&packet.test_id, record);
        }
    }

    fn end_attempt(&self, attempt: &AttemptRecord) {
        let packet = &attempt.packet;
        let (activities, mut left_out) = self.activity(packet).map(|log| log.take()).unwrap_or_default();
        let Some(Underway { started_at, mut entries, .. }) = self.attempts.lock().remove(&packet.attempt_id) else {
            return;
        };
        let redactor = self.redactor(packet);
        entries.extend(activities.into_iter().map(|activity| entry_of_activity(activity, &redactor)));
        if let Some(worker) = &attempt.worker {
            let skipped = worker.steps.len().saturating_sub(MAX_WORKER_STEPS);
            left_out += skipped;
            entries.extend(worker.steps[skipped..].iter().map(|step| entry_of_step(step, &redactor)));
        }
        let heading = Heading {
            attempt_id: packet.attempt_id.clone(),
            number: packet.attempt,
            started_at,
            duration_ms: attempt.duration.as_millis() as u64,
            status: Status::of(attempt.cause.as_ref()),
            message: attempt.cause.as_ref().map(|cause| hide(&redactor, &cause.to_string())),
            purpose: attempt.worker.as_ref().map(|worker| worker.purpose),
            left_out,
        };
        let lines: String = [as_line(&heading)].into_iter().chain(entries.iter().map(as_line)).collect();
        self.results.add_to_trace(packet, &lines);
    }
}

impl Listener for Tracer<'_> {
    fn on_event(&self, event: Event) {
        match event {
            Event::AttemptStarted { packet } => {
                let attempt = Underway { started_at: epoch_ms(), entries: Vec::new(), activity: Arc::default() };
                self.attempts.lock().insert(packet.attempt_id.clone(), attempt);
            }
            Event::ContextOpened { packet } => {
                if let (Some(activity), Some(context_id)) = (self.activity(packet), packet.context_id()) {
                    let role = self.needs.and_then(|needs| needs.first_role(packet));
                    activity.follow(context_id, &role.unwrap_or_default());
                }
            }
            Event::HookStarted { packet: Some(packet), .. } | Event::ProbeStarted { packet, .. } => {
                self.calls.lock().insert(packet.attempt_id.clone(), epoch_ms());
            }
            Event::HookEnded { hook, packet: Some(packet), cause, .. } => {
                self.end_call(packet, Kind::Hook, format!("{} {}", hook.phase, hook.id), cause);
            }
            Event::ProbeEnded { packet, binding_id, cause } => {
                self.end_call(packet, Kind::Probe, binding_id.into(), cause);
            }
            Event::AttemptEnded { attempt } => self.end_attempt(attempt),
            _ => {}
        }
    }

    fn on_failure<'a>(&'a self, packet: &'a TaskPacket) -> BoxFuture<'a, ()> {
        self.take_pictures(packet).boxed()
    }

    fn on_evidence<'a>(&'a self, packet: &'a TaskPacket, record: &'a EvidenceRecord) -> BoxFuture<'a, ()> {
        self.withhold_if_secret(packet, record).boxed()
    }
}

fn entry_of_activity(activity: Activity, redactor: &Redactor) -> Entry {
    let Activity { kind, by, text, started_at, duration_ms, status, problem, times } = activity;
    Entry {
        by,
        duration_ms,
        status,
        problem: problem.map(|problem| hide(redactor, &problem)),
        times: (times > 1).then_some(times),
        ..Entry::new(kind.into(), started_at, hide(redactor, &text))
    }
}

fn entry_of_step(step: &StepRecord, redactor: &Redactor) -> Entry {
    Entry {
        duration_ms: step.duration_ms,
        problem: step.problem.as_ref().map(|problem| hide(redactor, problem)),
        ..Entry::new(Kind::Step, step.started_at, hide(redactor, &step.step))
    }
}
