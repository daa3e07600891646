//! `has`: the values that a JSON answer must hold, by JSON pointer.

use std::{collections::BTreeMap, mem::discriminant};

use serde_json::Value;

use crate::probes::probing::Finding;

pub type Fields = BTreeMap<String, Value>;

pub fn check(fields: &Fields) -> Result<(), &'static str> {
    if fields.is_empty() {
        return Err("an empty `has` could not fail; give it a JSON pointer and a value, as in `{ /state: open }`");
    }
    // A misspelt pointer would pass for data that has been removed.
    if !fields.keys().all(|pointer| is_pointer(pointer)) {
        return Err("each key of `has` is a JSON pointer, such as `/items/0/state`");
    }
    Ok(())
}

/// The reason never quotes a value, since either may be a secret.
pub fn find(fields: &Fields, body: &str) -> Finding {
    let Ok(document) = serde_json::from_str::<Value>(body) else {
        return Finding::Inconclusive("the body is not JSON".into());
    };
    for (pointer, wanted) in fields {
        let problem = match document.pointer(pointer) {
            Some(found) if is_same(found, wanted) => continue,
            Some(found) if discriminant(found) != discriminant(wanted) => "a value of another type",
            Some(_) => "another value",
            None => "nothing",
        };
        return Finding::DoesNotHold(format!("the body has {problem} at `{pointer}`"));
    }
    Finding::Holds
}

fn is_pointer(text: &str) -> bool {
    let has_valid_escapes = text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    (text.is_empty() || text.starts_with('/')) && has_valid_escapes
}

/// As JSON has it: `1.0` is `1`, and the order of keys does not count.
fn is_same(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => found == wanted,
    }
}
