//! An HTTP request with the session's cookies.
//!
//! It is a `fetch` from a blank document at the target's own origin, in a tab kept for that. So
//! Chromium applies its cookie rules and the context's `origins`, while the application's page,
//! with its CORS and CSP rules and its service worker, is neither consulted nor disturbed.

use std::{collections::BTreeMap, sync::Arc};

use chromiumoxide::cdp::browser_protocol::network;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;
use url::Url;

use super::{
    call::{Call, Tab},
    document::Document,
};
use crate::{
    error::{Error, ErrorCode, Result},
    interception::BLANK_PATH,
};

const RESERVED_HEADERS: [&str; 4] = ["cookie", "host", "origin", "referer"];

/// Older browsers lack `Uint8Array`'s own base64 methods.
const FETCH: &str = "async (url, { method, headers, body, form, base64 }) => {
  if (form !== null) body = new URLSearchParams(form);
  if (base64 !== null) body = Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
  const response = await fetch(url, { method, headers, body, cache: 'no-store', referrer: '/' });
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([await response.arrayBuffer()]));
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }));
  const { status } = response;
  return { status, url: response.url, headers: Object.fromEntries(response.headers), base64: reader.result.split(',')[1] ?? '' };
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
    /// Sent as `application/x-www-form-urlencoded`.
    pub form: Option<BTreeMap<String, String>>,
    /// A binary body.
    pub base64: Option<String>,
}

#[derive(Deserialize, Serialize, TS)]
pub struct HttpResponse {
    pub status: u16,
    /// Where the redirects ended, which for a signed-out session is often the login page.
    pub url: String,
    pub headers: BTreeMap<String, String>,
    /// The whole body.
    pub base64: String,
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
        let HttpRequest { headers, body, form, base64, .. } = request;
        if [body.is_some(), form.is_some(), base64.is_some()].into_iter().filter(|is_given| *is_given).count() > 1 {
            return Err(Error::invalid("a request has one body; give `body` or `form`"));
        }
        let document = Document::of_tab(self.request_tab(blank_url).await?);

        let origin = url.origin().ascii_serialization();
        self.set_waiting_for(format!("{origin} to answer"));
        let method = request.method.as_deref().unwrap_or("GET");
        let init = json!({ "method": method, "headers": headers, "body": body, "form": form, "base64": base64 });
        let arguments = json!([url.as_str(), init]);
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
        let origin = blank_url.origin().ascii_serialization();
        connection.call(session, self.context.settings.interception.enable(Some(&origin))).await?;
        connection.call(session, network::EnableParams::default()).await?;
        connection.call(session, network::SetBypassServiceWorkerParams { bypass: true }).await?;
        self.navigate(&tab, blank_url).await?;
        Ok(tab.id)
    }
}
