//! Requests of the runner's own, for what no client script shows of a server.

use std::{fmt, time::Duration};

use readyproof_http::{anonymous_client, client_for, read_json};
use readyproof_json::Digest;
use readyproof_protocol_core::{Method, notification};
use readyproof_protocol_net::Readiness;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::credentials::{Credentials, Identity, Impostor};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 256 << 20;

pub struct Prober<'a> {
    pub server: &'a Readiness,
    pub credentials: &'a Credentials,
}

/// What came of a request.
enum Outcome {
    /// The body is `null` if it is empty, and after any refusal.
    Answered {
        status: u16,
        body: Value,
    },
    Closed,
    TimedOut,
    /// The request could not be made, or its answer could not be read.
    Failed(String),
}

impl Prober<'_> {
    pub async fn receipts(&self) -> Result<Value, String> {
        let url = format!("{}/receipts", self.server.control_endpoint);
        match send(client_for(&url, None)?.get(url)).await {
            Outcome::Answered { body, .. } => Ok(body),
            other => Err(other.to_string()),
        }
    }

    /// Gives what the server got wrong about who may send events.
    pub async fn check_authentication(&self) -> Vec<String> {
        let observation = notification(probe_event("impostor", &[]));
        let mut request = observation.clone();
        request["method"] = Method::Intercept.name().into();
        request["id"] = observation["params"]["event"]["id"].clone();
        request["params"]["capabilities"] = json!({ "effects": ["allow"] });

        let mut faults = Vec::new();
        for Impostor { flaw, identity } in &self.credentials.events.impostors {
            // TLS refuses a caller by ending the handshake, so there is no status.
            let uses_tls = matches!(identity, Identity::Certificate(_) | Identity::NoCertificate(_));
            for (method, message) in [(Method::Observe, &observation), (Method::Intercept, &request)] {
                match self.post(identity, method, message).await {
                    Outcome::Answered { status: 401, .. } => {}
                    Outcome::Closed if uses_tls => {}
                    other => faults.push(format!("{} with {flaw} got {other}, not 401", method.path())),
                }
            }
        }
        faults
    }

    /// Gives what the server got wrong about uploads and their references.
    pub async fn check_content(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let mut require = |holds: bool, rule: &str, outcome: &Outcome| {
            if !holds {
                faults.push(format!("{rule}, but the answer was {outcome}"));
            }
        };
        let Credentials { upload_token, wrong_upload_token, .. } = self.credentials;
        let bytes: Vec<u8> = (0..=255).rev().collect();

        let stored = self.upload(Some(upload_token), &bytes).await;
        let reference = &stored.body()["ref"];
        let descriptor = json!({ "ref": reference, "size": bytes.len(), "sha256": Digest::of_bytes(&bytes) });
        let is_described = stored.has_status(201) && reference.is_string() && *stored.body() == descriptor;
        require(is_described, "binary bytes must be stored and described", &stored);

        let outcome = self.upload(Some(upload_token), b"other bytes").await;
        let has_own_reference = outcome.has_status(201) && outcome.body()["ref"] != *reference;
        require(has_own_reference, "other bytes must get another ref", &outcome);

        let outcome = self.upload(None, &bytes).await;
        require(outcome.has_status(401), "an upload with no token must get 401", &outcome);

        let outcome = self.upload(Some(wrong_upload_token), &bytes).await;
        require(outcome.has_status(401), "an upload with a wrong token must get 401", &outcome);

        let outcome = self.observe_body("0", json!({ "ref": reference })).await;
        require(outcome.is_empty_success(), "a stored ref must be observed with an empty 202 or 204", &outcome);

        let outcome = self.observe_body("1", json!({ "ref": "never-uploaded" })).await;
        require(outcome.has_status(409), "an unknown ref must get 409", &outcome);

        let outcome = self.observe_body("2", descriptor).await;
        require(outcome.has_status(400), "a body with a size and hash must get 400", &outcome);

        let false_descriptor = json!({ "ref": reference, "size": 1, "sha256": Digest::of_bytes(b"x") });
        let outcome = self.observe_body("3", false_descriptor).await;
        require(outcome.has_status(400), "a body with a false size and hash must get 400", &outcome);

        let outcome = self.observe_body("4", json!({ "ref": reference })).await;
        require(outcome.is_empty_success(), "the stored ref must still work after those refusals", &outcome);
        faults
    }

    async fn observe_body(&self, event_name: &str, body: Value) -> Outcome {
        let item = json!({
            "id": "probe-item",
            "kind": "attachment",
            "mediaType": "application/octet-stream",
            "selection": "body",
            "body": body,
        });
        let message = notification(probe_event(event_name, &[item]));
        self.post(&self.credentials.events.identity, Method::Observe, &message).await
    }

    async fn upload(&self, token: Option<&str>, bytes: &[u8]) -> Outcome {
        let url = &self.server.upload_endpoint;
        let mut request = match client_for(url, None) {
            Ok(client) => client.post(url).header("content-type", "application/octet-stream"),
            Err(problem) => return Outcome::Failed(problem),
        };
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        send(request.header("ahp-content-sha256", Digest::of_bytes(bytes).to_string()).body(bytes.to_vec())).await
    }

    async fn post(&self, identity: &Identity, method: Method, message: &Value) -> Outcome {
        let url = format!("{}{}", self.server.endpoint.as_deref().unwrap_or_default(), method.path());
        let client = match identity {
            Identity::Nothing | Identity::Token(_) => client_for(&url, None),
            Identity::Certificate(files) => client_for(&url, Some(files)),
            Identity::NoCertificate(files) => anonymous_client(files),
        };
        let mut request = match client {
            Ok(client) => client.post(url).header("content-type", "application/json").body(message.to_string()),
            Err(problem) => return Outcome::Failed(problem),
        };
        if let Identity::Token(token) = identity {
            request = request.bearer_auth(token);
        }
        send(request).await
    }
}

