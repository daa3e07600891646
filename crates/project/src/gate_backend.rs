//! The gate as a backend of the Agent Hooks Protocol: a harness's `tool.before` is judged by the
//! same policy. The tool's name is the action. Whatever goes wrong is a denial.
//!
//! A granted call gets no effect. An `allow` could remove the harness's own permission prompt, and
//! the gate is there to add a check, never to take one away.

use std::{sync::Arc, time::Duration};

use hyper::{Request, StatusCode, body::Incoming};
use readyproof_evidence_ledger::{Action, Error, Ledger, Outcome, Result};
use readyproof_evidence_model::{Denial, Task};
use readyproof_http::{Listener, Rejection, Reply, bearer_token, json_reply, read_body, refuse_browsers};
use readyproof_json::Digest;
use readyproof_protocol_core::{Message, Method, configuration_response, is_same_secret};
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

const MAX_MESSAGE_BYTES: usize = 4 << 20;
const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a harness is asked to wait for a decision, before it denies the call itself.
const DECISION_TIMEOUT_MS: u32 = 30_000;

/// What every request is judged with.
struct Backend {
    ledger: Arc<Ledger>,
    task: Task,
    token: String,
}

pub struct GateServer {
    pub url: String,
    stop: CancellationToken,
}

impl GateServer {
    /// Port 0 is any free one.
    pub fn start(ledger: Arc<Ledger>, task: Task, token: String, port: u16) -> Result<(Self, JoinHandle<()>)> {
        if token.is_empty() {
            return Err(Error::invalid("the gate needs a token, or any local program could act as the harness"));
        }
        // A ledger that cannot be used is an error now, and not a denial of every call.
        ledger.require_usable()?;
        let listener = Listener::bind(port, None, READ_TIMEOUT).map_err(Error::invalid)?;
        let server = Self { url: listener.url.clone(), stop: CancellationToken::new() };
        let backend = Arc::new(Backend { ledger, task, token });
        let serving = listener.serve(server.stop.clone(), move |request| handle(Arc::clone(&backend), request));
        Ok((server, tokio::spawn(serving)))
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }
}

async fn handle(backend: Arc<Backend>, request: Request<Incoming>) -> std::result::Result<Reply, Rejection> {
    refuse_browsers(request.headers())?;
    let is_authorised = bearer_token(request.headers()).is_ok_and(|token| is_same_secret(token, &backend.token));
    let body = read_body(request.into_body(), MAX_MESSAGE_BYTES, READ_TIMEOUT).await?;
    // This needs no token. A harness skips a backend that refuses it, so a wrong token would remove the gate.
    if let Some(response) = configuration_response(&body, subscription()) {
        return Ok(json_reply(StatusCode::OK, &response));
    }
    if !is_authorised {
        return Err(Rejection::new(401, "the token was not accepted"));
    }
    let message =
        Message::parse(&body, Some(Method::Intercept)).map_err(|refusal| Rejection::new(400, refusal.message))?;
    if let Some(fault) = message.fault {
        return Err(Rejection::new(400, fault));
    }
    let effects = match reason_to_deny(&backend, message.event(), &body).await {
        Some(reason) => json!([{ "type": "deny", "reason": reason }]),
        None => json!([]),
    };
    let result = json!({ "protocolVersion": message.value["params"]["protocolVersion"], "effects": effects });
    Ok(json_reply(StatusCode::OK, &json!({ "jsonrpc": "2.0", "id": message.value["id"], "result": result })))
}

fn subscription() -> Value {
    json!({
        "events": ["tool.before"],
        "mode": "intercept",
        "timeoutMs": DECISION_TIMEOUT_MS,
        "failurePolicy": "fail-closed",
        "content": { "default": "metadata" },
    })
}

async fn reason_to_deny(backend: &Backend, event: &Value, body: &[u8]) -> Option<String> {
    let Some(tool) = event["tool"]["name"].as_str().filter(|_| event["type"] == "tool.before") else {
        return Some("the gate decides only `tool.before`".into());
    };
    if readyproof_json::parse_strict(body).is_err() {
        return Some("the request has a duplicate key, or a number that cannot be signed exactly".into());
    }
    let action = Action::new(backend.task.clone(), tool, sequence_of(event), event["tool"]["input"].clone());
    match backend.ledger.admit(&action, None).await {
        Ok(Outcome::Admitted(_)) => None,
        Ok(Outcome::Repeated(_)) => Some("already-claimed".into()),
        Ok(Outcome::Denied(denial)) => Some(denial.to_string()),
        Err(_) => Some(Denial::Unavailable.to_string()),
    }
}

/// The number in the idempotency key. It comes from the event's identity, so the same event is allowed only once.
fn sequence_of(event: &Value) -> u64 {
    // That is 52 bits, and JSON holds 53 exactly.
    const HEX_DIGITS: usize = 13;
    let digest = Digest::of_json("readyproof/event/v1", &[&event["source"], &event["id"]]).to_string();
    u64::from_str_radix(&digest[..HEX_DIGITS], 16).expect("a digest is in hex")
}
