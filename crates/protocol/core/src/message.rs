//! A message that has arrived, parsed and validated.

use readyproof_protocol_schema::{PROTOCOL_VERSION, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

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

    pub fn find(is_it: impl Fn(Self) -> bool) -> Option<Self> {
        [Self::Intercept, Self::Observe, Self::Capabilities].into_iter().find(|method| is_it(*method))
    }
}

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
    /// As it arrived. A receipt keeps this, which is far smaller than the tree.
    pub(crate) text: Box<str>,
    /// Kept and not returned, since a catalogue receiver records invalid messages too.
    pub fault: Option<String>,
}

impl Message {
    /// `route` is the method that the transport implies, if it implies one.
    pub fn parse(bytes: &[u8], route: Option<Method>) -> Result<Self, Refusal> {
        let malformed = |problem: String| RefusalKind::Malformed.because(format!("the message is not JSON: {problem}"));
        let text = str::from_utf8(bytes).map_err(|error| malformed(error.to_string()))?;
        let value: Value = serde_json::from_str(text).map_err(|error| malformed(error.to_string()))?;
        let method = route.or_else(|| Method::find(|method| value["method"] == method.name()));
        let method = method.ok_or_else(|| RefusalKind::Malformed.because("the message has no known `method`"))?;
        let schema = match method {
            Method::Intercept => Schema::InterceptRequest,
            Method::Observe => Schema::ObserveNotification,
            Method::Capabilities => Schema::CapabilitiesRequest,
        };
        let is_miscorrelated = method == Method::Intercept && value["id"] != value["params"]["event"]["id"];
        let fault =
            schema.check(&value).err().or(is_miscorrelated.then(|| "a request's `id` must equal its event's".into()));
        Ok(Self { method, value, text: text.trim().into(), fault })
    }

    pub fn event(&self) -> &Value {
        &self.value["params"]["event"]
    }

    pub fn event_id(&self) -> &str {
        self.event()["id"].as_str().unwrap_or_default()
    }
}

/// It carries the event and nothing more: no decision, and no subscription.
pub fn notification(event: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": Method::Observe.name(), "params": { "protocolVersion": PROTOCOL_VERSION, "event": event } })
}

/// A backend's answer to `hooks/configuration`, or `None` if the bytes are no such request.
pub fn configuration_response(bytes: &[u8], subscription: Value) -> Option<Value> {
    #[derive(Deserialize)]
    struct Named {
        method: String,
    }
    // Nearly every message is an intercept, which its own handler parses, so no tree is built for it here.
    if serde_json::from_slice::<Named>(bytes).ok()?.method != "hooks/configuration" {
        return None;
    }
    let request: Value = serde_json::from_slice(bytes).ok()?;
    Schema::ConfigurationRequest.check(&request).ok()?;
    let result = json!({ "protocolVersion": PROTOCOL_VERSION, "configuration": { "subscriptions": [subscription] } });
    Some(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }))
}
