//! Answers the requests that Chromium pauses: a request tab's blank document, and HTTP Basic challenges.
//!
//! Credentials are given only in answer to a challenge. Chromium then sends them to that origin by
//! itself, and never along a redirect to another, as it would a header that we added.

use std::{collections::HashSet, sync::Arc};

use chromiumoxide::cdp::browser_protocol::fetch::{self, AuthChallengeResponse, AuthChallengeResponseResponse};
use chromiumoxide::cdp::browser_protocol::{network, page};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use parking_lot::Mutex;
use readyproof_http::{BasicAuth, Credentials};
use serde::Deserialize;
use url::Url;

use crate::{
    connection::{Connection, Event},
    settings::ContextSettings,
};

/// Answered inside the browser; the server never sees it.
pub const BLANK_PATH: &str = "/.readyproof/blank";

/// Chromium cannot pause a socket's messages.
pub const SILENT_SOCKETS: &str =
    "void (WebSocket[Symbol.for('send')] ??= WebSocket.prototype.send, WebSocket.prototype.send = () => {})";
const WORKING_SOCKETS: &str =
    "void (WebSocket.prototype.send = WebSocket[Symbol.for('send')] ?? WebSocket.prototype.send)";

#[derive(Clone)]
pub struct Interception {
    credentials: Credentials,
    /// The requests that have been given credentials. A second challenge means that those were wrong.
    answered: Arc<Mutex<HashSet<SessionRequest>>>,
}

/// A request's id alone would not do: each new browser counts them from the start.
type SessionRequest = (Option<String>, fetch::RequestId);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused {
    request_id: fetch::RequestId,
    request: Request,
    auth_challenge: Option<Challenge>,
}

#[derive(Deserialize)]
struct Request {
    url: String,
    method: String,
}

#[derive(Deserialize)]
struct Challenge {
    source: Option<String>,
    origin: String,
    scheme: String,
}

/// Has Chromium pause every request of the session, for `answer` to judge.
pub fn drop_changes_in(connection: &Connection, session: &str) {
    let session = Some(session);
    connection.notify(session, fetch::EnableParams { patterns: None, handle_auth_requests: Some(true) });
    // What a service worker sends on is not paused.
    connection.notify(session, network::EnableParams::default());
    connection.notify(session, network::SetBypassServiceWorkerParams { bypass: true });
    connection.notify(session, page::AddScriptToEvaluateOnNewDocumentParams::new(SILENT_SOCKETS));
}

/// Its requests are still paused, and `answer` lets them through.
pub fn restore_sockets_in(connection: &Connection, session: &str) {
    // A new document runs such scripts in the order in which they were added.
    connection.notify(Some(session), page::AddScriptToEvaluateOnNewDocumentParams::new(WORKING_SOCKETS));
    connection.notify(Some(session), EvaluateParams::new(WORKING_SOCKETS));
}

pub fn can_change_state(method: &str) -> bool {
    !["GET", "HEAD", "OPTIONS"].contains(&method)
}

/// Takes every event of the `Fetch` domain. `drops_changes` is the context's.
pub fn answer(connection: &Connection, event: &Event, settings: &ContextSettings, drops_changes: bool) {
    let Some(Paused { request_id, request, auth_challenge }) = event.params() else { return };
    if let Some(challenge) = auth_challenge {
        let in_session = (event.session.map(String::from), request_id.clone());
        let response = settings.interception.respond_to(&challenge, in_session);
        connection.notify(event.session, fetch::ContinueWithAuthParams::new(request_id, response));
    } else if drops_changes && can_change_state(&request.method) {
        // An aborted navigation leaves the page as it was, with no error page.
        connection.notify(event.session, fetch::FailRequestParams::new(request_id, network::ErrorReason::Aborted));
    } else if Url::parse(&request.url).is_ok_and(|url| url.path() == BLANK_PATH) {
        let blank = fetch::FulfillRequestParams {
            response_headers: Some(vec![fetch::HeaderEntry::new("Content-Type", "text/html")]),
            body: Some(String::new().into()),
            ..fetch::FulfillRequestParams::new(request_id, 200)
        };
        connection.notify(event.session, blank);
    } else {
        connection.notify(event.session, fetch::ContinueRequestParams::new(request_id));
    }
}

impl Interception {
    pub fn new(credentials: Credentials) -> Self {
        Self { credentials, answered: Arc::default() }
    }

    pub fn has_credentials(&self) -> bool {
        self.credentials.origins().next().is_some()
    }

    /// Chromium reports the challenges of paused requests only, so all to an origin with credentials are paused.
    /// So are all of a request tab, where a full browser would wait for someone to type a password.
    pub fn enable(&self, request_tab_origin: Option<&str>) -> fetch::EnableParams {
        let mut origins: Vec<_> = self.credentials.origins().collect();
        origins.extend(request_tab_origin);
        let urls = origins.into_iter().map(|origin| format!("{origin}/*"));
        let patterns = urls.map(|url| fetch::RequestPattern { url_pattern: Some(url), ..Default::default() });
        fetch::EnableParams { patterns: Some(patterns.collect()), handle_auth_requests: Some(true) }
    }

    fn respond_to(&self, challenge: &Challenge, request: SessionRequest) -> AuthChallengeResponse {
        let is_basic = challenge.source.as_deref() == Some("Server") && challenge.scheme.eq_ignore_ascii_case("basic");
        if is_basic
            && let Some(BasicAuth { username, password, .. }) = self.credentials.for_url(&challenge.origin)
            && self.answered.lock().insert(request)
        {
            return AuthChallengeResponse {
                response: AuthChallengeResponseResponse::ProvideCredentials,
                username: Some(username.clone()),
                password: Some(password.clone()),
            };
        }
        AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth)
    }
}
