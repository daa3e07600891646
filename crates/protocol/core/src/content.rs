//! The content in an event, wherever the event's type puts it. A content part is an object with a
//! `selection`.

use serde_json::{Map, Value};

type Object = Map<String, Value>;

/// These hold a tool's or a harness's own data, which may look like content without being any.
const OPAQUE_KEYS: [&str; 7] = ["input", "native", "extensions", "params", "change", "prior", "suggestions"];

/// The references to uploaded bytes that an event holds.
pub fn body_references(event: &Value) -> Vec<&str> {
    let mut references = Vec::new();
    visit_objects(event, &mut |object| {
        if object.contains_key("selection")
            && let Some(body) = object.get("body")
            && let Some(reference) = body["ref"].as_str()
        {
            references.push(reference);
        }
    });
    references
}

/// The references to uploaded bytes that an event holds, for a sender to replace.
pub fn body_references_mut(event: &mut Value) -> Vec<&mut String> {
    let mut references = Vec::new();
    for part in parts_mut(event) {
        if let Some(body) = part.get_mut("body")
            && let Some(Value::String(reference)) = body.get_mut("ref")
        {
            references.push(reference);
        }
    }
    references
}

/// Leaves only the metadata of each part.
pub fn withhold_bodies(event: &mut Value) {
    for part in parts_mut(event) {
        if part["selection"] == "body" {
            part.retain(|key, _| !["text", "body", "gap"].contains(&key.as_str()));
            part["selection"] = "metadata".into();
        }
    }
}

/// Visits every object of the event that the protocol defines.
pub fn visit_objects<'e>(value: &'e Value, visit: &mut impl FnMut(&'e Object)) {
    match value {
        Value::Array(items) => {
            for item in items {
                visit_objects(item, visit);
            }
        }
        Value::Object(object) => {
            visit(object);
            for (key, field) in object {
                if !is_opaque(key) {
                    visit_objects(field, visit);
                }
            }
        }
        _ => {}
    }
}

fn parts_mut(value: &mut Value) -> Vec<&mut Object> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(parts_mut).collect(),
        Value::Object(object) => {
            if object.contains_key("selection") {
                return vec![object];
            }
            let defined = object.iter_mut().filter(|(key, _)| !is_opaque(key));
            defined.flat_map(|(_, field)| parts_mut(field)).collect()
        }
        _ => Vec::new(),
    }
}

fn is_opaque(key: &str) -> bool {
    OPAQUE_KEYS.contains(&key)
}
