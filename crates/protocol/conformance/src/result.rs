//! What a conformance run found, as data and as JUnit XML.

use std::time::Duration;

use readyproof_protocol_core::Suite;
use readyproof_protocol_verify::{Rule, Violation, describe_receipt};
use readyproof_report::{Case, CaseStatus, junit};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::mode::Mode;

/// How many receipts are shown on each side of one that breaks a rule.
pub const RECEIPTS_AROUND: usize = 4;

#[derive(Serialize, TS)]
pub struct Conformance {
    /// True only if there were runs, and all of them passed.
    ok: bool,
    cells: Vec<CellResult>,
    /// JUnit XML.
    junit: String,
}

/// One client against one server, for one suite and one mode.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ConformanceCell")]
pub struct CellResult {
    pub name: String,
    pub client: String,
    pub server: String,
    pub suite: Suite,
    pub mode: Mode,
    pub ok: bool,
    /// Whether the client left a report to verify.
    #[ts(as = "Option<_>", optional)]
    pub is_verified: bool,
    pub scenarios: Vec<String>,
    /// The scenarios for another transport, those that need a feature, and those skipped by name.
    pub left_out: Vec<String>,
    pub failures: Vec<Failure>,
}

#[derive(Serialize, TS)]
#[ts(rename = "ConformanceFailure")]
pub struct Failure {
    /// Null if it concerns the run as a whole.
    pub scenario: Option<String>,
    #[ts(type = "string")]
    pub rule: Rule,
    pub message: String,
    /// The receipts around the fault, or the end of a process's output.
    pub timeline: Vec<String>,
}

impl Conformance {
    pub(crate) fn of(cells: Vec<CellResult>) -> Self {
        Self {
            ok: !cells.is_empty() && cells.iter().all(|cell| cell.ok),
            junit: junit("readyproof hooks conformance", cells.iter().flat_map(CellResult::junit_cases)),
            cells,
        }
    }
}

impl CellResult {
    /// One for each scenario, and one for the failures that belong to none.
    fn junit_cases(&self) -> Vec<Case> {
        let mut cases: Vec<_> = self.scenarios.iter().map(|id| self.junit_case(Some(id))).collect();
        cases.push(self.junit_case(None));
        cases
    }

    fn junit_case(&self, scenario: Option<&str>) -> Case {
        let failures: Vec<_> = self.failures.iter().filter(|failure| failure.scenario.as_deref() == scenario).collect();
        let status = if !failures.is_empty() {
            CaseStatus::Failure
        } else if scenario.is_some() && !self.is_verified {
            CaseStatus::Error
        } else {
            CaseStatus::Passed
        };
        let message = match failures.first() {
            Some(failure) => format!("{}: {}", failure.rule.name(), failure.message),
            None => "the run ended before this could be verified".into(),
        };
        Case {
            suite: self.name.clone(),
            name: scenario.unwrap_or("(the run as a whole)").into(),
            status,
            message,
            detail: failures.iter().flat_map(|failure| &failure.timeline).map(|line| format!("{line}\n")).collect(),
            duration: Duration::ZERO,
        }
    }
}

impl Failure {
    pub fn of_run(rule: Rule, message: impl Into<String>, timeline: Vec<String>) -> Self {
        Self { scenario: None, rule, message: message.into(), timeline }
    }

    pub fn of_violation(violation: Violation, entries: &[Value]) -> Self {
        let Violation { scenario, rule, message, receipts: concerned } = violation;
        let mut timeline = Vec::new();
        for (position, entry) in entries.iter().enumerate() {
            if concerned.iter().any(|other| other.abs_diff(position) <= RECEIPTS_AROUND) {
                let pointer = if concerned.contains(&position) { '>' } else { ' ' };
                timeline.push(format!("{pointer} {:>4}  {}", position + 1, describe_receipt(entry)));
            }
        }
        Self { scenario, rule, message, timeline }
    }
}
