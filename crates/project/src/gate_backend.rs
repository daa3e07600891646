//! The gate as a backend of the Agent Hooks Protocol: a harness's `tool.before` is judged by the
//! same policy. The tool's name is the action. Whatever goes wrong is a denial.
//!
//! A granted call gets no effect. An `allow` could remove the harness's own permission prompt, and
//! the gate is there to add a check, never to take one away.

use std::{sync::Arc, time::Duration};

use hyper::{Request, StatusCode, body::Incoming};
use readyproof_evidence_ledger::{Action, Ledger, Outcome, parse_json};
use readyproof_evidence_model::Task;
use readyproof_http::{Listener, Rejection, Reply, bearer_token, json_reply, read_body, refuse_browsers};
use readyproof_json::Digest;
use readyproof_protocol_core::{Message, Method, configuration_response, is_same_secret};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};

const MAX_MESSAGE_BYTES: usize = 4 << 20;
const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a harness is asked to wait for a decision, before it denies the call itself.
const DECISION_TIMEOUT_MS: u32 = 30_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    task: Task,
    token: String,
    #[serde(default)]
    port: u16,
}

pub struct GateServer {
    pub url: String,
    stop: CancellationToken,
}

impl GateServer {
    pub fn start(ledger: Arc<Ledger>, settings_json: &str) -> Result<(Self, JoinHandle<()>)> {
        let settings: Arc<Settings> = Arc::new(parse_json("options", settings_json)?);
        if settings.token.is_empty() {
            return Err(Error::usage("the gate needs a token, or any local program could act as the harness"));
        }
        // A ledger that cannot be used is an error now, and not a denial of every call.
        ledger.require_usable()?;
        let listener = Listener::bind(settings.port, None, READ_TIMEOUT).map_err(Error::usage)?;
        let server = Self { url: listener.url.clone(), stop: CancellationToken::new() };
        let serving = listener
            .serve(server.stop.clone(), move |request| handle(Arc::clone(&ledger), Arc::clone(&settings), request));
        Ok((server, tokio::spawn(serving)))
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }
}

async fn handle(
    ledger: Arc<Ledger>,
    settings: Arc<Settings>,
    request: Request<Incoming>,
) -> std::result::Result<Reply, Rejection> {
    refuse_browsers(request.headers())?;
    let is_authorised = bearer_token(request.headers()).is_ok_and(|token| is_same_secret(token, &settings.token));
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
    let effects = match denial(&ledger, &settings.task, message.event(), &body).await {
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

async fn denial(ledger: &Ledger, task: &Task, event: &Value, body: &[u8]) -> Option<String> {
    let Some(tool) = event["tool"]["name"].as_str().filter(|_| event["type"] == "tool.before") else {
        return Some("the gate decides only `tool.before`".into());
    };
    if readyproof_json::parse_strict(body).is_err() {
        return Some("the request has a duplicate key, or a number that cannot be signed exactly".into());
    }
    // From the event's identity, so that the same event can be allowed only once.
    let digest = Digest::of_json("readyproof/event/v1", &[&event["source"], &event["id"]]).to_string();
    let sequence = u64::from_str_radix(&digest[..13], 16).unwrap_or_default();
    match ledger.admit(&Action::new(task.clone(), tool, sequence, event["tool"]["input"].clone()), None).await {
        Ok(Outcome::Admitted(_)) => None,
        Ok(Outcome::Repeated(_)) => Some("already-claimed".into()),
        Ok(Outcome::Denied(denial)) => json!(denial).as_str().map(String::from).or(Some("denied".into())),
        Err(_) => Some("unavailable".into()),
    }
}
