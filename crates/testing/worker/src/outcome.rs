//! What a worker claims, and whether the claim is complete.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Visitor};

// Agents read the doc comments of this type and its fields, as the description of the `report` tool.
/// Report the outcome, once: a verdict for every expectation, or that you could not carry out the steps.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a report")]
pub struct Claim {
    #[serde(default)]
    verdicts: Vec<NumberedVerdict>,
    #[serde(default)]
    pub blocked: bool,
    #[schemars(with = "Option<String>")]
    pub summary: Option<Summary>,
}

/// A worker that shortens its summary can cut a character in half. Only that character is lost,
/// where a `String` would refuse the report and its verdicts with it.
#[derive(Clone, PartialEq)]
pub struct Summary(pub String);

impl<'de> Deserialize<'de> for Summary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct WholeCharacters;
        impl Visitor<'_> for WholeCharacters {
            type Value = Summary;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Summary, E> {
                Ok(Summary(bytes.utf8_chunks().map(|chunk| chunk.valid()).collect()))
            }
        }
        // Read as bytes, a JSON string may hold half a surrogate pair or broken UTF-8.
        deserializer.deserialize_bytes(WholeCharacters)
    }
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a verdict")]
struct NumberedVerdict {
    /// Its number, from 1
    #[schemars(range(min = 1))]
    expectation: usize,
    passed: bool,
}

impl Claim {
    /// Whether each expectation passed, or `None` if the worker was blocked. Errs unless each has exactly one verdict.
    pub fn passes(&self, expectations: usize) -> Result<Option<Vec<bool>>, String> {
        if self.blocked {
            return Ok(None);
        }
        let mut passes = Vec::new();
        for number in 1..=expectations {
            let given = self.verdicts.iter().find(|verdict| verdict.expectation == number);
            passes.push(given.ok_or_else(|| format!("the worker gave no verdict on expectation {number}"))?.passed);
        }
        if passes.len() != self.verdicts.len() {
            return Err("the worker gave more verdicts than there are expectations".into());
        }
        Ok(Some(passes))
    }
}
