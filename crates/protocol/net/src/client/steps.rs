//! Step scenarios.

use std::collections::{HashMap, HashSet};

use readyproof_protocol_core::{MarkKind, Method, ReplyOutcome, Scenario, Step, notification};
use readyproof_protocol_schema::Schema;
use serde_json::Value;

use super::{
    connection::Connection,
    exchange::InFlight,
    report::{Observation, StepsResult},
    uploads::Uploader,
};
use crate::Result;

pub async fn run(connection: &mut Connection, uploader: &mut Uploader, scenario: &Scenario) -> Result<StepsResult> {
    let mut run = StepsRun {
        connection,
        uploader,
        scenario,
        attempts: HashMap::new(),
        sent_ids: HashSet::new(),
        result: StepsResult::default(),
    };
    for (index, step) in scenario.steps.iter().enumerate() {
        run.perform(step).await.map_err(|problem| format!("step {}: {problem}", index + 1))?;
    }
    Ok(run.result)
}

struct StepsRun<'a> {
    connection: &'a mut Connection,
    uploader: &'a mut Uploader,
    scenario: &'a Scenario,
    /// Those whose reply has not been received, by slot. A cancellation leaves its attempt here.
    attempts: HashMap<&'a str, Attempt<'a>>,
    sent_ids: HashSet<&'a str>,
    result: StepsResult,
}

struct Attempt<'a> {
    request_id: &'a str,
    in_flight: InFlight,
}

impl<'a> StepsRun<'a> {
    async fn perform(&mut self, step: &'a Step) -> Result<()> {
        let scenario = self.scenario;
        match step {
            Step::Send { key, slot, is_replay } => {
                let is_first = self.sent_ids.insert(scenario.request_id(key)?);
                if *is_replay && is_first {
                    return Err("`bypassSDK` replays a request, and this one has not been sent".into());
                }
                self.send(key, slot).await?;
            }
            Step::Wait { key, count } => self.wait(scenario.request_id(key)?, count.unwrap_or(1)).await?,
            Step::Release { key } => self.connection.control.release(scenario.request_id(key)?).await?,
            Step::Receive { slot } => self.receive(slot).await?,
            Step::Accept { key } => {
                let id = scenario.request_id(key)?;
                if self.result.boundaries.accept(id, scenario.request(key)?) {
                    self.mark(MarkKind::Accepted, id).await?;
                }
            }
            Step::FailOpen { key } => {
                let id = scenario.request_id(key)?;
                if self.result.boundaries.fail_open(id, scenario.request(key)?) {
                    self.mark(MarkKind::Accepted, id).await?;
                }
            }
            Step::Cancel { key } => {
                let id = scenario.request_id(key)?;
                if self.result.boundaries.cancel(id) {
                    self.mark(MarkKind::Cancelled, id).await?;
                }
            }
            Step::Observe { key, subscription, items } => self.observe(key, subscription, items.as_ref()).await?,
            Step::Upload(upload) => {
                let status = self.uploader.perform(upload).await?;
                self.result.upload_statuses.push(status);
            }
            Step::Emit { response } => self.emit(response).await?,
            Step::Notify { .. } | Step::RawNotify { .. } | Step::Register { .. } => {
                return Err("this operation is of the catalogue suite".into());
            }
        }
        Ok(())
    }

    async fn send(&mut self, key: &str, slot: &'a str) -> Result<()> {
        let request_id = self.scenario.request_id(key)?;
        let mut request = self.scenario.request(key)?.clone();
        self.uploader.replace_aliases(&mut request, Method::Intercept).await?;
        let in_flight = self.connection.send(Method::Intercept, &request).await?;
        self.attempts.insert(slot, Attempt { request_id, in_flight });
        Ok(())
    }

    async fn wait(&mut self, id: &str, count: usize) -> Result<()> {
        match self.attempts.values_mut().find(|attempt| attempt.request_id == id) {
            Some(attempt) => self.connection.wait_received(id, count, &mut attempt.in_flight).await,
            None => self.connection.control.wait(id, count).await,
        }
    }

    async fn receive(&mut self, slot: &str) -> Result<()> {
        let Some(Attempt { request_id, in_flight }) = self.attempts.remove(slot) else {
            return Err(format!("slot `{slot}` has no open attempt"));
        };
        let reply = self.connection.reply(in_flight, Schema::InterceptResponse).await?;
        match self.result.boundaries.receive(request_id, reply) {
            ReplyOutcome::Staged => self.mark(MarkKind::Acquired, request_id).await?,
            ReplyOutcome::Ignored => self.result.ignored.push(slot.into()),
        }
        Ok(())
    }

    async fn observe(&mut self, key: &str, subscription: &str, items: Option<&Value>) -> Result<()> {
        let id = self.scenario.request_id(key)?;
        let Some(mut event) = self.result.boundaries.settled_event(id, self.scenario.request(key)?) else {
            return Err("a boundary cannot be observed before it has finished".into());
        };
        if let Some(items) = items
            && let Some(fields) = event.as_object_mut()
        {
            fields.insert("items".into(), items.clone());
        }
        let input = event["tool"]["input"].clone();
        self.result.observations.push(Observation { event_id: id.into(), subscription: subscription.into(), input });
        let mut message = notification(event);
        self.uploader.replace_aliases(&mut message, Method::Observe).await?;
        self.connection.notify(&message).await
    }

    async fn emit(&mut self, response: &Value) -> Result<()> {
        let id = response["id"].as_str().ok_or("the stray frame has no id")?;
        self.connection.emit(response).await?;
        self.result.ignored.push(format!("unsolicited:{id}"));
        self.mark(MarkKind::Discarded, id).await
    }

    async fn mark(&mut self, kind: MarkKind, id: &str) -> Result<()> {
        self.connection.control.mark(&self.scenario.id, kind, id).await
    }
}
