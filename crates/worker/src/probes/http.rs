//! Sends a request, and checks its status and body.

use std::collections::BTreeMap;

use reqwest::{Method, header::CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Miss, Probing};
use crate::access::Access;

const MAX_BODY_BYTES: usize = 1 << 20;
const LOGGED_BODY_CHARACTERS: usize = 2000;

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an HTTP probe")]
pub struct HttpCheck {
    pub url: String,
    method: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    json: Option<Value>,
    /// Any 2xx without it.
    status: Option<u16>,
    contains: Option<String>,
}

impl HttpCheck {
    pub(super) async fn observe(&self, probing: &Probing<'_>) -> Result<(), String> {
        let request = self.request(&probing.access)?;
        let expected = self.contains.as_deref().map(|text| probing.expected(text)).transpose()?;
        let (client, request) = request.build_split();
        let request = request.map_err(|_| "its URL or one of its headers is not valid")?;
        // Sending a POST again would repeat its effect.
        let miss = if request.method().is_idempotent() { Miss::Retry } else { Miss::Final };
        probing
            .poll(|| async {
                let unanswered = |error: reqwest::Error| {
                    probing.log.write(&probing.label, &format!("{error:?}"));
                    if error.is_connect() {
                        Miss::Retry("it could not connect".into())
                    } else {
                        miss("the request failed".into())
                    }
                };
                let request = request.try_clone().ok_or_else(|| "its request cannot be sent".to_owned())?;
                let mut response = client.execute(request).await.map_err(unanswered)?;
                let mut body = Vec::new();
                while body.len() < MAX_BODY_BYTES
                    && let Some(chunk) = response.chunk().await.map_err(unanswered)?
                {
                    body.extend(chunk);
                }
                let (status, body) = (response.status(), String::from_utf8_lossy(&body));
                let reason = match self.status {
                    Some(wanted) if status != wanted => format!("the status was {}, not {wanted}", status.as_u16()),
                    None if !status.is_success() => format!("the status was {}", status.as_u16()),
                    _ if expected.as_ref().is_some_and(|text| !body.contains(text)) => {
                        "the body lacked the expected text".into()
                    }
                    _ => return Ok(()),
                };
                let start: String = body.chars().take(LOGGED_BODY_CHARACTERS).collect();
                probing.log.write(&probing.label, &format!("{status} {start}"));
                Err(miss(reason))
            })
            .await
    }

    pub fn method(&self) -> String {
        self.method.as_deref().unwrap_or("GET").to_uppercase()
    }

    fn request(&self, access: &Access) -> Result<reqwest::RequestBuilder, String> {
        let method = Method::from_bytes(self.method().as_bytes()).map_err(|_| "its method is not valid")?;
        let url = access.expand_url(&self.url)?;
        // A redirect to a login page must not count as 200, and the coordinator's proxy is not the worker's.
        let mut request = readyproof_http::client_for(&url, None)?.request(method, url);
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

fn expand_json(value: &Value, access: &Access) -> Result<Value, String> {
    match value {
        Value::String(text) => access.expand_text(text).map(Value::from),
        Value::Array(items) => items.iter().map(|item| expand_json(item, access)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, item)| Ok((key, expand_json(item, access)?))).collect(),
        other => Ok(other.clone()),
    }
}
