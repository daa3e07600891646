//! Copies a sign-in from one context into another: its cookies, and its origin's two kinds of web storage.

use chromiumoxide::cdp::browser_protocol::{
    network::{CookieParam, GetCookiesParams},
    page::{AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams},
    storage,
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value, value::RawValue};

use super::call::Call;
use crate::error::{Error, Result};

const READ_STORAGE: &str = "[location.origin, ...[localStorage, sessionStorage].map((store) =>
  Array.from({ length: store.length }, (_, index) => [store.key(index), store.getItem(store.key(index))]))]";

/// It runs before the page's own scripts, and leaves alone a page that has since changed its storage and reloaded.
const WRITE_STORAGE: &str = "(origin, local, session) => {
  if (window !== top || location.origin !== origin || localStorage.length + sessionStorage.length > 0) return;
  for (const [key, value] of local) localStorage.setItem(key, value);
  for (const [key, value] of session) sessionStorage.setItem(key, value);
}";

/// All of it is secret.
pub struct SignedInState {
    cookies: Vec<CookieParam>,
    /// The arguments of `WRITE_STORAGE`. They stay text, since a page's strings need not be valid Unicode.
    storage: Box<RawValue>,
}

#[derive(Deserialize)]
struct Cookies {
    cookies: Vec<Map<String, Value>>,
}

impl Call<'_> {
    pub async fn capture_state(&self) -> Result<SignedInState> {
        let storage =
            self.retry(|| async { self.value_of(&self.parsed_document().await?, READ_STORAGE).await }).await?;
        let command = storage::GetCookiesParams { browser_context_id: Some(self.context.protocol_id()) };
        let Cookies { cookies } = self.context.connection.call_as(None, command).await?;
        let cookies = cookies.into_iter().map(as_cookie_to_set).collect::<serde_json::Result<_>>();
        Ok(SignedInState { cookies: cookies.map_err(|_| Error::page_failed("a cookie cannot be copied"))?, storage })
    }

    /// It ends with the tab at `url`.
    pub async fn restore_state(&self, state: &SignedInState, url: &str) -> Result<()> {
        let connection = &self.context.connection;
        let browser_context_id = Some(self.context.protocol_id());
        let set_cookies = storage::SetCookiesParams { cookies: state.cookies.clone(), browser_context_id };
        connection.call_as::<IgnoredAny>(None, set_cookies).await?;
        let tab = self.tab().await?;
        let script =
            AddScriptToEvaluateOnNewDocumentParams::new(format!("({WRITE_STORAGE})(...{})", state.storage.get()));
        let identifier = connection.call(Some(&tab.session), script).await?.identifier;
        let arrived = self.goto(url).await;
        connection.notify(Some(&tab.session), RemoveScriptToEvaluateOnNewDocumentParams::new(identifier));
        arrived
    }

    /// What the browser would send to that URL.
    pub async fn cookie_header(&self, url: &str) -> Result<String> {
        let command = GetCookiesParams { urls: Some(vec![url.into()]) };
        let Cookies { cookies } = self.context.connection.call_as(Some(&self.tab().await?.session), command).await?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let pairs: Vec<_> =
            cookies.iter().map(|cookie| format!("{}={}", text(&cookie["name"]), text(&cookie["value"]))).collect();
        Ok(pairs.join("; "))
    }
}

fn as_cookie_to_set(mut cookie: Map<String, Value>) -> serde_json::Result<CookieParam> {
    // Its expiry of -1 would make a session cookie one that has expired.
    if cookie.get("session") == Some(&Value::Bool(true)) {
        cookie.remove("expires");
    }
    serde_json::from_value(cookie.into())
}
