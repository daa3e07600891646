//! An upload endpoint that keeps what it is sent, and can lie about it.

use std::{sync::Arc, time::Duration};

use hyper::{
    Request, StatusCode,
    body::{Bytes, Incoming},
};
use parking_lot::Mutex;
use readyproof_http::{Listener, Rejection, Reply, bearer_token, json_reply, read_body};
use readyproof_json::Digest;
use readyproof_protocol_net::Result;
use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};

/// With a query, which a client must keep.
pub const TARGET: &str = "/probe/content?kept=1";
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 4096;
const MAX_REQUESTS_KEPT: usize = 100;

/// How it answers an upload that has the right token.
#[derive(Clone, Copy)]
pub enum Answer {
    Truth,
    FalseSize,
    FalseHash,
    /// 403, with the body of a confirmation.
    Refusal,
}

/// It runs until it is dropped.
pub struct FakeReceiver {
    pub endpoint: String,
    state: Arc<State>,
    _stop: DropGuard,
}

struct State {
    answer: Answer,
    token: String,
    requests: Mutex<Vec<Request<Bytes>>>,
}

impl FakeReceiver {
    pub fn start(answer: Answer, token: &str) -> Result<Self> {
        let listener = Listener::bind(0, None, TIMEOUT)?;
        let endpoint = format!("{}{TARGET}", listener.url);
        let state = Arc::new(State { answer, token: token.into(), requests: Mutex::default() });
        let stop = CancellationToken::new();
        let for_requests = Arc::clone(&state);
        tokio::spawn(listener.serve(stop.clone(), move |request| handle(Arc::clone(&for_requests), request)));
        Ok(Self { endpoint, state, _stop: stop.drop_guard() })
    }

    pub fn into_requests(self) -> Vec<Request<Bytes>> {
        std::mem::take(&mut self.state.requests.lock())
    }
}

async fn handle(state: Arc<State>, request: Request<Incoming>) -> Result<Reply, Rejection> {
    let (head, body) = request.into_parts();
    let bytes = read_body(body, MAX_BODY_BYTES, TIMEOUT).await.unwrap_or_default();
    let has_token = bearer_token(&head.headers).is_ok_and(|token| token == state.token);
    let mut confirmation = json!({ "ref": "from-the-probe", "size": bytes.len(), "sha256": Digest::of_bytes(&bytes) });
    let mut status = StatusCode::CREATED;
    match state.answer {
        Answer::Truth => {}
        Answer::FalseSize => confirmation["size"] = json!(bytes.len() + 1),
        Answer::FalseHash => confirmation["sha256"] = json!(Digest::of_bytes(b"other bytes")),
        Answer::Refusal => status = StatusCode::FORBIDDEN,
    }
    let mut requests = state.requests.lock();
    if requests.len() < MAX_REQUESTS_KEPT {
        requests.push(Request::from_parts(head, bytes));
    }
    if has_token {
        Ok(json_reply(status, &confirmation))
    } else {
        Err(Rejection::new(401, "the upload token is wrong"))
    }
}
