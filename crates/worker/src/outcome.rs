//! What a worker claims, and whether the claim is complete.

use readyproof_runner::{Status, Verdict};
use serde::Deserialize;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a report")]
pub struct Claim {
    #[serde(default)]
    verdicts: Vec<NumberedVerdict>,
    #[serde(default)]
    pub blocked: bool,
    pub summary: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a verdict")]
struct NumberedVerdict {
    /// From 1.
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
            Ok(Verdict { expectation: expectation.clone(), passed: given.passed })
        };
        let verdicts: Vec<_> = (1..).zip(expectations).map(verdict_on).collect::<Result<_, String>>()?;
        if verdicts.len() != self.verdicts.len() {
            return Err("the worker gave more verdicts than there are expectations".into());
        }
        Ok((if verdicts.iter().all(|verdict| verdict.passed) { Status::Passed } else { Status::Failed }, verdicts))
    }
}
