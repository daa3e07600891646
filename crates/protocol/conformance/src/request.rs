//! The runner's own requests to a server, and what came of them.

use std::{fmt, process::ExitStatus, time::Duration};

use readyproof_http::{anonymous_client, client_for, read_json};
use readyproof_protocol_net::Readiness;
use reqwest::RequestBuilder;
use serde_json::Value;

use crate::credentials::Identity;

const MAX_ANSWER_BYTES: usize = 256 << 20;

pub enum Outcome {
    /// The body is `null` if it is empty, and after any refusal.
    Answered {
        status: u16,
        body: Value,
    },
    /// On stdio, the message got its receipt.
    Recorded,
    /// On stdio, the server ended.
    Ended(ExitStatus),
    Closed,
    TimedOut,
    /// The request could not be made, or its answer could not be read.
    Failed(String),
}

pub async fn fetch_receipts(server: &Readiness, timeout: Duration) -> Result<Value, String> {
    let url = format!("{}/receipts", server.control_endpoint);
    match send(client_for(&url, None)?.get(url), timeout).await {
        Outcome::Answered { status: 200, body } => Ok(body),
        other => Err(other.to_string()),
    }
}

/// A POST that shows `identity`.
pub fn post(url: &str, identity: &Identity) -> Result<RequestBuilder, String> {
    Ok(match identity {
        Identity::Nothing => client_for(url, None)?.post(url),
        Identity::Token(token) => client_for(url, None)?.post(url).bearer_auth(token),
        Identity::Certificate(files) => client_for(url, Some(files))?.post(url),
        Identity::NoCertificate(files) => anonymous_client(files)?.post(url),
    })
}

pub async fn post_json(url: &str, identity: &Identity, body: &Value, timeout: Duration) -> Outcome {
    match post(url, identity) {
        Ok(request) => send(request.header("content-type", "application/json").body(body.to_string()), timeout).await,
        Err(problem) => Outcome::Failed(problem),
    }
}

pub async fn send(request: RequestBuilder, timeout: Duration) -> Outcome {
    let response = match request.timeout(timeout).send().await {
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

impl Outcome {
    pub fn has_status(&self, expected: u16) -> bool {
        matches!(self, Self::Answered { status, .. } if *status == expected)
    }

    /// Stdio has no status, so there a refusal ends the server.
    pub fn is_refusal(&self, status: u16) -> bool {
        self.has_status(status) || matches!(self, Self::Ended(exit) if !exit.success())
    }

    pub fn is_observed(&self) -> bool {
        matches!(self, Self::Recorded | Self::Answered { status: 202 | 204, body: Value::Null })
    }

    pub fn body(&self) -> &Value {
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
            Self::Recorded => formatter.write_str("a receipt"),
            Self::Ended(status) => write!(formatter, "the server's end, with {status}"),
            Self::Closed => formatter.write_str("a closed connection"),
            Self::TimedOut => formatter.write_str("no answer"),
            Self::Failed(problem) => formatter.write_str(problem),
        }
    }
}
