//! What went on in one attempt's contexts, for its trace. A context records nothing unless it is asked to.
//!
//! The texts are as they came, since a secret may become known only later. Whoever takes them redacts them.

mod events;
mod picture;

use std::{
    collections::{HashMap, VecDeque},
    mem,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use parking_lot::Mutex;
use readyproof_steps::Step;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::picture::{Picture, may_show_secret};
use crate::{error::ErrorCode, open_contexts::find_context};

/// Of each kind, so that a flood of one leaves the others. The latest are kept, which are nearest to a failure.
const MAX_OF_A_KIND: usize = 300;
/// A longer text is left out whole. Cutting it could leave half a secret, which no redactor would find.
const MAX_TEXT_BYTES: usize = 8192;
/// What comes again at least this often is a poll or a flood, and is counted in one entry.
const REPEAT_INTERVAL_MS: u64 = 200;

#[derive(Default)]
pub struct ActivityLog(Mutex<State>);

#[derive(Default)]
struct State {
    kept: HashMap<ActivityKind, VecDeque<Activity>>,
    left_out: usize,
    /// By the browser's id for each.
    open_requests: HashMap<String, events::OpenRequest>,
    /// Each one's role and id.
    contexts: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ActivityKind {
    Step,
    Request,
    Console,
}

pub struct Activity {
    pub kind: ActivityKind,
    /// The role or need that it belongs to. It may be empty.
    pub by: String,
    pub text: String,
    /// Milliseconds since the epoch.
    pub started_at: u64,
    pub duration_ms: u64,
    pub status: Option<u16>,
    pub problem: Option<String>,
    /// How often it happened in a row.
    pub times: u32,
}

/// A context's way into its attempt's log.
pub(crate) struct Recorder {
    log: Arc<ActivityLog>,
    role: String,
}

pub fn epoch_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

impl Activity {
    /// It begins now.
    pub fn new(kind: ActivityKind, by: &str, text: String) -> Self {
        let text = within_limit(text);
        Self {
            kind,
            by: by.into(),
            text,
            started_at: epoch_ms(),
            duration_ms: 0,
            status: None,
            problem: None,
            times: 1,
        }
    }

    fn ended_now(self) -> Self {
        Self { duration_ms: epoch_ms().saturating_sub(self.started_at), ..self }
    }

    fn is_repeated_by(&self, next: &Self) -> bool {
        let is_alike = (&self.by, &self.text, self.status) == (&next.by, &next.text, next.status);
        let is_soon = next.started_at <= self.started_at + u64::from(self.times) * REPEAT_INTERVAL_MS;
        self.kind != ActivityKind::Step && is_alike && self.problem == next.problem && is_soon
    }
}

impl ActivityLog {
    /// Records the tabs that the context opens from now on. A context that is not one of ours is passed over.
    pub fn follow(self: &Arc<Self>, context_id: &str, role: &str) {
        let Ok(context) = find_context(context_id) else { return };
        if context.recorder.set(Recorder { log: Arc::clone(self), role: role.into() }).is_ok() {
            self.0.lock().contexts.push((role.into(), context_id.into()));
        }
    }

    /// Adds what has just ended.
    pub fn add(&self, activity: Activity) {
        self.0.lock().add(activity.ended_now());
    }

    /// Empties the log. Also gives how many it had no room for.
    pub fn take(&self) -> (Vec<Activity>, usize) {
        let mut state = mem::take(&mut *self.0.lock());
        for request in mem::take(&mut state.open_requests).into_values() {
            state.add(request.activity.ended_now());
        }
        (state.kept.into_values().flatten().collect(), state.left_out)
    }
}

impl State {
    fn add(&mut self, mut activity: Activity) {
        activity.problem = activity.problem.map(within_limit);
        let kept = self.kept.entry(activity.kind).or_default();
        if let Some(last) = kept.back_mut()
            && last.is_repeated_by(&activity)
        {
            last.times = last.times.saturating_add(1);
            return;
        }
        if kept.len() == MAX_OF_A_KIND {
            kept.pop_front();
            self.left_out += 1;
        }
        kept.push_back(activity);
    }
}

impl Recorder {
    /// A step of the host's own code. What it types, and the words of its error, may hold a secret that only the host knows.
    pub fn add_step(&self, step: &Step, started_at: u64, error: Option<ErrorCode>) {
        let written = json!(step);
        let Some((name, arguments)) = written.as_object().and_then(|map| map.iter().next()) else { return };
        let text = match arguments["target"].as_str().or(arguments["url"].as_str()) {
            Some(subject) => format!("{name} {subject}"),
            None => name.clone(),
        };
        let problem = error.map(|code| code.to_string());
        self.log.add(Activity { started_at, problem, ..Activity::new(ActivityKind::Step, &self.role, text) });
    }
}

fn within_limit(text: String) -> String {
    if text.len() > MAX_TEXT_BYTES { format!("(a text of {} bytes)", text.len()) } else { text }
}
