//! Step scenarios.

use std::collections::{HashMap, HashSet};

use readyproof_protocol_core::{Boundaries, Method, Receipt, Scenario, Step, notification};
use readyproof_protocol_schema::Schema;
use serde_json::{Value, json};

use super::{Client, connection::InFlight};
use crate::Result;

#[derive(Default)]
struct Progress<'s> {
    boundaries: Boundaries,
    /// Each attempt that is still open, with its request's id. A cancel leaves it open.
    slots: HashMap<&'s str, (&'s str, InFlight)>,
    sent: HashSet<&'s str>,
    ignored: Vec<String>,
    observations: Vec<Value>,
    upload_statuses: Vec<u16>,
}

impl Client {
    pub(super) async fn run_steps(&mut self, scenario: &Scenario) -> Result<Value> {
        let mut progress = Progress::default();
        for (number, step) in (1..).zip(&scenario.steps) {
            self.step(scenario, step, &mut progress).await.map_err(|problem| format!("step {number}: {problem}"))?;
        }
        let mut actual = json!(progress.boundaries);
        actual["ignored"] = json!(progress.ignored);
        actual["observations"] = json!(progress.observations);
        actual["uploadStatuses"] = json!(progress.upload_statuses);
        Ok(actual)
    }

    async fn step<'s>(&mut self, scenario: &'s Scenario, step: &'s Step, progress: &mut Progress<'s>) -> Result<()> {
        let Self { connection, uploader, .. } = self;
        let milestone = match step {
            Step::Send { key, slot, is_replay } => {
                let (request, id) = scenario.request(key)?;
                if progress.sent.insert(id) && *is_replay {
                    return Err("`bypassSDK` replays a request, and this one has not been sent".into());
                }
                let mut request = request.clone();
                uploader.bind(&mut request, Method::Intercept, connection).await?;
                progress.slots.insert(slot, (id, connection.send_checked(Method::Intercept, &request).await?));
                None
            }
            Step::Wait { key, count } => {
                return connection
                    .command("/wait", json!({ "id": scenario.request(key)?.1, "count": count.unwrap_or(1) }))
                    .await;
            }
            Step::Release { key } => {
                return connection.command("/release", json!({ "id": scenario.request(key)?.1 })).await;
            }
            Step::Receive { slot } => {
                let (id, in_flight) =
                    progress.slots.remove(slot.as_str()).ok_or_else(|| format!("slot `{slot}` has no open attempt"))?;
                let receipt =
                    progress.boundaries.receive(id, connection.reply(in_flight, Schema::InterceptResponse).await?);
                progress.ignored.extend((receipt == Receipt::Ignored).then(|| slot.clone()));
                (receipt == Receipt::Staged).then_some(("acquired", id))
            }
            Step::Accept { key } => scenario
                .request(key)
                .map(|(request, id)| progress.boundaries.accept(id, request).then_some(("accepted", id)))?,
            Step::FailOpen { key } => scenario
                .request(key)
                .map(|(request, id)| progress.boundaries.fail_open(id, request).then_some(("accepted", id)))?,
            Step::Cancel { key } => {
                scenario.request(key).map(|(_, id)| progress.boundaries.cancel(id).then_some(("cancelled", id)))?
            }
            Step::Observe { key, subscription, items } => {
                let (request, id) = scenario.request(key)?;
                let mut event = progress
                    .boundaries
                    .settled_event(id, request)
                    .ok_or("a boundary cannot be observed before it has finished")?;
                event
                    .as_object_mut()
                    .into_iter()
                    .for_each(|event| event.extend(items.clone().map(|items| ("items".into(), items))));
                progress
                    .observations
                    .push(json!({ "eventId": id, "subscription": subscription, "input": event["tool"]["input"] }));
                let mut message = notification(event);
                uploader.bind(&mut message, Method::Observe, connection).await?;
                return connection.notify(&message).await;
            }
            Step::Upload(upload) => {
                return uploader.step(upload, connection).await.map(|status| progress.upload_statuses.push(status));
            }
            Step::Emit { response } => {
                let id = response["id"].as_str().ok_or("the stray frame has no id")?;
                connection.emit(response).await?;
                progress.ignored.push(format!("unsolicited:{id}"));
                Some(("discarded", id))
            }
            Step::Notify { .. } | Step::RawNotify { .. } | Step::Register { .. } => {
                return Err("this operation is of the catalogue suite".into());
            }
        };
        match milestone {
            Some((kind, id)) => connection.mark(&scenario.id, kind, id).await,
            None => Ok(()),
        }
    }
}
