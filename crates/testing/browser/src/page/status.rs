//! Where a tab is and what it has just shown, as an agent is told after a step.

use std::time::Duration;

use serde::Deserialize;

use super::call::Call;

/// How long a reply or a snapshot waits for what is fading or sliding in.
const APPEARING_TIME: Duration = Duration::from_millis(600);

/// The script functions that a step can end with.
const LAST_FUNCTIONS: [&str; 4] = ["finishFill", "hasClickLanded", "nextTask", "pageSnapshot"];

impl Call<'_> {
    /// Nobody reads the replies of a replay, and its next step waits for its own target.
    pub fn appearing_time(&self) -> Duration {
        if self.address.is_replay { Duration::ZERO } else { APPEARING_TIME }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    pub url: String,
    pub title: String,
    is_loading: bool,
    is_appearing: bool,
    /// Dialogs and alerts in the page that are new. The page gives each only once.
    notices: Vec<String>,
}

impl Status {
    pub fn is_settled(&self) -> bool {
        !self.is_loading && !self.is_appearing
    }
}

/// What one call has learnt of the status. Having it come with the step's last answer spares a round trip.
#[derive(Default)]
pub(super) struct StatusWatch {
    pub is_on: bool,
    pub notices: Vec<String>,
    latest: Option<Noted>,
}

struct Noted {
    status: Status,
    tab_id: String,
    /// The tab's count of navigations at the time.
    arrivals: u64,
}

impl StatusWatch {
    pub fn wants_status_after(&self, function: &str) -> bool {
        self.is_on && LAST_FUNCTIONS.contains(&function)
    }

    pub fn without_notices(&mut self, mut status: Status) -> Status {
        self.notices.append(&mut status.notices);
        status
    }

    pub fn note(&mut self, status: Status, tab_id: &str, arrivals: u64) {
        self.latest = Some(Noted { status: self.without_notices(status), tab_id: tab_id.into(), arrivals });
    }

    /// Call this when the page may have changed.
    pub fn forget(&mut self) {
        self.latest = None;
    }

    pub fn take(&mut self, tab_id: &str, arrivals: u64) -> Option<Status> {
        let noted = self.latest.take()?;
        (noted.tab_id == tab_id && noted.arrivals == arrivals).then_some(noted.status)
    }
}
