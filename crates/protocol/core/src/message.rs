//! A message that has arrived, parsed and validated.

use std::fmt::Display;

use readyproof_protocol_schema::{PROTOCOL_VERSION, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{json::text, receipts::JsonText};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Intercept,
    Observe,
    Capabilities,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Intercept => "hooks/intercept",
            Self::Observe => "hooks/observe",
            Self::Capabilities => "hooks/capabilities",
        }
    }

    /// Its HTTP route.
    pub fn path(self) -> &'static str {
        self.name().trim_start_matches("hooks")
    }

    /// The first method that fits.
    pub fn find(fits: impl Fn(Self) -> bool) -> Option<Self> {
        [Self::Intercept, Self::Observe, Self::Capabilities].into_iter().find(|method| fits(*method))
    }

    /// The schema of a message that calls it.
    pub fn schema(self) -> Schema {
        match self {
            Self::Intercept => Schema::InterceptRequest,
            Self::Observe => Schema::ObserveNotification,
            Self::Capabilities => Schema::CapabilitiesRequest,
        }
    }
}

/// Why a receiver does not take a message.
#[derive(Debug)]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    /// Not JSON, or not a message at all.
    Malformed,
    Schema,
    Lineage,
    /// It names a request or a body that the receiver does not have.
    Unknown,
    /// The receipts have reached their limit.
    Full,
}

impl RefusalKind {
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { kind: self, message: message.into() }
    }

    pub fn http_status(self) -> u16 {
        match self {
            Self::Malformed | Self::Schema => 400,
            Self::Lineage | Self::Unknown => 409,
            Self::Full => 507,
        }
    }
}

pub struct Message {
    pub method: Method,
    pub value: Value,
    /// The message as it arrived, for its receipt.
    pub(crate) text: JsonText,
    /// Why it is not valid. This is no error of `parse`, since a catalogue receiver records such messages too.
    pub fault: Option<String>,
}

impl Message {
    /// `route` is the method that the transport implies, if it implies one.
    pub fn parse(bytes: &[u8], route: Option<Method>) -> Result<Self, Refusal> {
        let text = str::from_utf8(bytes).map_err(not_json)?;
        let value: Value = serde_json::from_str(text).map_err(not_json)?;
        let Some(method) = route.or_else(|| Method::find(|method| value["method"] == method.name())) else {
            return Err(RefusalKind::Malformed.because("the message has no known `method`"));
        };
        let fault = validate(method, &value).err();
        Ok(Self { method, value, text: JsonText(text.trim().into()), fault })
    }

    pub fn event(&self) -> &Value {
        &self.value["params"]["event"]
    }

    pub fn event_id(&self) -> &str {
        event_id_of(&self.value)
    }
}

fn not_json(problem: impl Display) -> Refusal {
    RefusalKind::Malformed.because(format!("the message is not JSON: {problem}"))
}

fn validate(method: Method, message: &Value) -> Result<(), String> {
    method.schema().check(message)?;
    if method == Method::Intercept && message["id"] != message["params"]["event"]["id"] {
        return Err("a request's `id` must equal its event's".into());
    }
    Ok(())
}

/// The id of a message's event, which is empty if there is none.
pub fn event_id_of(message: &Value) -> &str {
    text(&message["params"]["event"]["id"])
}

/// An observer's message. It carries the event and nothing more: no decision, and no subscription.
pub fn notification(event: Value) -> Value {
    let params = json!({ "protocolVersion": PROTOCOL_VERSION, "event": event });
    json!({ "jsonrpc": "2.0", "method": Method::Observe.name(), "params": params })
}

/// A backend's answer to `hooks/configuration`, or `None` if the bytes are no such request.
pub fn configuration_response(bytes: &[u8], subscription: Value) -> Option<Value> {
    #[derive(Deserialize)]
    struct MethodOnly {
        method: String,
    }
    // Nearly every message is an intercept, which its own handler parses, so no tree is built for it here.
    let MethodOnly { method } = serde_json::from_slice(bytes).ok()?;
    if method != "hooks/configuration" {
        return None;
    }
    let request: Value = serde_json::from_slice(bytes).ok()?;
    Schema::ConfigurationRequest.check(&request).ok()?;
    let result = json!({ "protocolVersion": PROTOCOL_VERSION, "configuration": { "subscriptions": [subscription] } });
    Some(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }))
}
