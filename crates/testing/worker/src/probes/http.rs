//! Sends a request, and checks its status and body.

mod fields;

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_exec::Access;
use readyproof_http::{BodyStart, application_client, is_outage, read_body_start, why_unanswered};
use readyproof_json::Digest;
use readyproof_steps::words::{has_whole, why_not_found, without_last_word};
use reqwest::{
    Client, Method, Request,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderName},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Url, form_urlencoded};

use self::fields::Fields;
use super::probing::{Finding, Probing, Repeat, TryError};

const MAX_BODY_BYTES: usize = 1 << 20;
/// `has` and `sha256` need the whole body.
const MAX_WHOLE_BODY_MEBIBYTES: usize = 64;
const LOGGED_BODY_CHARACTERS: usize = 2000;

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an HTTP probe")]
pub struct HttpCheck {
    pub url: String,
    method: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub json: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<BTreeMap<String, String>>,
    /// A binary body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    /// Any 2xx without it.
    pub status: Option<u16>,
    pub contains: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has: Option<Fields>,
    /// Of the whole body, in hexadecimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

/// What the body must show, with variables filled in.
struct Expected {
    text: Option<String>,
    fields: Option<Fields>,
}

impl HttpCheck {
    pub(super) fn validate(&self) -> Result<(), &'static str> {
        let bodies = [self.json.is_some(), self.form.is_some(), self.base64.is_some()];
        if bodies.into_iter().filter(|is_given| *is_given).count() > 1 {
            return Err("a request has one body; give one of `json`, `form` and `base64`");
        }
        if self.sha256.as_ref().is_some_and(|hex| hex.len() != 64 || !hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
        {
            return Err("`sha256` is 64 hexadecimal digits");
        }
        self.has.as_ref().map_or(Ok(()), fields::check)
    }

    pub(super) async fn observe(&self, probing: &Probing<'_>) -> Result<(), String> {
        let (client, request) = self.request(probing)?.build_split();
        let request = request.map_err(|_| "its URL or one of its headers is not valid")?;
        let expected = Expected {
            text: self.contains.as_deref().map(|text| probing.expected_text(text)).transpose()?,
            fields: self.has.as_ref().map(|fields| expand_fields(fields, &probing.access)).transpose()?,
        };
        // Sending a POST again would repeat its effect.
        let repeat = if request.method().is_idempotent() { Repeat::UntilDeadline } else { Repeat::Never };
        probing.poll(repeat, || self.send(&client, &request, &expected, probing)).await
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
        expected: &Expected,
        probing: &Probing<'_>,
    ) -> Result<Finding, TryError> {
        let request = request.try_clone().ok_or_else(|| TryError::Final("its request cannot be sent".into()))?;
        let max_bytes = if self.needs_whole_body() { MAX_WHOLE_BODY_MEBIBYTES << 20 } else { MAX_BODY_BYTES };
        let answer = async {
            let response = client.execute(request).await?;
            Ok((response.status(), read_body_start(response, max_bytes).await?))
        };
        let (status, body) = match answer.await {
            Ok(answer) => answer,
            Err(error) => return unanswered(&error, probing),
        };
        let finding = match self.status {
            Some(wanted) if status != wanted => {
                Finding::DoesNotHold(format!("the status was {}, not {wanted}", status.as_u16()))
            }
            None if !status.is_success() => Finding::DoesNotHold(format!("the status was {}", status.as_u16())),
            _ => self.judge_body(&body, expected),
        };
        if !matches!(finding, Finding::Holds) {
            let start: String = body.text.chars().take(LOGGED_BODY_CHARACTERS).collect();
            probing.log_privately(&format!("{status} {start}"));
        }
        // A 401 or a 403, like an outage, does not show whether the data is there.
        let shows_nothing = is_outage(status.as_u16()) || matches!(status.as_u16(), 401 | 403);
        Ok(match finding {
            Finding::DoesNotHold(reason) if shows_nothing => Finding::Inconclusive(reason),
            finding => finding,
        })
    }

    fn needs_whole_body(&self) -> bool {
        self.has.is_some() || self.sha256.is_some()
    }

