//! Chromium's events as activities. No header or body is read.

use chromiumoxide::cdp::js_protocol::runtime;
use serde::Deserialize;
use serde_json::Value;

use super::{Activity, ActivityKind, MAX_OF_A_KIND, Recorder};
use crate::{
    connection::{Connection, Event},
    data_requests::report_requests,
};

pub(super) struct OpenRequest {
    pub activity: Activity,
    /// A page has dozens of these, so one is kept only if it fails or hangs.
    is_asset: bool,
    timestamp: f64,
}

/// The fields in use, of every kind of event that is followed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NetworkEvent {
    request_id: String,
    /// Seconds on the browser's own clock. Events can reach us late, and in bunches.
    timestamp: f64,
    /// Seconds since the epoch.
    wall_time: Option<f64>,
    loader_id: Option<String>,
    r#type: Option<String>,
    request: Option<Request>,
    response: Option<Response>,
    redirect_response: Option<Response>,
    error_text: Option<String>,
    #[serde(default)]
    canceled: bool,
}

#[derive(Deserialize)]
struct Request {
    method: String,
    url: String,
}

#[derive(Deserialize)]
struct Response {
    status: u16,
}

#[derive(Deserialize)]
struct ConsoleCall {
    r#type: String,
    args: Vec<Logged>,
}

/// An object's preview is not read: Chromium cuts its texts short, and so may cut a secret in half.
#[derive(Deserialize)]
struct Logged {
    r#type: String,
    value: Option<Value>,
    description: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thrown {
    exception_details: Exception,
}

#[derive(Deserialize)]
struct Exception {
    text: String,
    exception: Option<Logged>,
}

impl Recorder {
    /// Called for each new tab, and each frame in a process of its own, before it runs.
    pub fn prepare_target(&self, connection: &Connection, session: &str) {
        connection.notify(Some(session), report_requests());
        connection.notify(Some(session), runtime::EnableParams {});
    }

    pub fn observe(&self, event: &Event) {
        match event.method {
            "Network.requestWillBeSent" | "Network.responseReceived" | "Network.loadingFailed" => {
                if let Some(details) = event.params() {
                    self.follow_request(details);
                }
            }
            "Runtime.consoleAPICalled" => {
                if let Some(ConsoleCall { r#type, args }) = event.params()
                    && ["error", "assert"].contains(&r#type.as_str())
                {
                    self.add_error(args.into_iter().map(Logged::into_text).collect());
                }
            }
            "Runtime.exceptionThrown" => {
                if let Some(Thrown { exception_details: Exception { text, exception } }) = event.params() {
                    self.add_error([text].into_iter().chain(exception.map(Logged::into_text)).collect());
                }
            }
            _ => {}
        }
    }

    fn add_error(&self, words: Vec<String>) {
        self.log.add(Activity::new(ActivityKind::Console, &self.role, words.join(" ")));
    }

    /// A redirect ends a request and starts another under the same id.
    fn follow_request(&self, details: NetworkEvent) {
        let mut state = self.log.0.lock();
        if let Some(OpenRequest { mut activity, is_asset, timestamp }) = state.open_requests.remove(&details.request_id)
        {
            activity.duration_ms = ((details.timestamp - timestamp) * 1000.0) as u64;
            activity.status = details.response.or(details.redirect_response).map(|response| response.status);
            activity.problem = details.error_text.filter(|_| !details.canceled);
            let has_failed = activity.problem.is_some() || activity.status.is_some_and(|status| status >= 400);
            if has_failed || !is_asset {
                state.add(activity);
            }
        }
        let Some(Request { method, url }) = details.request else { return };
        // A worker's script has no loader, and its answer is reported to the worker alone.
        let is_of_document = details.loader_id.is_some_and(|id| !id.is_empty());
        if !is_of_document || !url.starts_with("http") || url.ends_with("/favicon.ico") {
            return;
        }
        if state.open_requests.len() == MAX_OF_A_KIND {
            state.left_out += 1;
            return;
        }
        let is_asset = matches!(details.r#type.as_deref(), Some("Script" | "Stylesheet" | "Image" | "Font" | "Media"));
        let mut activity = Activity::new(ActivityKind::Request, &self.role, format!("{method} {url}"));
        if let Some(seconds) = details.wall_time {
            activity.started_at = (seconds * 1000.0) as u64;
        }
        state
            .open_requests
            .insert(details.request_id, OpenRequest { activity, is_asset, timestamp: details.timestamp });
    }
}

impl Logged {
    fn into_text(self) -> String {
        match self.value {
            Some(Value::String(text)) => text,
            Some(value) => value.to_string(),
            None => self.description.unwrap_or(self.r#type),
        }
    }
}
