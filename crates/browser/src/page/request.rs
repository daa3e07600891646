//! An HTTP request with the session's cookies.
//!
//! It is a `fetch` from a blank document at the target's own origin, in a tab kept for that. So
//! Chromium applies its cookie rules and the context's `origins`, while the application's page,
//! with its CORS and CSP rules and its service worker, is neither consulted nor disturbed.

use std::collections::BTreeMap;

use chromiumoxide::cdp::browser_protocol::{fetch, network};
use serde::Deserialize;
use serde_json::json;

use super::{Page, Tab, frames::Document};
use crate::error::{Error, Result};

/// Answered inside the browser; the server never sees it.
const BLANK_PATH: &str = "/.readyproof/blank";

const FETCH: &str = "async (url, init) => {
  const response = await fetch(url, { ...init, cache: 'no-store' });
  const { status, headers } = response;
  return { status, url: response.url, headers: Object.fromEntries(headers), body: await response.text() };
}";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HttpRequest {
    url: String,
    method: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: Option<String>,
}

impl Page {
    pub(super) async fn request(&self, request: HttpRequest) -> Result<String> {
        let url = self.absolute(&request.url).await?;
        if let Err(origin) = self.context.origins.check(&url) {
            self.context.refused.add(origin.clone());
            let message =
                format!("the request to {origin} was refused; add it to the runtime's `origins` if it is needed");
            return Err(Error::new("REQUEST_REFUSED", message));
        }
        let blank = url.join(BLANK_PATH).map_err(|_| Error::invalid("a request needs an http or https URL"))?;

        let mut slot = self.context.request_tab.lock().await;
        let tab = match &*slot {
            Some(id) => self.find_tab(id)?,
            None => self.open_request_tab().await?,
        };
        *slot = Some(tab.id.clone());
        let document = Document::of_tab(tab.clone());
        if self.until(|| self.value::<String>(&document, "location.href")).await? != blank.as_str() {
            self.navigate(&tab, &blank).await?;
        }

        let origin = url.origin().ascii_serialization();
        *self.awaited.lock() = format!("{origin} to answer");
        let init = json!({ "method": request.method.as_deref().unwrap_or("GET"), "headers": request.headers, "body": request.body });
        let response = self.run(&document, &format!("({FETCH})(...{})", json!([url.as_str(), init])), true).await?;
        // The script's own message can quote the URL or a header.
        response.map(|response| response.get().into()).map_err(|_| {
            Error::page(format!(
                "the request to {origin} failed: it is malformed, got no answer, or was redirected to another origin"
            ))
        })
    }

    async fn open_request_tab(&self) -> Result<Tab> {
        let tab = self.find_tab(&self.context.open_tab().await?)?;
        let (connection, session) = (self.context.connection(), Some(tab.session.as_str()));
        let blank = fetch::RequestPattern { url_pattern: Some(format!("*{BLANK_PATH}")), ..Default::default() };
        connection.call(session, fetch::EnableParams { patterns: Some(vec![blank]), ..Default::default() }).await?;
        connection.call(session, network::EnableParams::default()).await?;
        connection.call(session, network::SetBypassServiceWorkerParams::new(true)).await?;
        Ok(tab)
    }
}
