//! What the network's events have said about the document in a watched tab, and about the scripts and
//! data that it asks for. It does no I/O, and keeps no query or header.

use std::collections::{HashMap, HashSet};

use readyproof_http::is_outage;
use serde::{Deserialize, de::IgnoredAny};
use url::{Position, Url};

use crate::{connection::Event, origins::Origins};

#[derive(Default)]
pub struct Traffic {
    tab_id: String,
    document_request: String,
    error_status: Option<u16>,
    may_change_unasked: bool,
    /// The origin and path of each request for a script or data, by the request's id.
    requests: HashMap<String, String>,
    /// By id.
    open_requests: HashSet<String>,
    /// By origin and path, so that two visits can be compared.
    failed_requests: HashSet<String>,
}

/// The fields in use, of every kind of event that is followed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NetworkEvent {
    request_id: String,
    loader_id: Option<String>,
    frame_id: Option<String>,
    r#type: Option<String>,
    request: Option<Request>,
    response: Option<Response>,
    /// The real status, even of an answer that the browser keeps from the page.
    status_code: Option<u16>,
    #[serde(default)]
    canceled: bool,
    cors_error_status: Option<IgnoredAny>,
    blocked_reason: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Request {
    url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: u16,
    mime_type: String,
    headers: HashMap<String, IgnoredAny>,
}

impl Traffic {
    pub fn of_tab(tab_id: &str) -> Self {
        Self { tab_id: tab_id.into(), ..Self::default() }
    }

    /// The document's status, if that is 400 or more.
    pub fn error_status(&self) -> Option<u16> {
        self.error_status
    }

    /// It came with a `Refresh` header, or has opened a socket or a stream that its server can push to.
    pub fn may_change_unasked(&self) -> bool {
        self.may_change_unasked
    }

    pub fn has_open_requests(&self) -> bool {
        !self.open_requests.is_empty()
    }

    pub fn failed_requests(&self) -> HashSet<String> {
        self.failed_requests.clone()
    }

    pub fn observe(&mut self, event: &Event, origins: &Origins) {
        let Some(details) = event.params::<NetworkEvent>() else { return };
        match event.method {
            "Network.requestWillBeSent" => self.start(details, origins),
            "Network.responseReceived" | "Network.responseReceivedExtraInfo" => self.answer(details),
            "Network.webSocketCreated" => self.may_change_unasked = true,
            "Network.loadingFinished" => {
                self.open_requests.remove(&details.request_id);
            }
            "Network.loadingFailed" => self.fail(details),
            _ => {}
        }
    }

    /// A redirect starts the same request again.
    fn start(&mut self, details: NetworkEvent, origins: &Origins) {
        if details.frame_id.as_ref() != Some(&self.tab_id) {
            return;
        }
        // A worker's script has no loader, and its end is reported to the worker alone.
        let is_of_document = details.loader_id.is_some_and(|id| !id.is_empty());
        let url = details.request.and_then(|request| Url::parse(&request.url).ok());
        let allowed_url = url.filter(|url| origins.check(url).is_ok());
        match (details.r#type.as_deref(), allowed_url) {
            (Some("Document"), _) => {
                *self = Self { document_request: details.request_id, ..Self::of_tab(&self.tab_id) }
            }
            (Some("EventSource"), _) => self.may_change_unasked = true,
            (Some("Script" | "Fetch" | "XHR"), Some(url)) if is_of_document => {
                self.requests.insert(details.request_id.clone(), url[..Position::AfterPath].into());
                self.open_requests.insert(details.request_id);
            }
            _ => {
                self.requests.remove(&details.request_id);
                self.open_requests.remove(&details.request_id);
            }
        }
    }

    fn fail(&mut self, details: NetworkEvent) {
        let was_open = self.open_requests.remove(&details.request_id);
        let was_stopped_by_browser =
            details.canceled || details.cors_error_status.is_some() || details.blocked_reason.is_some();
        if was_open
            && !was_stopped_by_browser
            && let Some(path) = self.requests.get(&details.request_id)
        {
            self.failed_requests.insert(path.clone());
        }
    }

    fn answer(&mut self, details: NetworkEvent) {
        let response = details.response.as_ref();
        let Some(status) = response.map(|response| response.status).or(details.status_code) else { return };
        if details.request_id == self.document_request {
            if status >= 400 {
                self.error_status = Some(status);
            }
            if let Some(response) = response {
                self.may_change_unasked |= response.headers.keys().any(|name| name.eq_ignore_ascii_case("refresh"));
            }
        } else if let Some(path) = self.requests.get(&details.request_id) {
            if is_outage(status) {
                self.failed_requests.insert(path.clone());
            }
            let is_stream = response.is_some_and(|response| response.mime_type == "text/event-stream");
            self.may_change_unasked |= is_stream;
            // A stream never ends, and nor does a refusal whose body the page leaves unread.
            if is_stream || status >= 400 {
                self.open_requests.remove(&details.request_id);
            }
        }
    }
}
