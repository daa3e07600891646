//! The receipts, claimed one by one as a script accounts for them.
//!
//! A client does one step at a time. So whatever a step causes must come after every receipt that
//! the client had already waited for: the `frontier`. Nearly every ordering rule follows from that.

use std::collections::{HashMap, VecDeque};

use serde_json::{Value, json};

use crate::{Violation, first_difference, text};

pub struct Timeline<'e> {
    pub entries: &'e [Value],
    pub scenario: Option<&'e str>,
    unclaimed: HashMap<(&'e str, &'e str), VecDeque<usize>>,
    frontier: Option<usize>,
    violations: Vec<Violation>,
}

/// A receipt in a few words.
pub fn describe(receipt: &Value) -> String {
    let subject = if receipt["kind"] == "upload" {
        format!("{} ({} bytes)", receipt["status"], receipt["size"])
    } else {
        subject_of(receipt).into()
    };
    format!("{} {subject}", text(&receipt["kind"])).trim_end().into()
}

fn subject_of(receipt: &Value) -> &str {
    receipt["id"].as_str().unwrap_or(text(&receipt["eventId"]))
}

impl<'e> Timeline<'e> {
    pub fn new(entries: &'e [Value]) -> Self {
        let mut unclaimed: HashMap<_, VecDeque<_>> = HashMap::new();
        for (position, entry) in entries.iter().enumerate() {
            unclaimed.entry((text(&entry["kind"]), subject_of(entry))).or_default().push_back(position);
        }
        Self { entries, scenario: None, unclaimed, frontier: None, violations: Vec::new() }
    }

    /// The earliest such receipt that is not yet accounted for.
    pub fn claim(&mut self, kind: &'e str, id: &'e str) -> Option<usize> {
        let position = self.unclaimed.get_mut(&(kind, id)).and_then(VecDeque::pop_front);
        self.require(
            position.is_some(),
            "missing receipt",
            format!("a `{}` receipt is missing", format!("{kind} {id}").trim_end()),
            &[],
        );
        position
    }

    /// The latest such receipt that fits.
    pub fn claim_last(&mut self, kind: &'e str, fits: impl Fn(usize) -> bool) -> Option<usize> {
        let positions = self.unclaimed.get_mut(&(kind, ""))?;
        positions.remove(positions.iter().rposition(|position| fits(*position))?)
    }

    /// A receipt that the current step causes, without waiting for it.
    pub fn caused(&mut self, kind: &'e str, id: &'e str) -> Option<usize> {
        let position = self.claim(kind, id);
        self.require_order(self.frontier, position);
        position
    }

    /// A receipt that the current step causes and waits for.
    pub fn completed(&mut self, kind: &'e str, id: &'e str) -> Option<usize> {
        let position = self.caused(kind, id);
        self.reached(position);
        position
    }

    pub fn mark(&mut self, kind: &'e str, id: &'e str) {
        let position = self.completed(kind, id);
        self.require_equal(position, &json!({ "kind": kind, "id": id, "scenario": self.scenario }));
    }

    /// The client has now seen the effect of this receipt.
    pub fn reached(&mut self, position: Option<usize>) {
        self.frontier = self.frontier.max(position);
    }

    pub fn frontier(&self) -> Option<usize> {
        self.frontier
    }

    /// A missing receipt has already been reported.
    pub fn require_order(&mut self, earlier: Option<usize>, later: Option<usize>) {
        if let Some((earlier, later)) = earlier.zip(later).filter(|(earlier, later)| earlier >= later) {
            let message =
                format!("`{}` must come after `{}`", describe(&self.entries[later]), describe(&self.entries[earlier]));
            self.fail("order", message, &[later, earlier]);
        }
    }

    pub fn require_equal(&mut self, position: Option<usize>, expected: &Value) {
        let Some(position) = position else { return };
        if let Some(difference) = first_difference(&self.entries[position], expected) {
            self.fail(
                "payload",
                format!("in `{}`, `receipt{difference}", describe(&self.entries[position])),
                &[position],
            );
        }
    }

    pub fn require(&mut self, holds: bool, rule: &'static str, message: impl Into<String>, receipts: &[usize]) {
        if !holds {
            self.fail(rule, message, receipts);
        }
    }

    pub fn fail(&mut self, rule: &'static str, message: impl Into<String>, receipts: &[usize]) {
        // With no receipt to point at, the last one that was in order shows where it happened.
        let receipts = if receipts.is_empty() && rule == "missing receipt" {
            self.frontier.into_iter().collect()
        } else {
            receipts.into()
        };
        self.violations.push(Violation {
            scenario: self.scenario.map(String::from),
            rule,
            message: message.into(),
            receipts,
        });
    }

    pub fn finish(mut self) -> Vec<Violation> {
        let mut left: Vec<_> = self.unclaimed.values().flatten().copied().collect();
        left.sort_unstable();
        for position in left {
            self.fail(
                "extra receipt",
                format!("no step accounts for `{}`", describe(&self.entries[position])),
                &[position],
            );
        }
        self.violations
    }
}

/// The receipt that an observation of `event` leaves.
pub fn observed(event: &Value) -> Value {
    let message = json!({ "jsonrpc": "2.0", "method": "hooks/observe", "params": { "protocolVersion": "draft", "event": event } });
    json!({ "kind": "observed", "eventId": event["id"], "event": event, "message": message })
}
