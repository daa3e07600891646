//! A step of a need, or a worker's call: a page step, or one of those that need no page.

use std::{collections::BTreeMap, fmt};

use readyproof_steps::{Call, Step};
use readyproof_worker::{CommandCheck, HttpCheck};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::template::{Place, Text};

#[derive(Clone)]
pub struct Action {
    pub kind: Kind,
    /// The need whose browser context, API or programs it uses.
    pub by: Option<String>,
    /// For each name, a JSON pointer or a pattern with one group.
    pub save: BTreeMap<String, String>,
    pub save_secret: BTreeMap<String, String>,
    /// In a recording, the number of the expectation that it checks.
    pub expectation: Option<usize>,
}

#[derive(Clone)]
pub enum Kind {
    Page(Box<Step>),
    Http(Box<HttpCheck>),
    Command(CommandCheck),
    Totp(Totp),
    Function(Function),
    /// Any other name, which has to be that of a named tool.
    Tool {
        name: String,
        inputs: BTreeMap<String, String>,
    },
}

/// Get a one-time code. No code is given twice, so this can take half a minute.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Totp {
    /// Such as `${account.seed}`.
    pub secret: String,
}

/// Call an export of the host. The object that it returns gives values.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Function {
    pub name: String,
}

/// Written as a list, or as its only step.
#[derive(Clone, Serialize)]
pub struct Actions(pub Vec<Action>);

/// Fills in one text, which stands in that kind of place.
pub type Filler<'f> = &'f dyn Fn(&str, Place) -> Result<Text, String>;

impl Action {
    /// Its name, and its own arguments.
    pub fn parts(&self) -> (String, Map<String, Value>) {
        let written = match &self.kind {
            Kind::Page(step) => json!(step),
            Kind::Http(check) => json!({ "http": check }),
            Kind::Command(check) => json!({ "command": check }),
            Kind::Totp(totp) => json!({ "totp": totp }),
            Kind::Function(function) => json!({ "function": function }),
            Kind::Tool { name, inputs } => json!({ name: inputs }),
        };
        match written {
            Value::Object(step) => match step.into_iter().next() {
                Some((name, Value::Object(mut arguments))) => {
                    arguments.retain(|_, value| !value.is_null());
                    (name, arguments)
                }
                _ => unreachable!("a step's arguments are a map"),
            },
            _ => unreachable!("a step is a map with one key"),
        }
    }

    /// As a worker would make it.
    pub fn as_call(&self) -> Call {
        let (name, mut arguments) = self.parts();
        if let Some(by) = &self.by {
            arguments.insert("by".into(), json!(by));
        }
        for (key, saves) in [("save", &self.save), ("saveSecret", &self.save_secret)] {
            arguments.insert(key.into(), json!(saves));
        }
        Call::new(&name, arguments, self.expectation)
    }

    pub fn of_call(call: &Call) -> Result<Self, String> {
        Self::deserialize(json!({ &call.tool: call.arguments })).map_err(|error| error.to_string())
    }

    /// The same step with each of its texts filled in.
    pub fn filled(&self, fill: Filler) -> Result<Self, String> {
        let (name, mut arguments) = self.parts();
        let is_tool = matches!(self.kind, Kind::Tool { .. });
        for (key, value) in &mut arguments {
            fill_value(value, if is_tool { Place::Text } else { Place::of_argument(key) }, fill)?;
        }
        let Self { kind, .. } = Self::deserialize(json!({ name: arguments })).map_err(|error| error.to_string())?;
        Ok(Self { kind, ..self.clone() })
    }

    pub fn texts(&self) -> Vec<String> {
        fn collect(value: Value, texts: &mut Vec<String>) {
            match value {
                Value::String(text) => texts.push(text),
                Value::Array(items) => items.into_iter().for_each(|item| collect(item, texts)),
                Value::Object(fields) => fields.into_iter().for_each(|(_, item)| collect(item, texts)),
                _ => {}
            }
        }
        let mut texts = Vec::new();
        collect(self.parts().1.into(), &mut texts);
        texts
    }

    /// Each name, how it is read, and whether it was asked to be a secret.
    pub fn saves(&self) -> impl Iterator<Item = (&String, &String, bool)> {
        let plain = self.save.iter().map(|(name, source)| (name, source, false));
        plain.chain(self.save_secret.iter().map(|(name, source)| (name, source, true)))
    }
}

fn fill_value(value: &mut Value, place: Place, fill: Filler) -> Result<(), String> {
    match value {
        Value::String(template) => {
            let filled = fill(template, place)?;
            *value = match filled.text.parse() {
                Ok(number) if filled.is_number && place == Place::Json => Value::Number(number),
                _ => filled.text.into(),
            };
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill_value(item, place, fill))?,
        Value::Object(fields) => fields.values_mut().try_for_each(|item| fill_value(item, place, fill))?,
        _ => {}
    }
    Ok(())
}

impl Serialize for Action {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let call = self.as_call();
        json!({ &call.tool: call.arguments }).serialize(serializer)
    }
}

/// What it does and where. Texts, headers and bodies are left out, since a credential may be written in them.
impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.kind {
            Kind::Http(check) => write!(formatter, "{} {}", check.method(), check.url),
            Kind::Command(check) => write!(formatter, "run {}", check.run.join(" ")),
            Kind::Function(function) => write!(formatter, "{}()", function.name),
            Kind::Tool { name, .. } => formatter.write_str(name),
            Kind::Page(_) | Kind::Totp(_) => {
                let (name, arguments) = self.parts();
                match arguments.get("target").or(arguments.get("url")).and_then(Value::as_str) {
                    Some(subject) => write!(formatter, "{name} {subject}"),
                    None => formatter.write_str(&name),
                }
            }
        }
    }
}
