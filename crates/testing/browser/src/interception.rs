//! Answers the requests that Chromium pauses.

use chromiumoxide::cdp::browser_protocol::fetch;
use serde::Deserialize;

use crate::{
    connection::{Connection, Event},
    settings::ContextSettings,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused {
    request_id: fetch::RequestId,
}

/// Takes every event of the `Fetch` domain. Only the request tab intercepts, and only its own blank document.
pub fn answer(connection: &Connection, event: &Event, _settings: &ContextSettings) {
    let Some(Paused { request_id }) = event.params() else { return };
    let blank = fetch::FulfillRequestParams {
        response_headers: Some(vec![fetch::HeaderEntry::new("Content-Type", "text/html")]),
        body: Some(String::new().into()),
        ..fetch::FulfillRequestParams::new(request_id, 200)
    };
    connection.notify(event.session, blank);
}
