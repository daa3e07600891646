//! Sends a request, and checks its status and body.

use std::collections::BTreeMap;

use readyproof_browser::is_outage;
use readyproof_exec::Access;
use readyproof_http::{application_client, read_text_start, why_unanswered};
use reqwest::{Client, Method, Request, header::CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Finding, Miss, Probing,
    words::{has_whole, lack_of, without_last_word},
};

const MAX_BODY_BYTES: usize = 1 << 20;
const LOGGED_BODY_CHARACTERS: usize = 2000;

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an HTTP probe")]
pub struct HttpCheck {
    pub url: String,
    method: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub json: Option<Value>,
    /// Any 2xx without it.
    pub status: Option<u16>,
    pub contains: Option<String>,
}

impl HttpCheck {
    pub(super) async fn observe(&self, probing: &Probing<'_>) -> Result<(), String> {
        let (client, request) = self.request(&probing.access)?.build_split();
        let request = request.map_err(|_| "its URL or one of its headers is not valid")?;
        let expected = self.contains.as_deref().map(|text| probing.expected(text)).transpose()?;
        // Sending a POST again would repeat its effect.
        let is_repeatable = request.method().is_idempotent();
        probing.poll(is_repeatable, || self.send(&client, &request, expected.as_deref(), probing)).await
    }

    pub fn method(&self) -> String {
        self.method.as_deref().unwrap_or("GET").to_uppercase()
    }

    /// A POST may be a search.
    pub(super) fn changes_data(&self) -> bool {
        ["PUT", "PATCH", "DELETE"].contains(&self.method().as_str())
    }

    async fn send(
        &self,
        client: &Client,
        request: &Request,
        expected: Option<&str>,
        probing: &Probing<'_>,
    ) -> Result<Finding, Miss> {
        let request = request.try_clone().ok_or_else(|| "its request cannot be sent".to_owned())?;
        let answer = async {
            let response = client.execute(request).await?;
            Ok((response.status(), read_text_start(response, MAX_BODY_BYTES).await?))
        };
        let (status, body) = match answer.await {
            Ok(answer) => answer,
            Err(error) => return unanswered(&error, probing),
        };
        let text = if body.is_whole { &body.text } else { without_last_word(&body.text) };
        let reason = match (self.status, expected) {
            (Some(wanted), _) if status != wanted => format!("the status was {}, not {wanted}", status.as_u16()),
            (None, _) if !status.is_success() => format!("the status was {}", status.as_u16()),
            (_, Some(wanted)) if !has_whole(text, wanted) => lack_of(wanted, text, "the body"),
            _ => return Ok(Finding::Holds),
        };
        let start: String = text.chars().take(LOGGED_BODY_CHARACTERS).collect();
        probing.log.write(&probing.label, &format!("{status} {start}"));
        // Being turned away says no more about the data than an outage does.
        let is_turned_away = matches!(status.as_u16(), 401 | 403);
        Ok(if is_outage(status.as_u16()) || is_turned_away {
            Finding::Nothing(reason)
        } else {
            Finding::DoesNotHold(reason)
        })
    }

    fn request(&self, access: &Access) -> Result<reqwest::RequestBuilder, String> {
        let method = Method::from_bytes(self.method().as_bytes()).map_err(|_| "its method is not valid")?;
        let url = access.expand_url(&self.url)?;
        // A redirect to a login page must not count as 200, and the coordinator's proxy is not the worker's.
        let mut request = application_client(&url)?.request(method, url);
        for (name, value) in &self.headers {
            request = request.header(name, access.expand_text(value)?);
        }
        if let Some(json) = &self.json {
            request = request.body(expand_json(json, access)?.to_string());
            if !self.headers.keys().any(|name| CONTENT_TYPE == name.as_str()) {
                request = request.header(CONTENT_TYPE, "application/json");
            }
        }
        Ok(request)
    }
}

fn unanswered(error: &reqwest::Error, probing: &Probing) -> Result<Finding, Miss> {
    probing.log.write(&probing.label, &format!("{error:?}"));
    let reason = why_unanswered(error).to_owned();
    // A request that never left has had no effect, so even a POST may be tried again.
    if error.is_connect() { Err(Miss::Retry(reason)) } else { Ok(Finding::Nothing(reason)) }
}

fn expand_json(value: &Value, access: &Access) -> Result<Value, String> {
    match value {
        Value::String(text) => access.expand_text(text).map(Value::from),
        Value::Array(items) => items.iter().map(|item| expand_json(item, access)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, item)| Ok((key, expand_json(item, access)?))).collect(),
        other => Ok(other.clone()),
    }
}
