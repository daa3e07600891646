//! Sends a request, and checks its status and body.

mod fields;

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_exec::Access;
use readyproof_http::{BodyStart, Network, application_client, is_outage, read_body_start, why_unanswered};
use readyproof_json::Digest;
use readyproof_steps::words::{has_whole, why_not_found, without_last_word};
use reqwest::{
    Method,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderName},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Url, form_urlencoded};

use self::fields::Fields;
use super::probing::{Finding, Probing, Repeat, TryError, require_not_blank};

const MAX_BODY_BYTES: usize = 1 << 20;
/// `has` and `sha256` need the whole body.
const MAX_WHOLE_BODY_MEBIBYTES: usize = 64;
const LOGGED_BODY_CHARACTERS: usize = 2000;

/// Send a request. It follows no redirect, and fails unless the answer is as given.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an HTTP probe")]
pub struct HttpCheck {
    pub url: String,
    method: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// A JSON body.
    pub json: Option<Value>,
    /// A body of form fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<BTreeMap<String, String>>,
    /// A binary body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    /// The status that it must get. Without it, any 2xx.
    pub status: Option<u16>,
    /// The body must have these whole words.
    pub contains: Option<String>,
    /// The body must have these values, by JSON pointer, as in `{"/state": "open"}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has: Option<Fields>,
    /// Of the whole body, in hexadecimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

pub struct Answer {
    pub status: u16,
    pub body: BodyStart,
}

pub struct Unanswered {
    pub reason: String,
    /// `None` if the request could not be made. It quotes the URL, so it is only for the log.
    error: Option<reqwest::Error>,
}

impl From<String> for Unanswered {
    fn from(reason: String) -> Self {
        Self { reason, error: None }
    }
}

impl HttpCheck {
    pub fn get(url: &str) -> Self {
        Self { url: url.into(), ..Self::default() }
    }

    pub fn validate(&self) -> Result<(), &'static str> {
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
        let filled = self.filled_in(&probing.access)?;
        // Sending a POST again would repeat its effect.
        let repeat = if self.parsed_method()?.is_idempotent() { Repeat::UntilDeadline } else { Repeat::Never };
        probing.poll(repeat, || filled.try_once(probing)).await
    }

    fn filled_in(&self, access: &Access) -> Result<Self, String> {
        let mut filled = Self { url: access.expand_url(&self.url)?, ..self.clone() };
        let Self { headers, form, base64, contains, json, has, .. } = &mut filled;
        let fields = headers.values_mut().chain(form.iter_mut().flat_map(BTreeMap::values_mut));
        for text in fields.chain(base64).chain(contains) {
            *text = access.expand_text(text)?;
        }
        for value in json.iter_mut().chain(has.iter_mut().flat_map(BTreeMap::values_mut)) {
            *value = expand_json(value, access)?;
        }
        Ok(filled)
    }

    fn parsed_method(&self) -> Result<Method, String> {
        Method::from_bytes(self.method().as_bytes()).map_err(|_| "its method is not valid".into())
    }

    pub fn method(&self) -> String {
        self.method.as_deref().unwrap_or("GET").to_uppercase()
    }

    pub fn only_reads(&self) -> bool {
        ["GET", "HEAD"].contains(&self.method().as_str())
    }

    /// A POST is not counted, since it may be a search.
    pub fn changes_data(&self) -> bool {
        ["PUT", "PATCH", "DELETE"].contains(&self.method().as_str())
    }

    async fn try_once(&self, probing: &Probing<'_>) -> Result<Finding, TryError> {
        let answer = match self.exchange(probing.network).await {
            Ok(answer) => answer,
            Err(Unanswered { reason, error: None }) => return Err(TryError::Final(reason)),
            Err(Unanswered { reason, error: Some(error) }) => {
                probing.patience.log_privately(&format!("{error:?}"));
                // A request that never left has had no effect, so even a POST may be tried again.
                return if error.is_connect() {
                    Err(TryError::Retry(reason))
                } else {
                    Ok(Finding::Inconclusive(reason))
                };
            }
        };
        let finding = self.judge(&answer);
        if !matches!(finding, Finding::Holds) {
            let start: String = answer.body.text.chars().take(LOGGED_BODY_CHARACTERS).collect();
            probing.patience.log_privately(&format!("{} {start}", answer.status));
        }
        Ok(finding)
    }

