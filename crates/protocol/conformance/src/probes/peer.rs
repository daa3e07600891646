//! A server under test, with the runner as its client on either transport.

use std::time::Duration;

use readyproof_http::client_for;
use readyproof_json::Digest;
use readyproof_protocol_core::{Method, event_id_of};
use readyproof_protocol_net::{UploadBody, send_upload};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, time};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    credentials::{Credentials, Identity},
    request::{Outcome, fetch_receipts, post, post_json, send},
    rig::{POLL_INTERVAL, StartedServer},
    selection::items,
};

pub struct Peer<'a> {
    pub server: StartedServer,
    credentials: &'a Credentials,
    patience: Duration,
    /// Requests that may be held. Dropping one would withdraw it.
    unanswered: Vec<AbortOnDropHandle<Outcome>>,
}

impl<'a> Peer<'a> {
    pub fn new(server: StartedServer, credentials: &'a Credentials, patience: Duration) -> Self {
        Self { server, credentials, patience, unanswered: Vec::new() }
    }

    /// Sends a message that is not to be held, and waits until the server has taken or refused it.
    pub async fn deliver(&mut self, method: Method, message: &Value) -> Outcome {
        if self.server.input.is_none() {
            return self.post_as(&self.credentials.events.identity, method, message).await;
        }
        self.write_line(message).await;
        let kind = if method == Method::Intercept { "received" } else { "observed" };
        self.await_receipts(kind, event_id_of(message), 1).await
    }

    /// Sends an intercept, and does not wait.
    pub async fn begin(&mut self, request: &Value) {
        if self.server.input.is_some() {
            return self.write_line(request).await;
        }
        // One that cannot be made leaves no receipt, which the caller then misses.
        if let Ok(builder) = post(&self.url_of(Method::Intercept), &self.credentials.events.identity) {
            let builder = builder.header("content-type", "application/json").body(request.to_string());
            self.unanswered.push(AbortOnDropHandle::new(tokio::spawn(send(builder, self.patience * 10))));
        }
    }

    pub async fn post_as(&self, identity: &Identity, method: Method, message: &Value) -> Outcome {
        post_json(&self.url_of(method), identity, message, self.patience).await
    }

    pub async fn control(&self, path: &str, body: Value) -> Outcome {
        let url = format!("{}{path}", self.server.readiness.control_endpoint);
        post_json(&url, &Identity::Nothing, &body, self.patience).await
    }

    pub async fn release(&self, id: &str) {
        self.control("/release", json!({ "id": id })).await;
    }

    /// It polls, since the server's own barriers may be what is broken, and there is none for `replied`.
    pub async fn await_receipts(&mut self, kind: &str, id: &str, count: usize) -> Outcome {
        let StartedServer { process, readiness, .. } = &mut self.server;
        let recorded = async {
            while count_of(&fetch_receipts(readiness, self.patience).await.unwrap_or_default(), kind, id) < count {
                time::sleep(POLL_INTERVAL).await;
            }
        };
        tokio::select! {
            () = recorded => Outcome::Recorded,
            Ok(status) = process.wait() => Outcome::Ended(status),
            () = time::sleep(self.patience) => Outcome::TimedOut,
        }
    }

    pub async fn count_receipts(&self, kind: &str, id: &str) -> usize {
        count_of(&fetch_receipts(&self.server.readiness, self.patience).await.unwrap_or_default(), kind, id)
    }

    pub async fn upload(&self, bytes: &[u8]) -> Outcome {
        self.upload_as(&Identity::Token(self.credentials.upload_token.clone()), bytes).await
    }

    pub async fn upload_as(&self, identity: &Identity, bytes: &[u8]) -> Outcome {
        let request = match post(&self.server.readiness.upload_endpoint, identity) {
            Ok(request) => request.header("content-type", "application/octet-stream"),
            Err(problem) => return Outcome::Failed(problem),
        };
        let sha256 = Digest::of_bytes(bytes).to_string();
        send(request.header("ahp-content-sha256", sha256).body(bytes.to_vec()), self.patience).await
    }

    /// The size or the hash of `body` is false.
    pub async fn upload_misdeclared(&self, body: UploadBody) -> Outcome {
        let sent = send_upload(&self.server.readiness.upload_endpoint, Some(&self.credentials.upload_token), body);
        match time::timeout(self.patience, sent).await {
            Ok(Ok(answer)) => Outcome::Answered { status: answer.status, body: Value::Null },
            Ok(Err(problem)) => Outcome::Failed(problem),
            Err(_) => Outcome::TimedOut,
        }
    }

    /// Whether a server with the feature `readBack` gives exactly `bytes` for `reference`.
    pub async fn reads_back(&self, reference: &str, bytes: &[u8]) -> bool {
        let url = &self.server.readiness.upload_endpoint;
        let Ok(client) = client_for(url, None) else { return false };
        let request = client.get(url).bearer_auth(&self.credentials.upload_token).header("ahp-content-ref", reference);
        let Ok(mut response) = request.timeout(self.patience).send().await else { return false };
        let mut left = bytes;
        loop {
            match response.chunk().await {
                Ok(Some(chunk)) if left.starts_with(&chunk) => left = &left[chunk.len()..],
                Ok(None) => return left.is_empty() && response.status() == 200,
                _ => return false,
            }
        }
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.server.process.child.try_wait(), Ok(None))
    }

    pub async fn ends_in_time(&mut self) -> bool {
        time::timeout(self.patience, self.server.process.wait()).await.is_ok()
    }

    async fn write_line(&mut self, message: &Value) {
        if let Some(input) = &mut self.server.input {
            // If the server has gone, the wait that follows says so.
            time::timeout(self.patience, input.write_all(format!("{message}\n").as_bytes())).await.ok();
        }
    }

    fn url_of(&self, method: Method) -> String {
        format!("{}{}", self.server.readiness.endpoint.as_deref().unwrap_or_default(), method.path())
    }
}

fn count_of(receipts: &Value, kind: &str, id: &str) -> usize {
    let fits = |receipt: &&Value| receipt["kind"] == kind && (receipt["id"] == id || receipt["eventId"] == id);
    items(&receipts["entries"]).iter().filter(fits).count()
}
