//! What a conformance run found, as data and as JUnit XML.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::Duration,
};

use readyproof_protocol_core::Suite;
use readyproof_protocol_verify::{Rule, Violation, describe_receipt};
use readyproof_report::{Case, CaseStatus, junit};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::{
    duty::{DUTIES, Duty, Party},
    mode::Mode,
};

/// How many receipts are shown on each side of one that breaks a rule.
const RECEIPTS_AROUND: usize = 4;

#[derive(Serialize, TS)]
pub struct Conformance {
    /// True only if there were runs, and all of them passed.
    ok: bool,
    cells: Vec<CellResult>,
    /// Every duty of the contract.
    duties: Vec<DutyResult>,
    /// JUnit XML.
    junit: String,
}

#[derive(Serialize, TS)]
#[ts(rename = "ConformanceDutyResult")]
struct DutyResult {
    name: Duty,
    party: Party,
    /// What the duty asks.
    statement: &'static str,
    #[ts(inline)]
    status: DutyStatus,
    /// Why it was not tested.
    reason: Option<&'static str>,
}

#[derive(PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
enum DutyStatus {
    Passed,
    Failed,
    #[serde(rename = "not tested")]
    NotTested,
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
    /// Whether the client came to its last scenario, and left a report to verify.
    #[ts(as = "Option<_>", optional)]
    pub is_verified: bool,
    pub scenarios: Vec<String>,
    /// The scenarios for another transport, those that need a feature, and those skipped by name.
    pub left_out: Vec<String>,
    pub failures: Vec<Failure>,
    #[serde(skip)]
    pub shown: HashSet<Duty>,
}

#[derive(Serialize, TS)]
#[ts(rename = "ConformanceFailure")]
pub struct Failure {
    pub duty: Duty,
    /// Null if it concerns the run as a whole.
    pub scenario: Option<String>,
    #[ts(type = "string")]
    pub rule: Rule,
    pub message: String,
    /// The receipts around the fault, or the end of a process's output.
    pub timeline: Vec<String>,
}

impl Conformance {
    /// `chosen` are the duties that were to be tested. If the caller named them, `are_required` is true.
    pub(crate) fn of(cells: Vec<CellResult>, chosen: &HashSet<Duty>, are_required: bool) -> Self {
        let duties = judge_duties(&cells, chosen);
        let untested: Vec<_> = duties.iter().filter(|duty| duty.status == DutyStatus::NotTested).collect();
        let is_one_missed = are_required && untested.iter().any(|duty| chosen.contains(&duty.name));
        let names: Vec<_> = untested.iter().map(|duty| duty.name.to_string()).collect();
        let note = format!("Duties that no run tested: {}\n", names.join(", "));
        Self {
            ok: !cells.is_empty() && cells.iter().all(|cell| cell.ok) && !is_one_missed,
            junit: junit("readyproof hooks conformance", cells.iter().flat_map(|cell| cell.junit_cases(&note))),
            cells,
            duties,
        }
    }
}

fn judge_duties(cells: &[CellResult], chosen: &HashSet<Duty>) -> Vec<DutyResult> {
    let broken: HashSet<_> = cells.iter().flat_map(|cell| &cell.failures).map(|failure| failure.duty).collect();
    let judge = |&(name, party, statement): &(Duty, Party, &'static str)| {
        let (status, reason) = if broken.contains(&name) {
            (DutyStatus::Failed, None)
        } else if !chosen.contains(&name) {
            (DutyStatus::NotTested, Some("it was left out"))
        } else if cells.iter().any(|cell| cell.shown.contains(&name)) {
            (DutyStatus::Passed, None)
        } else {
            (DutyStatus::NotTested, Some(name.why_not_tested()))
        };
        DutyResult { name, party, statement, status, reason }
    };
    DUTIES.iter().map(judge).collect()
}

impl CellResult {
    /// One for each scenario, and one for the failures that belong to none. That one also has `note`.
    fn junit_cases(&self, note: &str) -> Vec<Case> {
        let mut by_scenario: HashMap<_, Vec<_>> = HashMap::new();
        for failure in &self.failures {
            by_scenario.entry(failure.scenario.as_deref()).or_default().push(failure);
        }
        let case = |scenario| self.junit_case(scenario, by_scenario.get(&scenario).map_or(&[], Vec::as_slice));
        let mut cases: Vec<_> = self.scenarios.iter().map(|id| case(Some(id.as_str()))).collect();
        let mut whole = case(None);
        whole.detail.push_str(note);
        cases.push(whole);
        cases
    }

    fn junit_case(&self, scenario: Option<&str>, failures: &[&Failure]) -> Case {
        let status = if !failures.is_empty() {
            CaseStatus::Failure
        } else if scenario.is_some() && !self.is_verified {
            CaseStatus::Error
        } else {
            CaseStatus::Passed
        };
        let message = match failures.first() {
            Some(failure) => format!("{} ({}): {}", failure.duty, failure.rule.name(), failure.message),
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
    pub fn of_violation(duty: Duty, violation: Violation, entries: &[Value]) -> Self {
        let Violation { scenario, rule, message, receipts: concerned } = violation;
        let around = |&position: &usize| {
            position.saturating_sub(RECEIPTS_AROUND)..entries.len().min(position + RECEIPTS_AROUND + 1)
        };
        let mut timeline = Vec::new();
        for position in concerned.iter().flat_map(around).collect::<BTreeSet<_>>() {
            let pointer = if concerned.contains(&position) { '>' } else { ' ' };
            timeline.push(format!("{pointer} {:>4}  {}", position + 1, describe_receipt(&entries[position])));
        }
        Self { duty, scenario, rule, message, timeline }
    }
}
