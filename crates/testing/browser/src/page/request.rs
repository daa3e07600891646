//! An HTTP request with the session's cookies.
//!
//! It is a `fetch` from a blank document at the target's own origin, in a tab kept for that. So
//! Chromium applies its cookie rules and the context's `origins`, while the application's page,
//! with its CORS and CSP rules and its service worker, is neither consulted nor disturbed.

use std::{collections::BTreeMap, sync::Arc};

use chromiumoxide::cdp::browser_protocol::{fetch, network};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;
use url::Url;

use super::{
    call::{Call, Tab},
    document::Document,
};
use crate::error::{Error, ErrorCode, Result};

/// Answered inside the browser; the server never sees it.
const BLANK_PATH: &str = "/.readyproof/blank";

const RESERVED_HEADERS: [&str; 4] = ["cookie", "host", "origin", "referer"];

const FETCH: &str = "async (url, init) => {
  const response = await fetch(url, { ...init, cache: 'no-store', referrer: '/' });
  const { status, headers } = response;
  return { status, url: response.url, headers: Object.fromEntries(headers), body: await response.text() };
}";

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct HttpRequest {
    pub url: String,
    pub method: Option<String>,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
}

#[derive(Deserialize, Serialize, TS)]
#[ts(rename = "PageResponse")]
pub struct HttpResponse {
    pub status: u16,
    /// Where the redirects ended, which for a signed-out session is often the login page.
    pub url: String,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Call<'_> {
    pub async fn request(&self, request: &HttpRequest) -> Result<HttpResponse> {
        let url = self.absolute_url(&request.url).await?;
        if let Err(origin) = self.context.settings.origins.check(&url) {
            self.context.refused.add(origin.clone());
            let message =
                format!("the request to {origin} was refused; add it to the runtime's `origins` if it is needed");
            return Err(Error::new(ErrorCode::RequestRefused, message));
        }
        let blank_url = url.join(BLANK_PATH).map_err(|_| Error::invalid("a request needs an http or https URL"))?;
        for name in request.headers.keys() {
            if RESERVED_HEADERS.contains(&name.to_lowercase().as_str()) {
                return Err(Error::invalid(format!("the browser sets `{name}` itself, and would drop yours")));
            }
        }
        let document = Document::of_tab(self.request_tab(blank_url).await?);

        let origin = url.origin().ascii_serialization();
        self.set_waiting_for(format!("{origin} to answer"));
        let method = request.method.as_deref().unwrap_or("GET");
        let arguments = json!([url.as_str(), { "method": method, "headers": request.headers, "body": request.body }]);
        let completion = self.run_script(&document, &format!("({FETCH})(...{arguments})")).await?;
        // The script's own message can quote the URL or a header.
        completion.value().map_err(|_| {
            Error::page_failed(format!(
                "the request to {origin} failed: it is malformed, got no answer, or was redirected to another origin"
            ))
        })
    }

    /// The tab that shows `blank_url`. The first request to an origin opens it.
    async fn request_tab(&self, blank_url: Url) -> Result<Tab> {
        let tab_id = Arc::clone(self.context.request_tabs.lock().entry(blank_url.clone()).or_default());
        self.find_tab(tab_id.get_or_try_init(|| self.open_request_tab(&blank_url)).await?)
    }

    async fn open_request_tab(&self, blank_url: &Url) -> Result<String> {
        let tab = self.find_tab(&self.context.open_tab().await?)?;
        let connection = &self.context.connection;
        let session = Some(tab.session.as_str());
        let blank = fetch::RequestPattern { url_pattern: Some(format!("*{BLANK_PATH}")), ..Default::default() };
        connection.call(session, fetch::EnableParams { patterns: Some(vec![blank]), ..Default::default() }).await?;
        connection.call(session, network::EnableParams::default()).await?;
        connection.call(session, network::SetBypassServiceWorkerParams { bypass: true }).await?;
        self.navigate(&tab, blank_url).await?;
        Ok(tab.id)
    }
}
