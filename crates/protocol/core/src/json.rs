//! Reads parts of a message that may be absent. A part of the wrong type counts as empty.

use serde_json::Value;

pub fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

pub fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn contains(array: &Value, item: &Value) -> bool {
    items(array).contains(item)
}