    fn judge_body(&self, body: &BodyStart, expected: &Expected) -> Finding {
        if self.needs_whole_body() && !body.is_whole {
            return Finding::Inconclusive(format!("the body is over the limit of {MAX_WHOLE_BODY_MEBIBYTES} MiB"));
        }
        let text = if body.is_whole { &body.text } else { without_last_word(&body.text) };
        if let Some(wanted) = &expected.text
            && !has_whole(text, wanted)
        {
            return Finding::DoesNotHold(why_not_found(wanted, text, "the body"));
        }
        if let Some(wanted) = &self.sha256
            && !Digest::of_bytes(&body.bytes).to_string().eq_ignore_ascii_case(wanted)
        {
            return Finding::DoesNotHold(format!("the body, of {} bytes, has another SHA-256", body.bytes.len()));
        }
        match &expected.fields {
            Some(wanted) => fields::find(wanted, text),
            None => Finding::Holds,
        }
    }

    fn request(&self, Probing { access, network, .. }: &Probing) -> Result<reqwest::RequestBuilder, String> {
        let method = Method::from_bytes(self.method().as_bytes()).map_err(|_| "its method is not valid")?;
        let url = access.expand_url(&self.url)?;
        // This client follows no redirect, so a login page cannot count as a 200. It also ignores our own proxy
        // settings, which the worker would not have.
        let mut request = application_client(&url, &network.authorities)?.request(method, &url);
        for (name, value) in &self.headers {
            request = request.header(name, access.expand_text(value)?);
        }
        let names_a_user = Url::parse(&url).is_ok_and(|url| !url.username().is_empty() || url.password().is_some());
        if let Some(credentials) = network.credentials.for_url(&url)
            && !self.has_header(AUTHORIZATION)
            && !names_a_user
        {
            request = request.basic_auth(&credentials.username, Some(&credentials.password));
        }
        if let Some((body, content_type)) = self.body(access)? {
            request = request.body(body);
            if !self.has_header(CONTENT_TYPE) {
                request = request.header(CONTENT_TYPE, content_type);
            }
        }
        Ok(request)
    }

    fn has_header(&self, wanted: HeaderName) -> bool {
        self.headers.keys().any(|name| wanted == name.as_str())
    }

    /// With the type that it has unless `headers` gives one.
    fn body(&self, access: &Access) -> Result<Option<(Vec<u8>, &'static str)>, String> {
        if let Some(json) = &self.json {
            return Ok(Some((expand_json(json, access)?.to_string().into(), "application/json")));
        }
        if let Some(form) = &self.form {
            let mut encoded = form_urlencoded::Serializer::new(String::new());
            for (name, value) in form {
                encoded.append_pair(name, &access.expand_text(value)?);
            }
            return Ok(Some((encoded.finish().into(), "application/x-www-form-urlencoded")));
        }
        if let Some(base64) = &self.base64 {
            let digits: String = access.expand_text(base64)?.split_whitespace().collect();
            let bytes = BASE64_STANDARD.decode(digits).map_err(|_| "its `base64` is not valid base64")?;
            return Ok(Some((bytes, "application/octet-stream")));
        }
        Ok(None)
    }
}

fn unanswered(error: &reqwest::Error, probing: &Probing) -> Result<Finding, TryError> {
    probing.log_privately(&format!("{error:?}"));
    let reason = why_unanswered(error).to_owned();
    // A request that never left has had no effect, so even a POST may be tried again.
    if error.is_connect() { Err(TryError::Retry(reason)) } else { Ok(Finding::Inconclusive(reason)) }
}

fn expand_fields(fields: &Fields, access: &Access) -> Result<Fields, String> {
    fields.iter().map(|(pointer, value)| Ok((pointer.clone(), expand_json(value, access)?))).collect()
}

fn expand_json(value: &Value, access: &Access) -> Result<Value, String> {
    match value {
        Value::String(text) => access.expand_text(text).map(Value::from),
        Value::Array(items) => items.iter().map(|item| expand_json(item, access)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, item)| Ok((key, expand_json(item, access)?))).collect(),
        other => Ok(other.clone()),
    }
}
