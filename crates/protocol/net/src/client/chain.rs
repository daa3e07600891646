//! Chain scenarios.

use readyproof_protocol_core::{Chain, ChainRun, Method, Scenario};
use readyproof_protocol_schema::Schema;
use serde_json::{Value, json};

use super::Client;
use crate::Result;

impl Client {
    pub(super) async fn run_chain(&mut self, scenario: &Scenario, chain: &Chain) -> Result<Value> {
        let Self { connection, uploader, .. } = self;
        let (request, id) = scenario.request("a")?;
        Schema::InterceptRequest.check(request)?;
        let mut run = ChainRun::new(chain, request);
        while let Some((mut request, count)) = run.next_call() {
            uploader.bind(&mut request, Method::Intercept, connection).await?;
            let in_flight = connection.send_checked(Method::Intercept, &request).await?;
            connection.command("/wait", json!({ "id": id, "count": count })).await?;
            if chain.interrupt {
                // The chain settles without waiting for the interceptor.
                run.interrupt();
                connection.mark(&scenario.id, "cancelled", id).await?;
                connection.mark(&scenario.id, "chain-settled", id).await?;
            }
            connection.command("/release", json!({ "id": id })).await?;
            run.handle_reply(connection.reply(in_flight, Schema::InterceptResponse).await.ok().as_ref());
        }
        if run.is_interrupted() {
            return Ok(run.result());
        }

        connection.mark(&scenario.id, "chain-settled", id).await?;
        let mut observers = Vec::new();
        for mut message in run.notifications() {
            uploader.bind(&mut message, Method::Observe, connection).await?;
            observers.push(connection.send_checked(Method::Observe, &message).await?);
        }
        connection.wait_observed(id).await?;
        if chain.hold_observers {
            connection.command("/release", json!({ "id": format!("{id}:observers") })).await?;
        }
        for in_flight in observers {
            connection.answer(in_flight).await?;
        }
        Ok(run.result())
    }
}
