//! The client's way to its server: events over either transport, and the control routes.

use std::{collections::HashMap, future, pin::pin, time::Duration};

use readyproof_protocol_core::{Method, event_id_of};
use readyproof_protocol_schema::Schema;
use serde_json::Value;
use tokio::time;

use super::{
    config::ClientConfig,
    control::Control,
    exchange::{Answer, InFlight, within},
    http::HttpEvents,
    stdio::StdioEvents,
};
use crate::{Result, transport::Transport};

const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Connection {
    events: Events,
    pub control: Control,
    /// What a stdio server's readiness file named.
    pub child_upload_endpoint: Option<String>,
    watchdog: Duration,
    /// How many notifications have been sent, by event id.
    notified: HashMap<String, usize>,
}

enum Events {
    Http(HttpEvents),
    Stdio(Box<StdioEvents>),
}

impl Connection {
    pub async fn open(config: &ClientConfig) -> Result<Self> {
        let watchdog = config.watchdog();
        let (events, control_endpoint, child_upload_endpoint) = match config.transport {
            Transport::Http => {
                let (Some(endpoint), Some(control_endpoint)) = (&config.endpoint, &config.control_endpoint) else {
                    return Err("config: http needs `endpoint` and `controlEndpoint`".into());
                };
                let events = HttpEvents::open(endpoint, &config.auth, watchdog).await?;
                (Events::Http(events), control_endpoint.clone(), None)
            }
            Transport::Stdio => {
                let (events, readiness) = StdioEvents::spawn(config).await?;
                (Events::Stdio(Box::new(events)), readiness.control_endpoint, Some(readiness.upload_endpoint))
            }
        };
        let control = Control::new(control_endpoint, watchdog)?;
        Ok(Self { events, control, child_upload_endpoint, watchdog, notified: HashMap::new() })
    }

    /// Refuses to send what is not valid.
    pub async fn send(&mut self, method: Method, message: &Value) -> Result<InFlight> {
        method.schema().check(message)?;
        self.send_unchecked(method, message).await
    }

    pub async fn send_unchecked(&mut self, method: Method, message: &Value) -> Result<InFlight> {
        if method == Method::Observe {
            *self.notified.entry(event_id_of(message).into()).or_default() += 1;
        }
        match &mut self.events {
            Events::Http(http) => Ok(http.send(method, message)),
            Events::Stdio(stdio) => within(self.watchdog, "the server to read", stdio.send(method, message)).await,
        }
    }

    pub async fn answer(&self, in_flight: InFlight) -> Result<Answer> {
        within(self.watchdog, "an answer", in_flight).await
    }

    /// Waits for an answer, which must be valid under `schema`.
    pub async fn reply(&self, in_flight: InFlight, schema: Schema) -> Result<Value> {
        match self.answer(in_flight).await? {
            Answer::Taken(reply) => {
                schema.check(&reply)?;
                Ok(reply)
            }
            Answer::Refused(status) => Err(format!("the server refused the request with {status}")),
        }
    }

    /// Waits for `count` receipts of the intercept `id`. If the server refuses `attempt`, they will not come.
    pub async fn wait_received(&self, id: &str, count: usize, attempt: &mut InFlight) -> Result<()> {
        let mut receipts = pin!(self.control.wait(id, count));
        let answer = tokio::select! {
            biased;
            received = &mut receipts => return received,
            answer = &mut *attempt => answer,
        };
        if let Ok(Answer::Refused(status)) = answer {
            return Err(format!("the server refused the request with {status}"));
        }
        *attempt = Box::pin(future::ready(answer));
        receipts.await
    }

    /// Sends a notification and waits for its receipt. Whatever the observer answers is dropped.
    pub async fn notify(&mut self, message: &Value) -> Result<()> {
        let in_flight = self.send(Method::Observe, message).await?;
        match self.answer(in_flight).await? {
            Answer::Taken(_) => self.wait_observed(event_id_of(message)).await,
            Answer::Refused(status) => Err(format!("the server refused the observation with {status}")),
        }
    }

    /// Waits until every notification sent for this event has its receipt.
    pub async fn wait_observed(&self, event_id: &str) -> Result<()> {
        let count = self.notified.get(event_id).copied().unwrap_or(0);
        self.control.wait_observed(event_id, count).await
    }

    /// Has the server write a stray frame, and waits until the reader has dropped it.
    pub async fn emit(&self, response: &Value) -> Result<()> {
        let Events::Stdio(stdio) = &self.events else { return Err("`emit` needs the stdio transport".into()) };
        let stray_frame = stdio.expect_stray_frame(&response["id"]);
        self.control.emit(response).await?;
        within(self.watchdog, "the stray frame", stray_frame).await?;
        Ok(())
    }

    /// Ends a stdio server. An HTTP server is stopped by whoever started it.
    pub async fn close(self) {
        if let Events::Stdio(stdio) = self.events {
            time::timeout(SHUTDOWN_TIMEOUT, self.control.shut_down()).await.ok();
            stdio.reap().await;
        }
    }
}
