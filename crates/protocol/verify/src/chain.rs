//! The receipts that a chain must leave, from its `chainProof`.

use serde_json::{Value, json};

use crate::{
    list, text,
    timeline::{Timeline, observed},
    uploads::Uploads,
};

pub fn check<'e>(timeline: &mut Timeline<'e>, uploads: &mut Uploads<'e>, scenario: &'e Value) {
    let id = text(&scenario["requests"]["a"]["id"]);
    let (proof, is_interrupted) = (&scenario["chainProof"], scenario["chain"]["interrupt"] == true);
    timeline.require(proof.is_object(), "script", "a chain needs a `chainProof`", &[]);

    for (request, state) in list(&proof["requests"]).iter().zip(states(scenario)) {
        let received = timeline.completed("received", id);
        let mut message = uploads.substituted(timeline, request, received);
        if let Some(sent) = received.map(|position| &timeline.entries[position]["message"]) {
            allow_omit_form(&mut message, sent, scenario);
            state.apply(&mut message, sent);
        }
        timeline.require_equal(received, &json!({ "kind": "received", "id": id, "message": message }));
        if is_interrupted {
            timeline.mark("cancelled", id);
            timeline.mark("chain-settled", id);
        }
        let replied = timeline.completed("replied", id);
        timeline.require_equal(replied, &json!({ "kind": "replied", "id": id }));
    }

    // Observers and the mark each follow the last reply, but not one another.
    let observations = check_observations(timeline, uploads, scenario, id);
    if !is_interrupted {
        timeline.mark("chain-settled", id);
    }
    timeline.reached(observations.into_iter().max());
}

fn check_observations<'e>(
    timeline: &mut Timeline<'e>,
    uploads: &mut Uploads<'e>,
    scenario: &'e Value,
    id: &'e str,
) -> Vec<usize> {
    let mut awaited: Vec<_> = list(&scenario["chainProof"]["observations"]).iter().collect();
    let mut positions = Vec::new();
    for _ in 0..awaited.len() {
        let blocked =
            (scenario["chain"]["holdObservers"] == true).then(|| timeline.caused("observer-blocked", id)).flatten();
        let Some(position) = timeline.caused("observed", id) else { continue };
        timeline.require_order(blocked, Some(position));
        let (entry, sent) = (&timeline.entries[position], &timeline.entries[position]["message"]);
        // Any order will do, so each is compared with the first that it resembles.
        let resembles = |proof: &&Value| selections(proof) == selections(sent) || is_omit_form(proof, sent, scenario);
        let mut message = uploads.substituted(
            timeline,
            awaited.remove(awaited.iter().position(resembles).unwrap_or(0)),
            Some(position),
        );
        allow_omit_form(&mut message, &entry["message"], scenario);
        timeline.require_equal(Some(position), &observed(&message["params"]["event"]));
        positions.push(position);
    }
    positions
}

/// What earlier interceptors decided. The stored proof always says that nothing was.
#[derive(Clone, Copy)]
struct Carried {
    permission: &'static str,
    may_have_candidate: bool,
}

impl Carried {
    fn apply(self, expected: &mut Value, sent: &Value) {
        if let Some(state) = expected.pointer_mut("/params/state").and_then(Value::as_object_mut) {
            state.insert("permission".into(), self.permission.into());
            // How a supplied result is passed on is left to each SDK.
            if self.may_have_candidate {
                state.insert("candidate".into(), sent["params"]["state"]["candidate"].clone());
            }
        }
    }
}

fn states(scenario: &Value) -> Vec<Carried> {
    const RANKED: [&str; 4] = ["none", "allow", "ask", "deny"];
    let (requests, expected) = (list(&scenario["chainProof"]["requests"]), &scenario["expected"]);
    let input = |call: usize| requests.get(call).map(|request| &request["params"]["event"]["tool"]["input"]);
    let mut rank =
        RANKED.iter().position(|name| scenario["requests"]["a"]["params"]["state"]["permission"] == *name).unwrap_or(0);
    let mut may_have_candidate = false;
    let states = (0..requests.len()).map(|call| {
        let before = Carried { permission: RANKED[rank], may_have_candidate };
        if !list(&expected["failures"]).contains(&expected["called"][call]) {
            let response = scenario["responseSequences"]["a"].get(call).unwrap_or(&scenario["responses"]["a"]);
            if RANKED[rank] == "allow" && input(call) != input(call + 1) {
                rank = 0;
            }
            for effect in list(&response["result"]["effects"]) {
                rank = rank.max(RANKED.iter().position(|name| effect["type"] == *name).unwrap_or(0));
                may_have_candidate |= effect["type"] == "return";
            }
        }
        before
    });
    states.collect()
}

fn selections(message: &Value) -> Vec<&Value> {
    list(&message["params"]["event"]["items"]).iter().map(|item| &item["selection"]).collect()
}

/// Omitted content is either no items, or the same items with `selection: "omit"`.
fn is_omit_form(expected: &Value, sent: &Value, scenario: &Value) -> bool {
    let (items, original) =
        (list(&sent["params"]["event"]["items"]), list(&scenario["requests"]["a"]["params"]["event"]["items"]));
    let is_omitted = |(item, original): (&Value, &Value)| {
        item["selection"] == "omit"
            && item.as_object().into_iter().flatten().all(|(key, value)| key == "selection" || original[key] == *value)
    };
    expected["params"]["event"]["items"] == json!([])
        && items.len() == original.len()
        && items.iter().zip(original).all(is_omitted)
}

fn allow_omit_form(expected: &mut Value, sent: &Value, scenario: &Value) {
    if is_omit_form(expected, sent, scenario) {
        expected["params"]["event"]["items"] = sent["params"]["event"]["items"].clone();
    }
}
