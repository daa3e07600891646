//! The RFC 8785 text of a value.

use serde_json::Value;

use crate::strict::MAX_EXACT_INTEGER;

pub fn canonical(mut value: Value) -> serde_json::Result<String> {
    if !is_plain(&value) {
        return serde_json_canonicalizer::to_string(&value);
    }
    // Several times quicker, since the general form buffers and sorts each object again.
    value.sort_all_objects();
    serde_json::to_string(&value)
}

/// Sorted, compact JSON differs from RFC 8785 only in other numbers, and in the order of other keys.
fn is_plain(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_i64().is_some_and(|whole| whole.unsigned_abs() <= MAX_EXACT_INTEGER),
        Value::Array(items) => items.iter().all(is_plain),
        Value::Object(fields) => fields.iter().all(|(key, value)| key.is_ascii() && is_plain(value)),
        Value::Null | Value::Bool(_) | Value::String(_) => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;

    #[test]
    fn plain_values_get_the_text_that_the_general_form_gives() {
        let text: String = ('\0'..='\u{2030}').chain(['\u{FFFF}', '😀']).collect();
        let keys: Map<_, _> = ('\0'..='\u{7F}').rev().map(|key| (format!("{key}k"), json!(-(1_i64 << 53)))).collect();
        let value = json!({ "b": [text, null, true, 0], "a": keys, "": {} });
        assert!(is_plain(&value));
        assert_eq!(canonical(value.clone()).unwrap(), serde_json_canonicalizer::to_string(&value).unwrap());
    }
}
