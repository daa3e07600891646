//! Decides when a page has settled: when it has nothing more planned, or has been watched for long enough.

use std::time::Duration;

use readyproof_browser::Look;
use tokio::time::Instant;

/// How long a page must stay idle. This allows for work that we cannot see, such as a read from storage.
const IDLE_TIME: Duration = Duration::from_millis(250);

pub struct Settling {
    began: Instant,
    idle_since: Option<Instant>,
    last_text: String,
}

/// How long to wait for a page that always has something planned, as one that polls does.
#[derive(Clone, Copy)]
pub struct Limits {
    pub timers: Duration,
    pub requests: Duration,
}

impl Settling {
    pub fn new(began: Instant) -> Self {
        Self { began, idle_since: None, last_text: String::new() }
    }

    pub fn has_settled(&mut self, look: &Look, limits: Limits, now: Instant) -> bool {
        let watched = now - self.began;
        let awaits_timer = look.next_change.is_some_and(|wait| watched.saturating_add(wait) < limits.timers);
        let awaits_answer = look.has_open_requests && watched < limits.requests;
        let has_changed = watched < limits.timers && look.content.text != self.last_text;
        self.last_text.clone_from(&look.content.text);
        if awaits_timer || awaits_answer || has_changed {
            self.idle_since = None;
            return false;
        }
        let idle_since = *self.idle_since.get_or_insert(now);
        now - idle_since >= IDLE_TIME
    }
}
