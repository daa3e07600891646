//! Validation against the canonical schemas of the Agent Hooks Protocol, version `draft`.
//!
//! The schemas are the protocol project's own, under the Apache License 2.0.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock, OnceLock},
};

use jsonschema::{Registry, Validator};
use parking_lot::Mutex;
use serde_json::{Value, json};

pub const PROTOCOL_VERSION: &str = "draft";

/// What a catalogue host must offer for observation.
pub const CATALOGUE_EVENTS: [&str; 22] = [
    "tool.before",
    "tool.after",
    "turn.start",
    "turn.finish.before",
    "turn.end",
    "turn.progress",
    "model.request.before",
    "model.response.after",
    "model.error",
    "model.switch.before",
    "model.switch.after",
    "tool.permission.request",
    "tool.permission.resolved",
    "tool.progress",
    "tool.batch.after",
    "context.compact.before",
    "context.compact.after",
    "task.change.before",
    "task.change.after",
    "workspace.change.before",
    "workspace.change.after",
    "file.changed",
];

const BASE: &str = "https://agenthooksprotocol.org/schemas/draft/";
const MAX_FAULT_CHARACTERS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schema {
    InterceptRequest,
    InterceptResponse,
    ObserveNotification,
    CapabilitiesRequest,
    CapabilitiesResponse,
    ConfigurationRequest,
    Registration,
    UploadReceipt,
}

static DOCUMENTS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/schemas.json"))).expect("the schemas are a JSON array")
});

static REGISTRY: LazyLock<Registry<'static>> = LazyLock::new(|| {
    let by_id = DOCUMENTS.iter().map(|schema| (schema["$id"].as_str().unwrap_or_default(), schema));
    Registry::new().extend(by_id).and_then(|registry| registry.prepare()).expect("the schemas refer only to each other")
});

impl Schema {
    /// The error gives a path and a rule, never a value.
    pub fn check(self, message: &Value) -> Result<(), String> {
        if self.validator().is_valid(message) {
            return Ok(());
        }
        let fault = fault_in_event(message).or_else(|| first_fault(self.validator(), message, "")).unwrap_or_default();
        Err(format!("not a valid {}: {fault}", self.name().replace('-', " ")))
    }

    /// Compiling takes long enough to be worth doing before the first message.
    pub fn prepare(self) {
        self.validator();
    }

    fn validator(self) -> &'static Validator {
        static VALIDATORS: [OnceLock<Validator>; 8] = [const { OnceLock::new() }; 8];
        VALIDATORS[self as usize]
            .get_or_init(|| compile(&format!("{}.schema.json", self.name())).expect("a canonical schema compiles"))
    }

    fn name(self) -> &'static str {
        match self {
            Self::InterceptRequest => "intercept-request",
            Self::InterceptResponse => "intercept-response",
            Self::ObserveNotification => "observe-notification",
            Self::CapabilitiesRequest => "capabilities-request",
            Self::CapabilitiesResponse => "capabilities-response",
            Self::ConfigurationRequest => "configuration-request",
            Self::Registration => "registration",
            Self::UploadReceipt => "content-upload-receipt",
        }
    }
}

fn compile(reference: &str) -> Option<Validator> {
    let options = jsonschema::options().offline().with_registry(&REGISTRY).should_validate_formats(true);
    options.build(&json!({ "$ref": format!("{BASE}{reference}") })).ok()
}

/// An event is one of 32 alternatives, so only the schema of its own type says anything useful.
fn fault_in_event(message: &Value) -> Option<String> {
    let event = &message["params"]["event"];
    let validator = event_validator(event["type"].as_str()?)?;
    first_fault(&validator, event, "/params/event")
}

fn event_validator(event_type: &str) -> Option<Arc<Validator>> {
    static COMPILED: Mutex<BTreeMap<String, Arc<Validator>>> = Mutex::new(BTreeMap::new());
    let reference = match event_type {
        "tool.before" | "tool.after" | "session.start" | "session.end" => {
            format!("{}.schema.json", event_type.replace('.', "-"))
        }
        // The type is the sender's text, and must not be able to point anywhere else in the schemas.
        _ if event_type.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'.') => {
            format!("catalogue-event.schema.json#/$defs/{event_type}")
        }
        _ => return None,
    };
    let mut compiled = COMPILED.lock();
    if !compiled.contains_key(&reference) {
        compiled.insert(reference.clone(), Arc::new(compile(&reference)?));
    }
    compiled.get(&reference).cloned()
}

fn first_fault(validator: &Validator, value: &Value, path: &str) -> Option<String> {
    let error = validator.validate(value).err()?;
    let fault = format!("at `{path}{}`, {}", error.instance_path(), error.masked());
    Some(fault.chars().take(MAX_FAULT_CHARACTERS).collect())
}
