//! The content items in an event, wherever its type puts them.

use serde_json::{Map, Value};

/// These hold a tool's or a harness's own data, which may look like anything.
const OPAQUE: [&str; 7] = ["input", "native", "extensions", "params", "change", "prior", "suggestions"];

/// Every object of the event that the protocol defines.
pub(crate) fn objects(value: &Value, visit: &mut impl FnMut(&Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| objects(item, visit)),
        Value::Object(fields) => {
            visit(fields);
            fields
                .iter()
                .filter(|(key, _)| !OPAQUE.contains(&key.as_str()))
                .for_each(|(_, field)| objects(field, visit));
        }
        _ => {}
    }
}

/// Every content part: an object with a `selection`.
pub(crate) fn parts_mut(value: &mut Value) -> Vec<&mut Map<String, Value>> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(parts_mut).collect(),
        Value::Object(fields) => match fields.contains_key("selection") {
            true => vec![fields],
            false => fields
                .iter_mut()
                .filter(|(key, _)| !OPAQUE.contains(&key.as_str()))
                .flat_map(|(_, field)| parts_mut(field))
                .collect(),
        },
        _ => Vec::new(),
    }
}

pub fn body_references(event: &Value) -> Vec<String> {
    let mut references = Vec::new();
    objects(event, &mut |object| {
        let body = object.get("body").filter(|_| object.contains_key("selection"));
        references.extend(body.and_then(|body| body["ref"].as_str()).map(String::from));
    });
    references
}

pub fn body_references_mut(event: &mut Value) -> Vec<&mut String> {
    let references = parts_mut(event).into_iter().filter_map(|part| part.get_mut("body")?.get_mut("ref"));
    references.filter_map(|reference| if let Value::String(text) = reference { Some(text) } else { None }).collect()
}
