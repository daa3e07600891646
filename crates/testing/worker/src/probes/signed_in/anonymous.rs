//! The control: the same page in a new context must settle without the account. A visit that saw
//! nothing, such as a 503 or a page that has not drawn, shows nothing.

use readyproof_browser::{Look, Visit, close_context, open_context_like, watch_context};
use readyproof_runner::ContextFault;
use tokio::time::{self, Instant};

use super::{
    LOOK_INTERVAL, MOMENT, Search, SignedIn,
    page::{asks_for_password, names},
    settling::{Limits, Settling},
};
use crate::probes::{Miss, POLL_INTERVAL, words::has_whole};

/// Many applications hide a private page behind a 404.
const REFUSALS: [u16; 4] = [401, 403, 404, 410];

const MAX_PLACEHOLDER_BYTES: usize = 200;

impl Search<'_> {
    pub(super) async fn require_anonymous_lacks(&self, model: &str, signed_in: &SignedIn) -> Result<(), String> {
        let untried = |error| self.logged(error, "the same check could not be tried in an anonymous context");
        let context_id = open_context_like(model).await.map_err(untried)?.context_id;
        let visiting = async {
            let visit = Visit::begin(&context_id).await.map_err(untried)?;
            self.visit_until_seen(&context_id, &visit, signed_in).await
        };
        let result = self.probing.unless_stopped(visiting).await;
        close_context(&context_id).await.map_err(untried)?;
        result
    }

    async fn visit_until_seen(&self, context_id: &str, visit: &Visit, signed_in: &SignedIn) -> Result<(), String> {
        let deadline = Instant::now() + self.probing.timeout;
        loop {
            let seen = self.visit_once(visit, signed_in).await;
            let fault = watch_context(context_id).and_then(|watch| watch.fault());
            match (seen, fault) {
                (Err(Miss::Final(reason)), _) => return Err(reason),
                // Being sent to a sign-in service elsewhere is how many applications say no.
                (Ok(()), None) | (_, Some(ContextFault::NavigationRefused(_))) => return Ok(()),
                (_, Some(fault)) => return Err(format!("in the anonymous context, {fault}")),
                (Err(Miss::Retry(reason)), None) if Instant::now() >= deadline => {
                    return Err(format!("an anonymous visit showed nothing to compare with: {reason}"));
                }
                (Err(Miss::Retry(_)), None) => time::sleep(POLL_INTERVAL).await,
            }
        }
    }

    async fn visit_once(&self, visit: &Visit, signed_in: &SignedIn) -> Result<(), Miss> {
        let not_loaded = |error| Miss::Retry(self.logged(error, "the page did not load"));
        visit.open(signed_in.url.as_str(), self.patience()).await.map_err(not_loaded)?;
        let opened = Instant::now();
        let mut settling = Settling::new(opened);
        loop {
            let look = visit.look(self.selector, self.patience()).await.map_err(not_loaded)?;
            if REFUSALS.contains(&look.status) {
                return Ok(());
            }
            if !(200..300).contains(&look.status) {
                return Err(Miss::Retry(format!("the page's status was {}", look.status)));
            }
            if names(&look.content.selected_text, &self.account) {
                let reason = "an anonymous visitor passes it too; look for text that only this account sees";
                return Err(Miss::Final(reason.into()));
            }
            // A page that draws itself late gets twice as long to do so again.
            let (now, time_to_draw) = (Instant::now(), signed_in.time_to_show * 2);
            let wait = if asks_for_password(&look.content) { MOMENT } else { self.longest_watch() };
            let limits = Limits { timers: wait.max(time_to_draw), requests: wait.max(time_to_draw) };
            if settling.has_settled(&look, limits, now) && now - opened >= time_to_draw {
                match require_drawn(&look, &signed_in.settled) {
                    // It may yet be drawn by something that we cannot see coming.
                    Err(_) if now - opened < limits.timers && look.failed_requests.is_empty() => {}
                    drawn => return drawn.map_err(|reason| Miss::Retry(reason.into())),
                }
            }
            time::sleep(LOOK_INTERVAL).await;
        }
    }
}

/// A request that never ends, or that fails, means nothing if it does so on the signed-in page too.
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
