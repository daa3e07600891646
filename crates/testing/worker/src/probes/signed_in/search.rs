//! Watches the signed-in page until it has shown the account and settled.

use std::time::Duration;

use readyproof_browser::{Look, Visit};
use readyproof_http::is_outage;
use tokio::time::{self, Instant};
use url::Url;

use super::{
    Rigour,
    page::require_account,
    settling::{Limits, Settling},
};
use crate::probes::probing::{POLL_INTERVAL, Patience};

/// A page that signs out within this time of showing the account was never signed in.
pub(super) const SIGN_OUT_WINDOW: Duration = Duration::from_secs(3);
pub(super) const LOOK_INTERVAL: Duration = Duration::from_millis(50);
const LOOK_INTERVAL_WHILE_LOADING: Duration = Duration::from_millis(8);
/// Two watches of this length fit in a test's default `timeoutMs`.
const LONGEST_WATCH: Duration = Duration::from_secs(10);

/// The check, with its variables filled in.
pub(super) struct AccountSearch<'a> {
    pub patience: &'a Patience<'a>,
    pub rigour: Rigour,
    pub selector: Option<&'a str>,
    pub account: String,
}

/// How the page behaved when it was signed in, which the anonymous visit is compared with.
pub(super) struct SignedInVisit {
    pub url: Url,
    pub time_to_show: Duration,
    pub settled: Look,
}

impl AccountSearch<'_> {
    /// The probe's timeout limits the wait for a loaded page to show the account. The time spent
    /// watching that the account stays is added to that.
    pub async fn see_account(&self, context_id: &str, url: &str) -> Result<SignedInVisit, String> {
        let visit = Visit::begin(context_id).await.map_err(|error| self.log_error(error, "the page did not open"))?;
        let deadline = Instant::now() + self.patience.timeout;
        loop {
            let reason = match self.load_and_watch(&visit, url).await {
                Ok(signed_in) => return Ok(signed_in),
                Err(reason) => reason,
            };
            time::sleep(POLL_INTERVAL).await;
            if Instant::now() >= deadline {
                return Err(self.patience.timed_out(&reason));
            }
        }
    }

    /// It gives up before the deadline only where loading the page again may help.
    async fn load_and_watch(&self, visit: &Visit, url: &str) -> Result<SignedInVisit, String> {
        let not_loaded = |error| self.log_error(error, "the page did not load");
        let url = visit.open(url, self.call_timeout()).await.map_err(not_loaded)?;
        let opened = Instant::now();
        let mut deadline = opened + self.call_timeout() + self.patience.timeout;
        let limits = Limits { timers: SIGN_OUT_WINDOW, requests: self.longest_watch() };
        // It starts again whenever the account disappears.
        let mut settling = None;
        let mut first_shown = None;
        // A page that is still loading can show the account before the sign-in form below it arrives.
        // That is not signing out, and gets another reason.
        let mut was_shown_when_loaded = false;
        loop {
            let look = visit.look(self.selector, self.call_timeout()).await.map_err(not_loaded)?;
            let now = Instant::now();
            if !look.is_loading {
                deadline = deadline.min(now + self.patience.timeout);
            }
            match require_account(&look, &url, &self.account) {
                Ok(()) => {
                    was_shown_when_loaded |= !look.is_loading;
                    let time_to_show = *first_shown.get_or_insert(now) - opened;
                    let is_enough = self.rigour == Rigour::Glance && !look.is_loading;
                    if is_enough || settling.get_or_insert(Settling::new(now)).has_settled(&look, limits, now) {
                        return Ok(SignedInVisit { url, time_to_show, settled: look });
                    }
                }
                Err(reason) if now >= deadline && was_shown_when_loaded => {
                    return Err(format!("it showed the account only for a moment, and then {reason}"));
                }
                Err(reason) if now >= deadline || is_outage(look.status) => return Err(reason),
                Err(_) => settling = None,
            }
            time::sleep(if look.is_loading { LOOK_INTERVAL_WHILE_LOADING } else { LOOK_INTERVAL }).await;
        }
    }

    /// How long one load of the page, or one look at it, may take.
    pub fn call_timeout(&self) -> Duration {
        self.patience.timeout.max(SIGN_OUT_WINDOW)
    }

    /// How long a page that still waits for something is watched. Some pages always wait.
    pub fn longest_watch(&self) -> Duration {
        self.call_timeout().min(LONGEST_WATCH)
    }

    /// Gives `reason` in place of the browser's error, which can quote the page and so goes only to the log.
    pub fn log_error(&self, error: readyproof_browser::Error, reason: &str) -> String {
        self.patience.log_privately(&error.message);
        reason.into()
    }
}
