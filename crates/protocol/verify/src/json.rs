//! Reads and compares JSON that may have any shape. A part of the wrong type counts as empty.

use serde_json::{Map, Value};

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn has(array: &Value, name: &str) -> bool {
    list(array).iter().any(|item| item == name)
}

pub struct Difference {
    /// Such as `.states.a[0]`.
    path: String,
    problem: String,
}

impl Difference {
    /// `root` names the value that was compared.
    pub fn describe(&self, root: &str) -> String {
        format!("`{root}{}` {}", self.path, self.problem)
    }

    fn here(problem: impl Into<String>) -> Self {
        Self { path: String::new(), problem: problem.into() }
    }

    fn under(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}

pub fn first_difference(actual: &Value, expected: &Value) -> Option<Difference> {
    match (actual, expected) {
        _ if actual == expected => None,
        // One SDK writes 1.0 where another writes 1.
        (Value::Number(actual), Value::Number(expected)) if actual.as_f64() == expected.as_f64() => None,
        (Value::Object(actual), Value::Object(expected)) => first_in_objects(actual, expected),
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            first_in_arrays(actual, expected)
        }
        _ => Some(Difference::here(format!("is {:.200}, not {:.200}", actual.to_string(), expected.to_string()))),
    }
}

fn first_in_objects(actual: &Map<String, Value>, expected: &Map<String, Value>) -> Option<Difference> {
    for key in actual.keys().chain(expected.keys()) {
        let difference = match (actual.get(key), expected.get(key)) {
            (Some(actual), Some(expected)) => first_difference(actual, expected),
            (None, _) => Some(Difference::here("is missing")),
            (_, None) => Some(Difference::here("should not be there")),
        };
        if let Some(difference) = difference {
            return Some(difference.under(&format!(".{key}")));
        }
    }
    None
}

fn first_in_arrays(actual: &[Value], expected: &[Value]) -> Option<Difference> {
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        if let Some(difference) = first_difference(actual, expected) {
            return Some(difference.under(&format!("[{index}]")));
        }
    }
    None
}
