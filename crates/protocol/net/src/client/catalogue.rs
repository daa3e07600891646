//! Catalogue scenarios: discovery, notifications and registrations.

use readyproof_protocol_core::{Method, Scenario, Step, accepts_registration};
use readyproof_protocol_schema::{PROTOCOL_VERSION, Schema};
use serde_json::{Value, json};

use super::{
    Client,
    connection::{Answer, event_id},
};
use crate::Result;

impl Client {
    pub(super) async fn discover(&mut self) -> Result<Value> {
        let request = json!({ "jsonrpc": "2.0", "id": "discovery", "method": Method::Capabilities.name(), "params": { "protocolVersion": PROTOCOL_VERSION } });
        let in_flight = self.connection.send(Method::Capabilities, &request).await?;
        let response = self.connection.reply(in_flight, Schema::CapabilitiesResponse).await?;
        if response["id"] == request["id"] {
            Ok(response)
        } else {
            Err("the answer to discovery has another id".into())
        }
    }

    pub(super) async fn run_catalogue(&mut self, scenario: &Scenario) -> Result<Value> {
        let manifest = self.discovery.as_ref().map_or(&Value::Null, |response| &response["result"]["manifest"]);
        let connection = &mut self.connection;
        let (mut sent, mut registrations) = (Vec::new(), Vec::new());
        for step in &scenario.steps {
            match step {
                Step::Notify { message } => connection.notify(message).await.map(|()| sent.push(message))?,
                Step::RawNotify { message } => {
                    let in_flight = connection.send(Method::Observe, message).await?;
                    if let Answer::Refused(status) = connection.answer(in_flight).await?
                        && ![400, 409].contains(&status)
                    {
                        return Err(format!("the server answered {status}, which is no verdict on the message"));
                    }
                    connection.wait_observed(event_id(message)).await?;
                    sent.push(message);
                }
                Step::Register { registration, requirements, context } => {
                    registrations.push(
                        json!({ "accepted": accepts_registration(manifest, registration, requirements, context) }),
                    );
                }
                _ => return Err("it has an operation of the lifecycle suite".into()),
            }
        }
        Ok(json!({ "sent": sent, "registrations": registrations }))
    }
}
