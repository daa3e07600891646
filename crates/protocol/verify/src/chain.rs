//! The receipts that a chain must leave, from its `chainProof`.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use serde_json::{Value, json};

use crate::{
    json::{list, text},
    timeline::{Timeline, observed_receipt},
    uploads::Uploads,
    verdict::Rule,
};

/// A later one takes precedence over an earlier one.
const PERMISSIONS: [&str; 4] = ["none", "allow", "ask", "deny"];

pub fn check<'e>(timeline: &mut Timeline<'e>, uploads: &mut Uploads<'e>, scenario: &'e Value) {
    let id = text(&scenario["requests"]["a"]["id"]);
    let is_interrupted = scenario["chain"]["interrupt"] == true;
    if !scenario["chainProof"].is_object() {
        timeline.fail(Rule::Script, "a chain needs a `chainProof`");
    }

    let mut decided = Decided::at_start(scenario);
    for (call, request) in list(&scenario["chainProof"]["requests"]).iter().enumerate() {
        let received = timeline.take_awaited("received", id);
        let mut message = uploads.with_references(timeline, request, received);
        if let Some(position) = received {
            let sent = &timeline.entries[position]["message"];
            allow_omit_form(&mut message, sent, scenario);
            decided.write_into(&mut message, sent);
        }
        timeline.require_equal(received, &json!({ "kind": "received", "id": id, "message": message }));
        if is_interrupted {
            timeline.take_mark("cancelled", id);
            timeline.take_mark("chain-settled", id);
        }
        let replied = timeline.take_awaited("replied", id);
        timeline.require_equal(replied, &json!({ "kind": "replied", "id": id }));
        decided.add_reply(scenario, call);
    }

    // The observations and the mark each follow the last reply, but may come in any order themselves.
    let last_observation = check_observations(timeline, uploads, scenario, id);
    if !is_interrupted {
        timeline.take_mark("chain-settled", id);
    }
    timeline.note_awaited(last_observation);
}

/// Gives the position of the last one.
fn check_observations<'e>(
    timeline: &mut Timeline<'e>,
    uploads: &mut Uploads<'e>,
    scenario: &'e Value,
    id: &'e str,
) -> Option<usize> {
    let proofs = list(&scenario["chainProof"]["observations"]);
    let mut unmatched = Unmatched::of(proofs);
    let holds_observers = scenario["chain"]["holdObservers"] == true;
    let mut last = None;
    for _ in proofs {
        let blocked = if holds_observers { timeline.take_caused("observer-blocked", id) } else { None };
        let Some(position) = timeline.take_caused("observed", id) else { continue };
        last = Some(position);
        timeline.require_order(blocked, last);

        // Any order will do, so each is compared with the first in the proof that selects the same content.
        let sent = &timeline.entries[position]["message"];
        let Some(closest) = unmatched.take_closest(sent, scenario) else { break };
        let mut message = uploads.with_references(timeline, &proofs[closest], last);
        allow_omit_form(&mut message, sent, scenario);
        timeline.require_equal(last, &observed_receipt(&message["params"]["event"]));
    }
    last
}

/// The positions of the proof's observations that no receipt has been compared with.
struct Unmatched<'e> {
    all: BTreeSet<usize>,
    /// These may still list some that have left `all`.
    by_selections: HashMap<Vec<&'e Value>, VecDeque<usize>>,
}

impl<'e> Unmatched<'e> {
    fn of(proofs: &'e [Value]) -> Self {
        let mut by_selections: HashMap<_, VecDeque<_>> = HashMap::new();
        for (position, proof) in proofs.iter().enumerate() {
            by_selections.entry(selections(proof)).or_default().push_back(position);
        }
        Self { all: (0..proofs.len()).collect(), by_selections }
    }

    fn take_closest(&mut self, sent: &'e Value, scenario: &Value) -> Option<usize> {
        let mut closest = self.take_selecting(selections(sent));
        if closest.is_none() && omits_every_item(sent, scenario) {
            closest = self.take_selecting(Vec::new());
        }
        closest.or_else(|| self.all.pop_first())
    }

    fn take_selecting(&mut self, selections: Vec<&'e Value>) -> Option<usize> {
        let positions = self.by_selections.get_mut(&selections)?;
        std::iter::from_fn(|| positions.pop_front()).find(|position| self.all.remove(position))
    }
}

/// What earlier interceptors have decided. The stored proof always says that nothing was.
struct Decided<'e> {
    /// The subscriptions whose replies decide nothing.
    failures: HashSet<&'e Value>,
    /// A position in `PERMISSIONS`.
    permission: usize,
    may_have_candidate: bool,
}

impl<'e> Decided<'e> {
    fn at_start(scenario: &'e Value) -> Self {
        let permission = precedence(&scenario["requests"]["a"]["params"]["state"]["permission"]);
        let failures = list(&scenario["expected"]["failures"]).iter().collect();
        Self { failures, permission, may_have_candidate: false }
    }

    fn add_reply(&mut self, scenario: &Value, call: usize) {
        if self.failures.contains(&scenario["expected"]["called"][call]) {
            return;
        }
        // What was allowed for one input is not allowed for another.
        if PERMISSIONS[self.permission] == "allow" && input_of(scenario, call) != input_of(scenario, call + 1) {
            self.permission = 0;
        }
        let response = scenario["responseSequences"]["a"].get(call).unwrap_or(&scenario["responses"]["a"]);
        for effect in list(&response["result"]["effects"]) {
            self.permission = self.permission.max(precedence(&effect["type"]));
            if effect["type"] == "return" {
                self.may_have_candidate = true;
            }
        }
    }

    fn write_into(&self, expected: &mut Value, sent: &Value) {
        let Some(Value::Object(state)) = expected.pointer_mut("/params/state") else { return };
        state.insert("permission".into(), PERMISSIONS[self.permission].into());
        // How a supplied result is passed on is left to each SDK.
        if self.may_have_candidate {
            state.insert("candidate".into(), sent["params"]["state"]["candidate"].clone());
        }
    }
}

/// Anything that is not a permission counts as `none`.
fn precedence(name: &Value) -> usize {
    PERMISSIONS.iter().position(|permission| name == permission).unwrap_or(0)
}

fn input_of(scenario: &Value, call: usize) -> &Value {
    &scenario["chainProof"]["requests"][call]["params"]["event"]["tool"]["input"]
}

fn items_of(message: &Value) -> &Value {
    &message["params"]["event"]["items"]
}

fn selections(message: &Value) -> Vec<&Value> {
    list(items_of(message)).iter().map(|item| &item["selection"]).collect()
}

/// A proof shows omitted content as no items. A client may instead send the same items with `selection: "omit"`.
fn omits_every_item(sent: &Value, scenario: &Value) -> bool {
    let items = list(items_of(sent));
    let originals = list(items_of(&scenario["requests"]["a"]));
    items.len() == originals.len() && items.iter().zip(originals).all(|(item, original)| is_omitted(item, original))
}

fn is_omitted(item: &Value, original: &Value) -> bool {
    let Some(fields) = item.as_object() else { return false };
    item["selection"] == "omit" && fields.iter().all(|(key, value)| key == "selection" || original[key] == *value)
}

fn allow_omit_form(expected: &mut Value, sent: &Value, scenario: &Value) {
    if *items_of(expected) == json!([]) && omits_every_item(sent, scenario) {
        expected["params"]["event"]["items"] = items_of(sent).clone();
    }
}
