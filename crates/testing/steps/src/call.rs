//! One call of a tool, as a worker makes it and a recording keeps it.

use std::fmt;

use serde_json::{Map, Value};

use crate::{target::Part, target::Target};

/// They show the worker something, and leave the page as it is.
const READING_TOOLS: [&str; 5] = ["brief", "snapshot", "read_text", "screenshot", "expect"];
/// The page steps that do something.
const PAGE_ACTIONS: [&str; 13] = [
    "navigate", "back", "reload", "tab", "click", "hover", "drag", "scroll", "fill", "select", "check", "press",
    "upload",
];

#[derive(Clone, PartialEq)]
pub struct Call {
    pub tool: String,
    /// Without those that only repeat a default.
    pub arguments: Map<String, Value>,
    /// The number of the expectation that it checks.
    pub expectation: Option<usize>,
}

/// A text that a check looks for.
pub struct Sought {
    pub text: String,
    /// It must not be there. Any longer text is absent too, so only these very words count.
    pub is_unwanted: bool,
}

impl Call {
    pub fn new(tool: &str, mut arguments: Map<String, Value>, expectation: Option<usize>) -> Self {
        arguments.retain(|name, value| match value {
            Value::Null => false,
            Value::Bool(false) => ["checked", "json"].contains(&name.as_str()),
            Value::Object(fields) => !fields.is_empty() || name == "json",
            _ => name != "exitCode" || *value != 0,
        });
        Self { tool: tool.into(), arguments, expectation }
    }

    pub fn text(&self, argument: &str) -> Option<&str> {
        self.arguments.get(argument)?.as_str()
    }

    pub fn is_page_action(&self) -> bool {
        PAGE_ACTIONS.contains(&self.tool.as_str())
    }

    pub fn only_reads(&self) -> bool {
        READING_TOOLS.contains(&self.tool.as_str())
            || (self.tool == "tab" && self.text("by").iter().len() == self.arguments.len())
    }

    /// Only a call that can fail for what it finds can be a check.
    pub fn can_check(&self) -> bool {
        self.tool == "expect" || !(self.only_reads() || self.is_page_action() || self.tool == "totp")
    }

    pub fn is_plain_request(&self) -> bool {
        let method = self.text("method").unwrap_or("GET");
        self.tool == "http" && ["GET", "HEAD"].iter().any(|safe| safe.eq_ignore_ascii_case(method))
    }

    /// The same call with each of its texts changed.
    pub fn map_texts(&self, change: &impl Fn(&str) -> String) -> Self {
        fn map(value: &mut Value, change: &impl Fn(&str) -> String) {
            match value {
                Value::String(text) => *text = change(text),
                Value::Array(items) => items.iter_mut().for_each(|item| map(item, change)),
                Value::Object(fields) => fields.values_mut().for_each(|item| map(item, change)),
                _ => {}
            }
        }
        let mut changed = self.clone();
        let arguments = changed.arguments.iter_mut().filter(|(name, _)| !["by", "save"].contains(&name.as_str()));
        arguments.for_each(|(_, value)| map(value, change));
        changed
    }

    /// What the answer or the page is compared with. What is only sent, such as a query or a body, shows nothing.
    pub fn sought(&self) -> Vec<Sought> {
        let wanted = |text: &str| Sought { text: text.into(), is_unwanted: false };
        let is_negated =
            self.arguments.get("absent") == Some(&true.into()) || self.arguments.get("count") == Some(&0.into());
        let mut sought = Vec::new();
        for (name, value) in &self.arguments {
            let written = value.as_str().map_or_else(|| value.to_string(), String::from);
            match (self.tool.as_str(), name.as_str()) {
                ("expect", "absent") if value.is_string() => sought.push(Sought { text: written, is_unwanted: true }),
                ("expect", "text") => sought.push(Sought { text: written, is_unwanted: is_negated }),
                ("expect", "target") => {
                    for part in Target::from(written).parts() {
                        if let Part::Text(text) | Part::Label(text) | Part::Role { name: Some(text), .. } = part {
                            sought.push(Sought { text: text.clone(), is_unwanted: is_negated });
                        }
                    }
                }
                ("expect", "value" | "url" | "download" | "entry" | "count") | (_, "contains") => {
                    sought.push(wanted(&written))
                }
                ("http", "status" | "sha256") | ("command", "exitCode") => sought.push(wanted(&written)),
                ("http", "url") => {
                    let path = written.split(['?', '#']).next().unwrap_or_default();
                    sought.push(wanted(&format!("{} {path}", self.text("method").unwrap_or("GET"))));
                }
                ("http", "has") => {
                    for (pointer, value) in value.as_object().into_iter().flatten() {
                        sought.extend([
                            wanted(pointer),
                            wanted(&value.as_str().map_or_else(|| value.to_string(), String::from)),
                        ]);
                    }
                }
                _ => {}
            }
        }
        sought
    }

    /// With `expectation` among them.
    pub fn all_arguments(&self) -> Map<String, Value> {
        let mut arguments = self.arguments.clone();
        arguments.extend(self.expectation.map(|number| ("expectation".to_owned(), number.into())));
        arguments
    }
}

/// As a line of a recording, which is YAML.
impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let arguments = self.all_arguments();
        let first = first_argument(&self.tool).and_then(|name| arguments.get(name));
        match first {
            _ if arguments.is_empty() => formatter.write_str(&self.tool),
            Some(only @ (Value::String(_) | Value::Array(_))) if arguments.len() == 1 => {
                write!(formatter, "{}: {}", self.tool, flow(only))
            }
            _ => write!(formatter, "{}: {}", self.tool, flow(&arguments.into())),
        }
    }
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let pairs: Vec<_> = fields.iter().map(|(key, item)| format!("{}: {}", scalar(key), flow(item))).collect();
            format!("{{ {} }}", pairs.join(", "))
        }
        other => other.to_string(),
    }
}

/// Bare only where YAML can read it in no other way.
fn scalar(text: &str) -> String {
    let is_keyword = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"]
        .contains(&text.to_lowercase().as_str());
    let is_bare = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
        && !text.ends_with(' ')
        && text.chars().all(|each| each.is_ascii_alphanumeric() || " \"/._->=()".contains(each));
    if is_bare && !is_keyword {
        text.into()
    } else if text.chars().all(|each| each == ' ' || each.is_ascii_graphic() || each.is_alphanumeric()) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        Value::from(text).to_string()
    }
}

/// Every step, with the argument that a scalar stands for.
pub const STEPS: [(&str, &str); 21] = [
    ("navigate", "url"),
    ("back", ""),
    ("reload", ""),
    ("tab", "number"),
    ("snapshot", "target"),
    ("click", "target"),
    ("hover", "target"),
    ("drag", "target"),
    ("scroll", "target"),
    ("fill", "target"),
    ("select", "target"),
    ("check", "target"),
    ("press", "key"),
    ("upload", "target"),
    ("read_text", "target"),
    ("screenshot", "target"),
    ("expect", "text"),
    ("http", "url"),
    ("command", "run"),
    ("totp", "secret"),
    ("function", "name"),
];

pub fn first_argument(step: &str) -> Option<&'static str> {
    STEPS.iter().find(|(name, _)| *name == step).map(|(_, argument)| *argument)
}
