//! An HTTP request with the session's cookies.
//!
//! It is a `fetch` from a blank document at the target's own origin, in a tab kept for that. So
//! Chromium applies its cookie rules and the context's `origins`, while the application's page,
//! with its CORS and CSP rules and its service worker, is neither consulted nor disturbed.

use std::{collections::BTreeMap, sync::Arc};

use chromiumoxide::cdp::browser_protocol::{fetch, network};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::{Page, Tab, frames::Document};
use crate::error::{Error, Result};

/// Answered inside the browser; the server never sees it.
const BLANK_PATH: &str = "/.readyproof/blank";

const RESERVED_HEADERS: [&str; 4] = ["cookie", "host", "origin", "referer"];

const FETCH: &str = "async (url, init) => {
  const response = await fetch(url, { ...init, cache: 'no-store', referrer: '/' });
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

        if let Some(name) = request.headers.keys().find(|name| RESERVED_HEADERS.contains(&name.to_lowercase().as_str()))
        {
            return Err(Error::invalid(format!("the browser sets `{name}` itself, and would drop yours")));
        }
        let document = Document::of_tab(self.request_tab(blank).await?);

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

    async fn request_tab(&self, blank: Url) -> Result<Tab> {
        let cell = Arc::clone(self.context.request_tabs.lock().entry(blank.clone()).or_default());
        let opened = cell.get_or_try_init(|| async {
            let tab = self.open_request_tab().await?;
            self.navigate(&tab, &blank).await.map(|()| tab.id)
        });
        self.find_tab(opened.await?)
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
