//! Checks that a good, settled page shows the account, and that it does not for a visitor who has
//! not signed in. It uses the tab that a worker would get, and leaves it on that page.

mod anonymous;
mod page;
mod settling;

use std::time::Duration;

use readyproof_browser::{Look, Visit, is_outage};
use serde::{Deserialize, Serialize};
use tokio::time::{self, Instant};
use url::Url;

use self::settling::{Limits, Settling};
use super::{POLL_INTERVAL, Probing};

/// A page that signs out within this time of showing the account was never signed in.
const MOMENT: Duration = Duration::from_secs(3);
/// Two of these fit in a test's default `timeoutMs`.
const LONGEST_WATCH: Duration = Duration::from_secs(10);
const LOOK_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a signed-in probe")]
pub struct SignedInCheck {
    pub url: String,
    pub selector: Option<String>,
    /// The text that names the account.
    pub r#as: String,
}

/// The check, with its variables filled in.
struct Search<'a> {
    probing: &'a Probing<'a>,
    selector: Option<&'a str>,
    account: String,
}

/// How the page behaved when it was signed in, which the anonymous visit is compared with.
struct SignedIn {
    url: Url,
    time_to_show: Duration,
    settled: Look,
}

impl SignedInCheck {
    pub(super) async fn observe(&self, probing: &Probing<'_>) -> Result<(), String> {
        let context_id = probing.packet.context_id().ok_or("it needs the `browser` executor")?;
        let url = probing.access.expand_url(&self.url)?;
        let search = Search { probing, selector: self.selector.as_deref(), account: probing.expected(&self.r#as)? };
        let signed_in = probing.unless_stopped(search.see_account(context_id, &url)).await?;
        search.require_anonymous_lacks(context_id, &signed_in).await
    }
}

impl Search<'_> {
    /// The probe's timeout limits the wait for a loaded page to show the account. Watching it stay comes on top.
    async fn see_account(&self, context_id: &str, url: &str) -> Result<SignedIn, String> {
        let visit = Visit::begin(context_id).await.map_err(|error| self.logged(error, "the page did not open"))?;
        let deadline = Instant::now() + self.probing.timeout;
        loop {
            let reason = match self.see_account_once(&visit, url).await {
                Ok(signed_in) => return Ok(signed_in),
                Err(reason) => reason,
            };
            time::sleep(POLL_INTERVAL).await;
            if Instant::now() >= deadline {
                return Err(self.probing.timed_out(&reason));
            }
        }
    }

    /// It errs early only where loading the page again may help.
    async fn see_account_once(&self, visit: &Visit, url: &str) -> Result<SignedIn, String> {
        let not_loaded = |error| self.logged(error, "the page did not load");
        let url = visit.open(url, self.patience()).await.map_err(not_loaded)?;
        let opened = Instant::now();
        let mut deadline = opened + self.patience() + self.probing.timeout;
        let limits = Limits { timers: MOMENT, requests: self.longest_watch() };
        let (mut showing, mut time_to_show) = (None, None);
        // Half a page can show the account and not yet the form below it, which is no signing out.
        let mut was_shown_when_loaded = false;
        loop {
            let look = visit.look(self.selector, self.patience()).await.map_err(not_loaded)?;
            let now = Instant::now();
            if !look.is_loading {
                deadline = deadline.min(now + self.probing.timeout);
            }
            match page::require_account(&look, &url, &self.account) {
                Ok(()) => {
                    was_shown_when_loaded |= !look.is_loading;
                    let time_to_show = *time_to_show.get_or_insert(now - opened);
                    if showing.get_or_insert(Settling::new(now)).has_settled(&look, limits, now) {
                        return Ok(SignedIn { url, time_to_show, settled: look });
                    }
                }
                Err(reason) if now >= deadline && was_shown_when_loaded => {
                    return Err(format!("it showed the account only for a moment, and then {reason}"));
                }
                Err(reason) if now >= deadline || is_outage(look.status) => return Err(reason),
                Err(_) => showing = None,
            }
            time::sleep(LOOK_INTERVAL).await;
        }
    }

    /// How long the page or its server may take over one thing.
    fn patience(&self) -> Duration {
        self.probing.timeout.max(MOMENT)
    }

    /// How long a page that still waits for something is watched. Some always do.
    fn longest_watch(&self) -> Duration {
        self.patience().min(LONGEST_WATCH)
    }

    /// The browser's error can quote the page, so only `reason` goes further than the log.
    fn logged(&self, error: readyproof_browser::Error, reason: &str) -> String {
        self.probing.log.write(&self.probing.label, &error.message);
        reason.into()
    }
}
