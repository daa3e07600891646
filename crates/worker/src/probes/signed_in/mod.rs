//! Checks, with the bridge's own verbs, that a page names the account, and that it does not for a
//! visitor who has not signed in.

use std::time::Duration;

use readyproof_browser::{close_context, open_context_like, watch_context};
use readyproof_runner::ContextFault;
use serde::{Deserialize, Serialize};
use tokio::time::{self, Instant};

use super::{Miss, POLL_INTERVAL, Probing};
use crate::bridge::{Desk, Verb};

/// The least time that a page gets to show the text to an anonymous visitor.
const ANONYMOUS_WAIT: Duration = Duration::from_millis(250);

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a signed-in probe")]
pub struct SignedInCheck {
    pub url: String,
    selector: Option<String>,
    /// The text that names the account.
    r#as: String,
}

impl SignedInCheck {
    pub(super) async fn observe(&self, probing: &Probing<'_>) -> Result<(), String> {
        let context_id = probing.packet.context_id().ok_or("it needs the `browser` executor")?;
        let (url, account) = (probing.access.expand_url(&self.url)?, probing.expected(&self.r#as)?);
        let desk = Desk::at(Some(context_id), None);
        let logged = |error: String, reason: &str| {
            probing.log.write(&probing.label, &error);
            Miss::Retry(reason.into())
        };
        let navigate = || async {
            desk.answer(Verb::Navigate { url: url.clone() })
                .await
                .map(drop)
                .map_err(|error| logged(error, "the page did not load"))
        };
        probing.poll(navigate).await?;

        let loaded = Instant::now();
        let shown = || async {
            let is_shown = shows(context_id, self.selector.clone(), &account, POLL_INTERVAL).await == Ok(true);
            is_shown.then_some(()).ok_or(Miss::Retry("the page did not name the account; check the login".into()))
        };
        probing.poll(shown).await?;
        // A page that draws itself late gets at least as long to do so again.
        self.fails_anonymously(context_id, &url, &account, ANONYMOUS_WAIT.max(loaded.elapsed() * 2), probing).await
    }

    async fn fails_anonymously(
        &self,
        model: &str,
        url: &str,
        account: &str,
        wait: Duration,
        probing: &Probing<'_>,
    ) -> Result<(), String> {
        let inconclusive = |error: String| {
            probing.log.write(&probing.label, &error);
            "the same check could not be tried in an anonymous context".to_owned()
        };
        let anonymous = open_context_like(model).await.map_err(|error| inconclusive(error.message))?.context_id;
        let check = async {
            let loaded =
                Desk::at(Some(&anonymous), Some(probing.timeout)).answer(Verb::Navigate { url: url.into() }).await;
            let seen = match loaded {
                Ok(_) => self.appears_within(wait, &anonymous, account, probing.timeout).await,
                Err(error) => Err(error),
            };
            match (watch_context(&anonymous).and_then(|watch| watch.fault()), seen) {
                (_, Ok(true)) => {
                    Err("an anonymous visitor passes it too; look for text that only this account sees".into())
                }
                // Being sent to a sign-in service elsewhere is how many applications say no.
                (Some(ContextFault::NavigationRefused(_)), _) | (None, Ok(false)) => Ok(()),
                (None, Err(error))
                    if error.contains("ERR_HTTP_RESPONSE_CODE_FAILURE") || error.contains("AUTH_CREDENTIALS") =>
                {
                    Ok(())
                }
                (None, Err(error)) => Err(inconclusive(error)),
                (Some(fault), _) => Err(inconclusive(fault.to_string())),
            }
        };
        let result = probing.stop.run_until_cancelled(check).await;
        close_context(&anonymous).await.map_err(|error| inconclusive(error.message))?;
        result.unwrap_or(Err("it was stopped".into()))
    }

    /// A page that is too busy to answer has not shown that it lacks the text, so the last look waits.
    async fn appears_within(
        &self,
        wait: Duration,
        context_id: &str,
        account: &str,
        timeout: Duration,
    ) -> Result<bool, String> {
        let until = Instant::now() + wait;
        while Instant::now() < until {
            if shows(context_id, self.selector.clone(), account, POLL_INTERVAL).await == Ok(true) {
                return Ok(true);
            }
            time::sleep(POLL_INTERVAL / 4).await;
        }
        let is_on_page = shows(context_id, None, account, timeout).await?;
        let Some(selector) = self.selector.clone() else { return Ok(is_on_page) };
        // An element that is not there also ends in a timeout.
        let patience = if is_on_page { timeout } else { POLL_INTERVAL };
        Ok(shows(context_id, Some(selector), account, patience).await == Ok(true))
    }
}

async fn shows(context_id: &str, target: Option<String>, account: &str, timeout: Duration) -> Result<bool, String> {
    let answer = Desk::at(Some(context_id), Some(timeout)).answer(Verb::ReadText { target }).await?;
    Ok(names(answer["text"].as_str().unwrap_or_default(), account))
}

/// Whole words only, so that `ann` is not found in `joanna` or `ann.admin`. Case is ignored, since
/// a style sheet can change it.
fn names(text: &str, account: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let (text, account) = (plain(text), plain(account));
    text.match_indices(&account).any(|(start, _)| {
        !continues_word(text[..start].chars().rev()) && !continues_word(text[start + account.len()..].chars())
    })
}

/// `beyond` leads away from the word. Scripts that are written without spaces have no boundary to look for.
fn continues_word(mut beyond: impl Iterator<Item = char>) -> bool {
    let next = beyond.next().and_then(|next| if ".+".contains(next) { beyond.next() } else { Some(next) });
    next.is_some_and(|next| next.is_ascii_alphanumeric() || "_-@".contains(next) || next.is_lowercase())
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn an_account_is_named_only_as_a_whole() {
        for (text, account) in [("Hello, QA.", "qa"), ("qa. Sign out", "qa"), ("<ada@example.com>", "ada@example.com")]
        {
            assert!(names(text, account), "{text}");
        }
        for text in ["ada.admin", "not.ada", "ada+ci", "ada@example.com", "canada", "ada-2"] {
            assert!(!names(text, "ada"), "{text}");
        }
        assert!(!names("ada@example.com.au", "ada@example.com"));
    }
}
