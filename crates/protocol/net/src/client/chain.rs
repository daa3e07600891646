//! Chain scenarios.

use readyproof_protocol_core::{Chain, ChainResult, ChainRun, MarkKind, Method, Scenario, observers_barrier};
use readyproof_protocol_schema::Schema;

use super::{connection::Connection, uploads::Uploader};
use crate::Result;

/// Every call of a chain reuses this request and its id.
const REQUEST_KEY: &str = "a";

pub async fn run(
    connection: &mut Connection,
    uploader: &mut Uploader,
    scenario: &Scenario,
    chain: &Chain,
) -> Result<ChainResult> {
    let request = scenario.request(REQUEST_KEY)?;
    let id = scenario.request_id(REQUEST_KEY)?;
    Schema::InterceptRequest.check(request)?;

    let mut run = ChainRun::new(chain, request);
    while let Some(mut request) = run.next_call() {
        uploader.replace_aliases(&mut request, Method::Intercept).await?;
        let mut in_flight = connection.send(Method::Intercept, &request).await?;
        connection.wait_received(id, run.call_count(), &mut in_flight).await?;
        if chain.interrupt {
            // The chain settles without waiting for the interceptor.
            run.interrupt();
            connection.control.mark(&scenario.id, MarkKind::Cancelled, id).await?;
            connection.control.mark(&scenario.id, MarkKind::ChainSettled, id).await?;
        }
        connection.control.release(id).await?;
        // A reply that fails is for the subscription's failure policy to judge.
        let reply = connection.reply(in_flight, Schema::InterceptResponse).await.ok();
        run.handle_reply(reply.as_ref());
    }
    if run.is_interrupted() {
        return Ok(run.result());
    }

    connection.control.mark(&scenario.id, MarkKind::ChainSettled, id).await?;
    let mut observers = Vec::new();
    for mut message in run.notifications() {
        uploader.replace_aliases(&mut message, Method::Observe).await?;
        observers.push(connection.send(Method::Observe, &message).await?);
    }
    connection.wait_observed(id).await?;
    if chain.hold_observers {
        connection.control.release(&observers_barrier(id)).await?;
    }
    for in_flight in observers {
        connection.answer(in_flight).await?;
    }
    Ok(run.result())
}
