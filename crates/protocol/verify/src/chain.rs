//! The receipts that a chain must leave, from its `chainProof`.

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
    let mut unmatched: Vec<_> = list(&scenario["chainProof"]["observations"]).iter().collect();
    let holds_observers = scenario["chain"]["holdObservers"] == true;
    let mut last = None;
    for _ in 0..unmatched.len() {
        let blocked = if holds_observers { timeline.take_caused("observer-blocked", id) } else { None };
        let Some(position) = timeline.take_caused("observed", id) else { continue };
        last = Some(position);
        timeline.require_order(blocked, last);

        // Any order will do, so each is compared with the first in the proof that selects the same content.
        let sent = &timeline.entries[position]["message"];
        let selects_the_same =
            |proof: &&Value| selections(proof) == selections(sent) || is_omit_form(proof, sent, scenario);
        let closest = unmatched.iter().position(selects_the_same).unwrap_or(0);
        let mut message = uploads.with_references(timeline, unmatched.remove(closest), last);
        allow_omit_form(&mut message, sent, scenario);
        timeline.require_equal(last, &observed_receipt(&message["params"]["event"]));
    }
    last
}

/// What earlier interceptors have decided. The stored proof always says that nothing was.
struct Decided {
    /// A position in `PERMISSIONS`.
    permission: usize,
    may_have_candidate: bool,
}

impl Decided {
    fn at_start(scenario: &Value) -> Self {
        let permission = precedence(&scenario["requests"]["a"]["params"]["state"]["permission"]);
        Self { permission, may_have_candidate: false }
    }

    fn add_reply(&mut self, scenario: &Value, call: usize) {
        let expected = &scenario["expected"];
        if list(&expected["failures"]).contains(&expected["called"][call]) {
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
fn is_omit_form(expected: &Value, sent: &Value, scenario: &Value) -> bool {
    let items = list(items_of(sent));
    let originals = list(items_of(&scenario["requests"]["a"]));
    *items_of(expected) == json!([])
        && items.len() == originals.len()
        && items.iter().zip(originals).all(|(item, original)| is_omitted(item, original))
}

fn is_omitted(item: &Value, original: &Value) -> bool {
    let Some(fields) = item.as_object() else { return false };
    item["selection"] == "omit" && fields.iter().all(|(key, value)| key == "selection" || original[key] == *value)
}

fn allow_omit_form(expected: &mut Value, sent: &Value, scenario: &Value) {
    if is_omit_form(expected, sent, scenario) {
        expected["params"]["event"]["items"] = items_of(sent).clone();
    }
}
