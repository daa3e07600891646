//! Calls to a server's control routes, which are plain HTTP on either transport.

use std::time::Duration;

use readyproof_http::{client_for, read_json};
use readyproof_protocol_core::MarkKind;
use serde_json::{Value, json};

use super::exchange::{MAX_MESSAGE_BYTES, describe_failure, within};
use crate::Result;

const MAX_RECEIPT_BYTES: usize = 256 << 20;

pub struct Control {
    client: reqwest::Client,
    endpoint: String,
    watchdog: Duration,
}

impl Control {
    pub fn new(endpoint: String, watchdog: Duration) -> Result<Self> {
        Ok(Self { client: client_for(&endpoint, None)?, endpoint, watchdog })
    }

    pub async fn wait(&self, id: &str, count: usize) -> Result<()> {
        self.post("/wait", json!({ "id": id, "count": count })).await
    }

    pub async fn wait_observed(&self, event_id: &str, count: usize) -> Result<()> {
        self.post("/wait-observed", json!({ "eventId": event_id, "count": count })).await
    }

    pub async fn release(&self, id: &str) -> Result<()> {
        self.post("/release", json!({ "id": id })).await
    }

    pub async fn mark(&self, scenario: &str, kind: MarkKind, id: &str) -> Result<()> {
        self.post("/mark", json!({ "scenario": scenario, "kind": kind, "id": id })).await
    }

    pub async fn emit(&self, response: &Value) -> Result<()> {
        self.post("/emit", json!({ "response": response })).await
    }

    pub async fn shut_down(&self) -> Result<()> {
        self.post("/shutdown", json!({})).await
    }

    pub async fn receipts(&self) -> Result<Value> {
        let request = self.client.get(format!("{}/receipts", self.endpoint));
        self.send("/receipts", request, MAX_RECEIPT_BYTES).await
    }

    async fn post(&self, path: &str, body: Value) -> Result<()> {
        let request = self
            .client
            .post(format!("{}{path}", self.endpoint))
            .header("content-type", "application/json")
            .body(body.to_string());
        self.send(path, request, MAX_MESSAGE_BYTES).await?;
        Ok(())
    }

    async fn send(&self, path: &str, request: reqwest::RequestBuilder, max_bytes: usize) -> Result<Value> {
        let exchange = async {
            let response = request.send().await.map_err(|error| format!("{path}: {}", describe_failure(error)))?;
            match response.status().as_u16() {
                200 => read_json(response, max_bytes).await,
                status => Err(format!("{path} answered {status}")),
            }
        };
        within(self.watchdog, path, exchange).await
    }
}
