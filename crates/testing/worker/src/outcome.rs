//! What a worker claims, and whether the claim is complete.

use std::fmt;

use readyproof_runner::{Status, Verdict};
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
    /// Errs unless there is exactly one verdict for each expectation.
    pub fn judge(&self, expectations: &[String]) -> Result<(Status, Vec<Verdict>), String> {
        if self.blocked {
            return Ok((Status::Blocked, Vec::new()));
        }
        let verdict_on = |(number, expectation): (usize, &String)| {
            let given = self.verdicts.iter().find(|verdict| verdict.expectation == number);
            let given = given.ok_or_else(|| format!("the worker gave no verdict on expectation {number}"))?;
            Ok(Verdict { expectation: expectation.clone(), passed: given.passed, checks: Vec::new() })
        };
        let verdicts: Vec<_> = (1..).zip(expectations).map(verdict_on).collect::<Result<_, String>>()?;
        if verdicts.len() != self.verdicts.len() {
            return Err("the worker gave more verdicts than there are expectations".into());
        }
        Ok((if verdicts.iter().all(|verdict| verdict.passed) { Status::Passed } else { Status::Failed }, verdicts))
    }
}