impl Outcome {
    fn has_status(&self, expected: u16) -> bool {
        matches!(self, Self::Answered { status, .. } if *status == expected)
    }

    fn is_empty_success(&self) -> bool {
        matches!(self, Self::Answered { status: 202 | 204, body: Value::Null })
    }

    fn body(&self) -> &Value {
        match self {
            Self::Answered { body, .. } => body,
            _ => &Value::Null,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Answered { status, .. } => write!(formatter, "{status}"),
            Self::Closed => formatter.write_str("a closed connection"),
            Self::TimedOut => formatter.write_str("no answer"),
            Self::Failed(problem) => formatter.write_str(problem),
        }
    }
}

async fn send(request: RequestBuilder) -> Outcome {
    let response = match request.timeout(TIMEOUT).send().await {
        Ok(response) => response,
        Err(error) if error.is_timeout() => return Outcome::TimedOut,
        Err(_) => return Outcome::Closed,
    };
    let status = response.status().as_u16();
    // A refusal's body is of no interest, and need not be JSON.
    if !response.status().is_success() {
        return Outcome::Answered { status, body: Value::Null };
    }
    match read_json(response, MAX_ANSWER_BYTES).await {
        Ok(body) => Outcome::Answered { status, body },
        Err(problem) => Outcome::Failed(problem),
    }
}

fn probe_event(name: &str, items: &[Value]) -> Value {
    json!({
        "id": format!("conformance-probe:{name}"),
        "source": "urn:readyproof:probe",
        "type": "tool.before",
        "time": "2030-01-01T00:00:00Z",
        "harness": { "name": "readyproof", "version": "1" },
        "session": { "id": "probe" },
        "call": { "id": "probe" },
        "path": "native",
        "tool": { "origin": "native", "name": "probe", "kind": "task", "input": {} },
        "items": items,
    })
}
