//! The receipts, taken one by one as a script accounts for them.
//!
//! A client does one step at a time. So whatever a step causes must come after every receipt that
//! the client had already waited for. Nearly every ordering rule follows from that.
//!
//! A receipt is known by its position. `None` stands for one that is missing, and has been reported.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::{Value, json};

use crate::{
    json::{first_difference, text},
    verdict::{Rule, Violation},
};

/// The id of the receipts that have none: `upload` and `discovery`.
pub const NO_ID: &str = "";

pub struct Timeline<'e> {
    pub entries: &'e [Value],
    /// The scenario that new violations belong to.
    pub scenario: Option<&'e str>,
    /// The positions that no step has accounted for yet, by kind and id.
    untaken: HashMap<(&'e str, &'e str), VecDeque<usize>>,
    /// The latest receipt that the client has waited for.
    last_awaited: Option<usize>,
    violations: Vec<Violation>,
}

impl<'e> Timeline<'e> {
    pub fn new(entries: &'e [Value]) -> Self {
        let mut untaken: HashMap<_, VecDeque<_>> = HashMap::new();
        for (position, entry) in entries.iter().enumerate() {
            untaken.entry((text(&entry["kind"]), id_of(entry))).or_default().push_back(position);
        }
        Self { entries, scenario: None, untaken, last_awaited: None, violations: Vec::new() }
    }

    /// Takes the earliest such receipt, wherever it stands.
    pub fn take(&mut self, kind: &'e str, id: &'e str) -> Option<usize> {
        let position = self.untaken.get_mut(&(kind, id)).and_then(VecDeque::pop_front);
        if position.is_none() {
            let message = format!("a `{}` receipt is missing", label(kind, id));
            // There is no receipt to point at, so the last awaited one shows where it happened.
            let last_awaited = self.last_awaited;
            self.fail_at(last_awaited.as_slice(), Rule::MissingReceipt, message);
        }
        position
    }

    /// Takes a receipt that the current step causes, without waiting for it.
    pub fn take_caused(&mut self, kind: &'e str, id: &'e str) -> Option<usize> {
        let position = self.take(kind, id);
        self.require_after_awaited(position);
        position
    }

    /// Takes a receipt that the current step causes and waits for.
    pub fn take_awaited(&mut self, kind: &'e str, id: &'e str) -> Option<usize> {
        let position = self.take_caused(kind, id);
        self.note_awaited(position);
        position
    }

    /// Takes a mark that the current step makes.
    pub fn take_mark(&mut self, kind: &'e str, id: &'e str) {
        let position = self.take_awaited(kind, id);
        self.require_equal(position, &json!({ "kind": kind, "id": id, "scenario": self.scenario }));
    }

    /// Takes these upload receipts out of their turn.
    pub fn take_uploads(&mut self, taken: &HashSet<usize>) {
        if let Some(positions) = self.untaken.get_mut(&("upload", NO_ID)) {
            positions.retain(|position| !taken.contains(position));
        }
    }

    /// Notes that the client has now waited for this receipt.
    pub fn note_awaited(&mut self, position: Option<usize>) {
        self.last_awaited = self.last_awaited.max(position);
    }

    pub fn require_after_awaited(&mut self, position: Option<usize>) {
        self.require_order(self.last_awaited, position);
    }

    pub fn require_order(&mut self, earlier: Option<usize>, later: Option<usize>) {
        let (Some(earlier), Some(later)) = (earlier, later) else { return };
        if earlier >= later {
            let message = format!("`{}` must come after `{}`", self.describe(later), self.describe(earlier));
            self.fail_at(&[later, earlier], Rule::Order, message);
        }
    }

    pub fn require_equal(&mut self, position: Option<usize>, expected: &Value) {
        let Some(position) = position else { return };
        if let Some(difference) = first_difference(&self.entries[position], expected) {
            let message = format!("in `{}`, {}", self.describe(position), difference.describe("receipt"));
            self.fail_at(&[position], Rule::Payload, message);
        }
    }

    pub fn fail(&mut self, rule: Rule, message: impl Into<String>) {
        self.fail_at(&[], rule, message);
    }

    pub fn fail_at(&mut self, receipts: &[usize], rule: Rule, message: impl Into<String>) {
        let scenario = self.scenario.map(String::from);
        self.violations.push(Violation { scenario, rule, message: message.into(), receipts: receipts.into() });
    }

    /// Gives the violations, with one for each receipt that was never taken.
    pub fn finish(mut self) -> Vec<Violation> {
        let mut left: Vec<_> = self.untaken.values().flatten().copied().collect();
        left.sort_unstable();
        for position in left {
            let message = format!("no step accounts for `{}`", self.describe(position));
            self.fail_at(&[position], Rule::ExtraReceipt, message);
        }
        self.violations
    }

    fn describe(&self, position: usize) -> String {
        describe_receipt(&self.entries[position])
    }
}

/// A receipt in a few words.
pub fn describe_receipt(receipt: &Value) -> String {
    match text(&receipt["kind"]) {
        "upload" => format!("upload {} ({} bytes)", receipt["status"], receipt["size"]),
        kind => label(kind, id_of(receipt)),
    }
}

fn label(kind: &str, id: &str) -> String {
    format!("{kind} {id}").trim_end().into()
}

fn id_of(receipt: &Value) -> &str {
    receipt["id"].as_str().unwrap_or(text(&receipt["eventId"]))
}

/// The receipt that an observation of `event` must leave.
pub fn observed_receipt(event: &Value) -> Value {
    let params = json!({ "protocolVersion": "draft", "event": event });
    let message = json!({ "jsonrpc": "2.0", "method": "hooks/observe", "params": params });
    json!({ "kind": "observed", "eventId": event["id"], "event": event, "message": message })
}
