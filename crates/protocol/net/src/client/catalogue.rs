//! Catalogue scenarios: discovery, notifications and registrations.

use readyproof_protocol_core::{Method, Scenario, Step, accepts_registration, event_id_of};
use readyproof_protocol_schema::{PROTOCOL_VERSION, Schema};
use serde_json::{Value, json};

use super::{
    connection::Connection,
    exchange::Answer,
    report::{CatalogueResult, RegistrationResult},
};
use crate::Result;

/// Gives the server's response to `hooks/capabilities`.
pub async fn discover(connection: &mut Connection) -> Result<Value> {
    let params = json!({ "protocolVersion": PROTOCOL_VERSION });
    let request =
        json!({ "jsonrpc": "2.0", "id": "discovery", "method": Method::Capabilities.name(), "params": params });
    let in_flight = connection.send_unchecked(Method::Capabilities, &request).await?;
    let response = connection.reply(in_flight, Schema::CapabilitiesResponse).await?;
    if response["id"] != request["id"] {
        return Err("the answer to discovery has another id".into());
    }
    Ok(response)
}

pub async fn run(connection: &mut Connection, discovery: &Value, scenario: &Scenario) -> Result<CatalogueResult> {
    let manifest = &discovery["result"]["manifest"];
    let mut result = CatalogueResult::default();
    for step in &scenario.steps {
        match step {
            Step::Notify { message } => {
                connection.notify(message).await?;
                result.sent.push(message.clone());
            }
            Step::RawNotify { message } => {
                notify_unchecked(connection, message).await?;
                result.sent.push(message.clone());
            }
            Step::Register { registration, requirements, context } => {
                let accepted = accepts_registration(manifest, registration, requirements, context);
                result.registrations.push(RegistrationResult { accepted });
            }
            _ => return Err("it has an operation of the lifecycle suite".into()),
        }
    }
    Ok(result)
}

/// The server may refuse the message for its schema (400) or its lineage (409), and for nothing else.
async fn notify_unchecked(connection: &mut Connection, message: &Value) -> Result<()> {
    let in_flight = connection.send_unchecked(Method::Observe, message).await?;
    match connection.answer(in_flight).await? {
        Answer::Taken(_) | Answer::Refused(400 | 409) => connection.wait_observed(event_id_of(message)).await,
        Answer::Refused(status) => Err(format!("the server answered {status}, which is no verdict on the message")),
    }
}
