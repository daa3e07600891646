//! The client's way to its server: events over either transport, and the control routes.

use std::{collections::HashMap, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use readyproof_http::{client_for, read_json};
use readyproof_protocol_core::Method;
use readyproof_protocol_schema::Schema;
use serde_json::{Value, json};
use tokio::time;

use super::{
    Config, MAX_MESSAGE_BYTES,
    http::{HttpEvents, describe},
    stdio::StdioEvents,
};
use crate::{Result, server::Transport};

const MAX_RECEIPT_BYTES: usize = 256 << 20;

/// A message that is on its way, whether or not this is awaited.
pub type InFlight = BoxFuture<'static, Result<Answer>>;

pub enum Answer {
    /// The body, which is `null` if there is none.
    Taken(Value),
    Refused(u16),
}

pub struct Connection {
    events: Events,
    control: reqwest::Client,
    control_endpoint: String,
    /// From a stdio server's readiness file.
    pub upload_endpoint: Option<String>,
    watchdog: Duration,
    /// By event id.
    notified: HashMap<String, usize>,
}

enum Events {
    Http(HttpEvents),
    Stdio(Box<StdioEvents>),
}

impl Connection {
    pub(super) async fn open(config: &Config) -> Result<Self> {
        let (events, control_endpoint, upload_endpoint) = match config.transport {
            Transport::Http => {
                let endpoints = config.endpoint.as_ref().zip(config.control_endpoint.clone());
                let (endpoint, control) = endpoints.ok_or("config: http needs `endpoint` and `controlEndpoint`")?;
                (Events::Http(HttpEvents::open(endpoint, &config.auth, config.watchdog()).await?), control, None)
            }
            Transport::Stdio => {
                let (events, readiness) = StdioEvents::spawn(config).await?;
                (Events::Stdio(Box::new(events)), readiness.control_endpoint, Some(readiness.upload_endpoint))
            }
        };
        let control = client_for(&control_endpoint, None)?;
        Ok(Self {
            events,
            control,
            control_endpoint,
            upload_endpoint,
            watchdog: config.watchdog(),
            notified: HashMap::new(),
        })
    }

    pub async fn send(&mut self, method: Method, message: &Value) -> Result<InFlight> {
        if method == Method::Observe {
            *self.notified.entry(event_id(message).into()).or_default() += 1;
        }
        match &mut self.events {
            Events::Http(http) => Ok(http.send(method, message)),
            Events::Stdio(stdio) => within(self.watchdog, "the server to read", stdio.send(method, message)).await,
        }
    }

    /// Refuses to send what is not valid.
    pub async fn send_checked(&mut self, method: Method, message: &Value) -> Result<InFlight> {
        let schema = if method == Method::Observe { Schema::ObserveNotification } else { Schema::InterceptRequest };
        schema.check(message)?;
        self.send(method, message).await
    }

    pub async fn answer(&self, in_flight: InFlight) -> Result<Answer> {
        within(self.watchdog, "an answer", in_flight).await
    }

    pub async fn reply(&self, in_flight: InFlight, schema: Schema) -> Result<Value> {
        match self.answer(in_flight).await? {
            Answer::Taken(reply) => schema.check(&reply).map(|()| reply),
            Answer::Refused(status) => Err(format!("the server refused the request with {status}")),
        }
    }

    /// Whatever an observer answers is dropped: it decides nothing.
    pub async fn notify(&mut self, message: &Value) -> Result<()> {
        let in_flight = self.send_checked(Method::Observe, message).await?;
        match self.answer(in_flight).await? {
            Answer::Taken(_) => self.wait_observed(event_id(message)).await,
            Answer::Refused(status) => Err(format!("the server refused the observation with {status}")),
        }
    }

    /// Until every notification sent for this event has its receipt.
    pub async fn wait_observed(&self, event_id: &str) -> Result<()> {
        self.command(
            "/wait-observed",
            json!({ "eventId": event_id, "count": self.notified.get(event_id).unwrap_or(&0) }),
        )
        .await
    }

    pub async fn mark(&self, scenario: &str, kind: &str, id: &str) -> Result<()> {
        self.command("/mark", json!({ "scenario": scenario, "kind": kind, "id": id })).await
    }

    /// Has the server write a stray frame, and waits until the reader has dropped it.
    pub async fn emit(&self, response: &Value) -> Result<()> {
        let Events::Stdio(stdio) = &self.events else { return Err("`emit` needs the stdio transport".into()) };
        let dropped = stdio.next_drop(&response["id"]);
        self.command("/emit", json!({ "response": response })).await?;
        within(self.watchdog, "the stray frame", dropped).await
    }

    pub async fn command(&self, path: &str, body: Value) -> Result<()> {
        let request =
            self.control.post(format!("{}{path}", self.control_endpoint)).header("content-type", "application/json");
        self.control_call(path, request.body(body.to_string()), MAX_MESSAGE_BYTES).await.map(drop)
    }

    pub async fn receipts(&self) -> Result<Value> {
        self.control_call(
            "/receipts",
            self.control.get(format!("{}/receipts", self.control_endpoint)),
            MAX_RECEIPT_BYTES,
        )
        .await
    }

    /// An HTTP server is the runner's to stop.
    pub async fn close(self) {
        if let Events::Stdio(_) = self.events {
            time::timeout(Duration::from_secs(1), self.command("/shutdown", json!({}))).await.ok();
        }
        if let Events::Stdio(stdio) = self.events {
            stdio.reap().await;
        }
    }

    async fn control_call(&self, path: &str, request: reqwest::RequestBuilder, max_bytes: usize) -> Result<Value> {
        let call = async {
            let response = request.send().await.map_err(|error| format!("{path}: {}", describe(error)))?;
            match response.status().as_u16() {
                200 => read_json(response, max_bytes).await,
                status => Err(format!("{path} answered {status}")),
            }
        };
        within(self.watchdog, path, call.boxed()).await
    }
}

pub fn event_id(message: &Value) -> &str {
    message["params"]["event"]["id"].as_str().unwrap_or_default()
}

pub async fn within<T>(timeout: Duration, awaited: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    time::timeout(timeout, work)
        .await
        .unwrap_or_else(|_| Err(format!("waited {} ms for {awaited}", timeout.as_millis())))
}
