//! The control: in a new context, the same page must settle without the account. A visit that got a 503,
//! or a page that has not drawn, proves nothing and is repeated.

use readyproof_browser::{Look, Visit, close_context, open_context_like, watch_context};
use readyproof_runner::ContextFault;
use readyproof_steps::words::has_whole;
use tokio::time::{self, Instant};

use super::{
    page::{asks_for_password, names_account},
    search::{AccountSearch, LOOK_INTERVAL, SIGN_OUT_WINDOW, SignedInVisit},
    settling::{Limits, Settling},
};
use crate::probes::probing::{POLL_INTERVAL, TryError};

/// Many applications hide a private page behind a 404.
const REFUSALS: [u16; 4] = [401, 403, 404, 410];

const MAX_PLACEHOLDER_BYTES: usize = 200;

impl AccountSearch<'_> {
    pub async fn require_absent_when_anonymous(
        &self,
        signed_in_context: &str,
        signed_in: &SignedInVisit,
    ) -> Result<(), String> {
        let not_tried = |error| self.log_error(error, "the same check could not be tried in an anonymous context");
        let context_id = open_context_like(signed_in_context).await.map_err(not_tried)?.context_id;
        let visiting = async {
            let visit = Visit::begin(&context_id).await.map_err(not_tried)?;
            self.visit_until_seen(&context_id, &visit, signed_in).await
        };
        let result = self.patience.unless_stopped(visiting).await;
        close_context(&context_id).await.map_err(not_tried)?;
        result
    }

    async fn visit_until_seen(&self, context_id: &str, visit: &Visit, signed_in: &SignedInVisit) -> Result<(), String> {
        let deadline = Instant::now() + self.patience.timeout;
        loop {
            let seen = self.visit_once(visit, signed_in).await;
            let fault = watch_context(context_id).and_then(|watch| watch.fault());
            match (seen, fault) {
                (Err(TryError::Final(reason)), _) => return Err(reason),
                // Being sent to a sign-in service elsewhere is how many applications say no.
                (Ok(()), None) | (_, Some(ContextFault::NavigationRefused(_))) => return Ok(()),
                (_, Some(fault)) => return Err(format!("in the anonymous context, {fault}")),
                (Err(TryError::Retry(reason)), None) if Instant::now() >= deadline => {
                    return Err(format!("an anonymous visit showed nothing to compare with: {reason}"));
                }
                (Err(TryError::Retry(_)), None) => time::sleep(POLL_INTERVAL).await,
            }
        }
    }

    async fn visit_once(&self, visit: &Visit, signed_in: &SignedInVisit) -> Result<(), TryError> {
        let not_loaded = |error| TryError::Retry(self.log_error(error, "the page did not load"));
        visit.open(signed_in.url.as_str(), self.call_timeout()).await.map_err(not_loaded)?;
        let opened = Instant::now();
        let mut settling = Settling::new(opened);
        loop {
            let look = visit.look(self.selector, self.call_timeout()).await.map_err(not_loaded)?;
            if REFUSALS.contains(&look.status) {
                return Ok(());
            }
            if !(200..300).contains(&look.status) {
                return Err(TryError::Retry(format!("the page's status was {}", look.status)));
            }
            if names_account(&look.content.selected_text, &self.account) {
                let reason = "an anonymous visitor passes it too; look for text that only this account sees";
                return Err(TryError::Final(reason.into()));
            }
            // A page that draws itself late gets twice as long to do so again.
            let time_to_draw = signed_in.time_to_show * 2;
            let wait = if asks_for_password(&look.content) { SIGN_OUT_WINDOW } else { self.longest_watch() };
            let limits = Limits { timers: wait.max(time_to_draw), requests: wait.max(time_to_draw) };
            let now = Instant::now();
            if settling.has_settled(&look, limits, now) && now - opened >= time_to_draw {
                match require_drawn(&look, &signed_in.settled) {
                    // Keep watching: something that we cannot see, such as a worker, may still draw it.
                    Err(_) if now - opened < limits.timers && look.failed_requests.is_empty() => {}
                    drawn => return drawn.map_err(|reason| TryError::Retry(reason.into())),
                }
            }
            time::sleep(LOOK_INTERVAL).await;
        }
    }
}

/// Errs with why the page may not be complete. A request that fails or never ends is ignored if it
/// does the same on the signed-in page.
fn require_drawn(look: &Look, signed_in: &Look) -> Result<(), &'static str> {
    let content = &look.content;
    if !look.failed_requests.is_subset(&signed_in.failed_requests) {
        return Err("a request of the page got a 429, a 5xx or no answer");
    }
    if asks_for_password(content) {
        return Ok(());
    }
    if look.has_open_requests && !signed_in.has_open_requests {
        return Err("the page still waited for its server");
    }
    if content.forms.is_empty() && is_placeholder(&content.text) {
        return Err("the page drew nothing");
    }
    Ok(())
}

fn is_placeholder(text: &str) -> bool {
    let text = text.to_lowercase();
    let is_waiting = ["loading", "please wait", "one moment"].iter().any(|words| has_whole(&text, words));
    !text.contains(char::is_alphanumeric) || (is_waiting && text.len() <= MAX_PLACEHOLDER_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_with_no_words_or_only_a_short_wait_has_not_drawn() {
        for text in ["", " … ", "Shop\nLoading your orders…", "Please wait", "One moment."] {
            assert!(is_placeholder(text), "{text}");
        }
        let article = format!("Loading a van. {}", "Lift with care. ".repeat(20));
        for text in ["Welcome", "ようこそ", "Downloading is free", &article] {
            assert!(!is_placeholder(text), "{text}");
        }
    }
}
