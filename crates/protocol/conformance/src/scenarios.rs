//! Runs a cell's scenarios, has the verifier judge them, and names the duty behind each violation.

use std::collections::HashMap;

use readyproof_protocol_core::{Suite, event_id_of};
use readyproof_protocol_net::ClientFault;
use readyproof_protocol_verify::{Evidence, Rule, Violation, verify};
use serde_json::Value;

use crate::{
    cell::Cell,
    duty::{Duty, Party},
    findings::Findings,
    result::Failure,
    rig::{ClientRun, Result, Rig},
    selection::{duty_of, items},
};

pub async fn run(rig: &Rig<'_>, findings: &mut Findings<'_>) -> Result<()> {
    let cell = rig.cell;
    let mut run = rig.run_client(&cell.selection.file, |_| {}).await?;
    if let Some(ClientFault::Unauthenticated) = run.fault {
        findings.fail(Duty::EventCredentials, Rule::Run, "the client sent an event that got 401", run.log);
        return Ok(());
    }
    if run.is_child_left == Some(true) {
        let message = "the client left its server running, or did not reap it";
        findings.fail(Duty::Reaping, Rule::Exit, message, Vec::new());
    }

    let is_cut_short = run.report.as_ref().is_none_or(|report| has_given_up(cell, report));
    let has_report = run.report.is_some();
    let evidence = Evidence {
        scenarios: cell.selection.file.clone(),
        report: run.report.take().unwrap_or_default(),
        receipts: run.receipts.take(),
        language: Some(cell.client.language.clone()),
    };
    let mut violations = verify(&evidence).into_violations();
    let blame = Blame::new(cell, evidence.entries());
    let mut stopped_in = None;
    if is_cut_short {
        stopped_in = if has_report { last_result(&evidence.report) } else { first_unfinished(&violations) };
        // What never ran broke no duty, and without a report no result can be judged.
        let reached = blame.position_of(stopped_in.as_deref());
        violations.retain(|violation| {
            let position = blame.position_of(violation.scenario.as_deref());
            let is_judged = has_report || violation.rule != Rule::Result;
            is_judged && position.is_some() && reached.is_none_or(|reached| position <= Some(reached))
        });
        if evidence.entries().is_empty() && run.fault.is_none() && !has_report {
            (violations, stopped_in) = (Vec::new(), None);
        }
    }

    if let Some((rule, message)) = why_it_failed(cell, &run, has_report) {
        let duty =
            if rule == Rule::Report { blame.tested_or_general(Duty::Report) } else { blame.of(stopped_in.as_deref()) };
        // Our own client has said the same in its result.
        if cell.tests(Party::Client) || violations.is_empty() {
            findings.add(Failure { duty, scenario: stopped_in, rule, message, timeline: run.log });
        }
    }
    for violation in violations {
        findings.add(Failure::of_violation(blame.of_violation(&violation), violation, evidence.entries()));
    }
    if !is_cut_short {
        findings.is_verified = true;
        findings.shown.extend(shown_by(cell));
    }
    Ok(())
}

fn why_it_failed(cell: &Cell, run: &ClientRun, has_report: bool) -> Option<(Rule, String)> {
    Some(match (&run.fault, run.status) {
        (Some(ClientFault::Refused(reason)), _) => (Rule::Run, format!("the client sent a bad event: {reason}")),
        (Some(_), _) => (Rule::Run, format!("the client did nothing for {} s", cell.patience().as_secs())),
        (None, None) => (Rule::Exit, format!("the client did not finish within {} ms", cell.timeout.as_millis())),
        (None, Some(status)) if !status.success() => (Rule::Exit, format!("the client ended with {status}")),
        _ if !has_report => (Rule::Report, "the client wrote no report that can be read".into()),
        _ => return None,
    })
}

/// Whether the report ends early, at a scenario that could not be carried out.
fn has_given_up(cell: &Cell, report: &Value) -> bool {
    let results = items(&report["results"]);
    results.len() < cell.selection.scenarios().len() && results.last().is_some_and(|last| last["status"] == "failed")
}

fn last_result(report: &Value) -> Option<String> {
    Some(items(&report["results"]).last()?["id"].as_str()?.into())
}

/// A missing receipt points at the last one that the client awaited. From where the client stopped, all point at the same.
fn first_unfinished(violations: &[Violation]) -> Option<String> {
    let mut missing = violations.iter().filter(|violation| violation.rule == Rule::MissingReceipt);
    let last = missing.clone().next_back()?;
    missing.find(|violation| violation.receipts == last.receipts)?.scenario.clone()
}

/// The duties that a whole run of the cell's scenarios puts to the test.
fn shown_by(cell: &Cell) -> Vec<Duty> {
    let mut duties = vec![Duty::ClientRun, Duty::Report, Duty::ServerRun, Duty::Readiness];
    duties.extend(cell.selection.scenarios().iter().filter_map(duty_of));
    if cell.mode.has_credential() {
        duties.push(Duty::EventCredentials);
    }
    if cell.selection.suite == Suite::Catalogue {
        duties.push(Duty::Discovery);
    }
    duties.retain(|duty| cell.wants(*duty));
    duties
}

/// Finds the duty of the tested side that a failure belongs to.
struct Blame<'a> {
    cell: &'a Cell<'a>,
    entries: &'a [Value],
    /// By scenario id.
    positions: HashMap<&'a str, usize>,
    /// The id of the scenario that sends an event, by the event's id.
    senders: HashMap<&'a str, &'a str>,
}

impl<'a> Blame<'a> {
    fn new(cell: &'a Cell<'a>, entries: &'a [Value]) -> Self {
        let mut blame = Self { cell, entries, positions: HashMap::new(), senders: HashMap::new() };
        for (position, scenario) in cell.selection.scenarios().iter().enumerate() {
            let id = scenario["id"].as_str().unwrap_or_default();
            blame.positions.insert(id, position);
            let requests = scenario["requests"].as_object().into_iter().flat_map(|requests| requests.values());
            for message in requests.chain(items(&scenario["steps"]).iter().filter_map(|step| step.get("message"))) {
                blame.senders.insert(event_id_of(message), id);
            }
        }
        blame
    }

    fn position_of(&self, scenario: Option<&str>) -> Option<usize> {
        self.positions.get(scenario?).copied()
    }

    fn of(&self, scenario: Option<&str>) -> Duty {
        match self.position_of(scenario).and_then(|position| duty_of(&self.cell.selection.scenarios()[position])) {
            Some(duty) => self.tested_or_general(duty),
            None => self.cell.tested.general_duty(),
        }
    }

    fn of_violation(&self, violation: &Violation) -> Duty {
        match violation.rule {
            Rule::Discovery if self.cell.tests(Party::Server) => Duty::Discovery,
            Rule::Report | Rule::Discovery => self.tested_or_general(Duty::Report),
            _ => self.of(violation.scenario.as_deref().or_else(|| self.sender_of(violation))),
        }
    }

    /// The scenario whose event a receipt is about.
    fn sender_of(&self, violation: &Violation) -> Option<&'a str> {
        let receipt = &self.entries[*violation.receipts.first()?];
        self.senders.get(receipt["id"].as_str().or(receipt["eventId"].as_str())?).copied()
    }

    fn tested_or_general(&self, duty: Duty) -> Duty {
        if self.cell.tests(duty.party()) { duty } else { self.cell.tested.general_duty() }
    }
}
