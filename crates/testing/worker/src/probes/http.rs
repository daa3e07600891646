//! Sends a request, and checks its status and body.

use std::collections::BTreeMap;

use readyproof_exec::Access;
use readyproof_http::{application_client, is_outage, read_text_start, why_unanswered};
use readyproof_steps::words::{has_whole, why_not_found, without_last_word};
use reqwest::{Client, Method, Request, header::CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::probing::{Finding, Probing, Repeat, TryError};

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
        let expected = self.contains.as_deref().map(|text| probing.expected_text(text)).transpose()?;
        // Sending a POST again would repeat its effect.
        let repeat = if request.method().is_idempotent() { Repeat::UntilDeadline } else { Repeat::Never };
        probing.poll(repeat, || self.send(&client, &request, expected.as_deref(), probing)).await
    }

    pub fn method(&self) -> String {
        self.method.as_deref().unwrap_or("GET").to_uppercase()
    }

    /// A POST is not counted, since it may be a search.
    pub(super) fn changes_data(&self) -> bool {
        ["PUT", "PATCH", "DELETE"].contains(&self.method().as_str())
    }

    async fn send(
        &self,
        client: &Client,
        request: &Request,
        expected: Option<&str>,
        probing: &Probing<'_>,
    ) -> Result<Finding, TryError> {
        let request = request.try_clone().ok_or_else(|| TryError::Final("its request cannot be sent".into()))?;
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
            (_, Some(wanted)) if !has_whole(text, wanted) => why_not_found(wanted, text, "the body"),
            _ => return Ok(Finding::Holds),
        };
        let start: String = text.chars().take(LOGGED_BODY_CHARACTERS).collect();
        probing.log_privately(&format!("{status} {start}"));
        // A 401 or a 403, like an outage, does not show whether the data is there.
        let is_turned_away = matches!(status.as_u16(), 401 | 403);
        Ok(if is_outage(status.as_u16()) || is_turned_away {
            Finding::Inconclusive(reason)
        } else {
            Finding::DoesNotHold(reason)
        })
    }

    fn request(&self, access: &Access) -> Result<reqwest::RequestBuilder, String> {
        let method = Method::from_bytes(self.method().as_bytes()).map_err(|_| "its method is not valid")?;
        let url = access.expand_url(&self.url)?;
        // This client follows no redirect, so a login page cannot count as a 200. It also ignores our own proxy
        // settings, which the worker would not have.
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

fn unanswered(error: &reqwest::Error, probing: &Probing) -> Result<Finding, TryError> {
    probing.log_privately(&format!("{error:?}"));
    let reason = why_unanswered(error).to_owned();
    // A request that never left has had no effect, so even a POST may be tried again.
    if error.is_connect() { Err(TryError::Retry(reason)) } else { Ok(Finding::Inconclusive(reason)) }
}

fn expand_json(value: &Value, access: &Access) -> Result<Value, String> {
    match value {
        Value::String(text) => access.expand_text(text).map(Value::from),
        Value::Array(items) => items.iter().map(|item| expand_json(item, access)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, item)| Ok((key, expand_json(item, access)?))).collect(),
        other => Ok(other.clone()),
    }
}