    /// Sends it once. Its texts must have been filled in.
    pub async fn exchange(&self, network: &Network) -> Result<Answer, Unanswered> {
        self.contains.as_deref().map(require_not_blank).transpose()?;
        let (client, request) = self.request(network)?.build_split();
        let request = request.map_err(|_| "its URL or one of its headers is not valid".to_owned())?;
        let max_bytes = if self.needs_whole_body() { MAX_WHOLE_BODY_MEBIBYTES << 20 } else { MAX_BODY_BYTES };
        let answer = async {
            let response = client.execute(request).await?;
            Ok(Answer { status: response.status().as_u16(), body: read_body_start(response, max_bytes).await? })
        };
        answer.await.map_err(|error| Unanswered { reason: why_unanswered(&error).into(), error: Some(error) })
    }

    pub fn judge(&self, Answer { status, body }: &Answer) -> Finding {
        let finding = match self.status {
            Some(wanted) if *status != wanted => Finding::DoesNotHold(format!("the status was {status}, not {wanted}")),
            None if !(200..300).contains(status) => Finding::DoesNotHold(format!("the status was {status}")),
            _ => self.judge_body(body),
        };
        // A 401 or a 403, like an outage, does not show whether the data is there.
        let shows_nothing = is_outage(*status) || matches!(status, 401 | 403);
        match finding {
            Finding::DoesNotHold(reason) if shows_nothing => Finding::Inconclusive(reason),
            finding => finding,
        }
    }

    fn needs_whole_body(&self) -> bool {
        self.has.is_some() || self.sha256.is_some()
    }

    fn judge_body(&self, body: &BodyStart) -> Finding {
        if self.needs_whole_body() && !body.is_whole {
            return Finding::Inconclusive(format!("the body is over the limit of {MAX_WHOLE_BODY_MEBIBYTES} MiB"));
        }
        let text = if body.is_whole { &body.text } else { without_last_word(&body.text) };
        if let Some(wanted) = &self.contains
            && !has_whole(text, wanted)
        {
            if !body.is_whole {
                return Finding::Inconclusive(why_not_found(
                    wanted,
                    text,
                    "the start of the body, which is all that is read,",
                ));
            }
            return Finding::DoesNotHold(why_not_found(wanted, text, "the body"));
        }
        if let Some(wanted) = &self.sha256
            && !Digest::of_bytes(&body.bytes).to_string().eq_ignore_ascii_case(wanted)
        {
            return Finding::DoesNotHold(format!("the body, of {} bytes, has another SHA-256", body.bytes.len()));
        }
        match &self.has {
            Some(wanted) => fields::find(wanted, text),
            None => Finding::Holds,
        }
    }

    fn request(&self, network: &Network) -> Result<reqwest::RequestBuilder, String> {
        let (method, url) = (self.parsed_method()?, &self.url);
        // This client follows no redirect, so a login page cannot count as a 200. It also ignores our own proxy
        // settings, which the worker would not have.
        let mut request = application_client(url, &network.authorities)?.request(method, url);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let names_a_user = Url::parse(url).is_ok_and(|url| !url.username().is_empty() || url.password().is_some());
        if let Some(credentials) = network.credentials.for_url(url)
            && !self.has_header(AUTHORIZATION)
            && !names_a_user
        {
            request = request.basic_auth(&credentials.username, Some(&credentials.password));
        }
        if let Some((body, content_type)) = self.body()? {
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
    fn body(&self) -> Result<Option<(Vec<u8>, &'static str)>, String> {
        if let Some(json) = &self.json {
            return Ok(Some((json.to_string().into(), "application/json")));
        }
        if let Some(form) = &self.form {
            let mut encoded = form_urlencoded::Serializer::new(String::new());
            for (name, value) in form {
                encoded.append_pair(name, value);
            }
            return Ok(Some((encoded.finish().into(), "application/x-www-form-urlencoded")));
        }
        if let Some(base64) = &self.base64 {
            let digits: String = base64.split_whitespace().collect();
            let bytes = BASE64_STANDARD.decode(digits).map_err(|_| "its `base64` is not valid base64")?;
            return Ok(Some((bytes, "application/octet-stream")));
        }
        Ok(None)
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
