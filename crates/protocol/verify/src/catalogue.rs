//! The catalogue suite: one discovery, then one receipt for each notification.

use readyproof_protocol_schema::{CATALOGUE_EVENTS, Schema};
use serde_json::{Value, json};

use crate::{
    json::{has, list, text},
    timeline::{NO_ID, Timeline},
    verdict::Rule,
};

const EFFECTS: [&str; 8] = ["allow", "deny", "ask", "modify", "message", "return", "flow", "inject"];

/// `reported` is the report's copy of the response.
pub fn check_discovery(timeline: &mut Timeline, reported: &Value) {
    let Some(position) = timeline.take_awaited("discovery", NO_ID) else { return };
    let request = &timeline.entries[position]["request"];
    let response = &timeline.entries[position]["response"];
    let mut require = |holds: bool, message: &str| {
        if !holds {
            timeline.fail_at(&[position], Rule::Discovery, message);
        }
    };

    require(
        Schema::CapabilitiesRequest.check(request).is_ok() && Schema::CapabilitiesResponse.check(response).is_ok(),
        "its request and response must be valid",
    );
    require(request["id"] == response["id"], "its response must have its request's id");
    require(response == reported, "the report's `discovery` must be the response that was given");

    let manifest = &response["result"]["manifest"];
    let observable = offers(manifest, "observe");
    let is_observable = |event: &str| observable.iter().any(|offer| offer["event"] == event);
    require(
        CATALOGUE_EVENTS.into_iter().all(is_observable) && !is_observable("hook.failure"),
        "every catalogue event must be observable, and `hook.failure` not",
    );

    let interceptable = offers(manifest, "intercept");
    require(
        interceptable.len() == 1 && interceptable[0]["event"] == "tool.before",
        "only `tool.before` may be intercepted",
    );
    let capabilities = interceptable.first().map_or(&Value::Null, |offer| &offer["capabilities"]);
    require(has_exactly(&capabilities["effects"], &EFFECTS), "`tool.before` must offer all eight effects");
    require(
        capabilities["modify"] == json!({ "input": { "replace": true, "merge": true } }),
        "it must offer to replace and to merge the input",
    );
    require(
        has_exactly(&capabilities["flow"]["operations"], &["stop"])
            && capabilities["inject"]["context"]["append"] == true,
        "it must offer to stop, and to inject context",
    );

    require(has_exactly(&manifest["authentication"], &["bearer", "oauth"]), "authentication must be bearer and oauth");
    let policy = &manifest["managedPolicy"];
    require(
        has_exactly(&policy["scopes"], &["user", "project"]) && policy["disableable"] == true,
        "policy must be of user and project scope, and disableable",
    );
}

pub fn check<'e>(timeline: &mut Timeline<'e>, scenario: &'e Value) {
    let mut deliveries = list(&scenario["expected"]["deliveries"]).iter();
    for step in list(&scenario["steps"]) {
        match text(&step["op"]) {
            "register" => {}
            "notify" | "rawNotify" => match deliveries.next() {
                Some(delivery) => check_delivery(timeline, &step["message"], delivery),
                None => return timeline.fail(Rule::Script, "`expected.deliveries` is too short"),
            },
            other => timeline.fail(Rule::Script, format!("`{other}` is not an operation of this suite")),
        }
    }
}

fn check_delivery<'e>(timeline: &mut Timeline<'e>, message: &'e Value, delivery: &Value) {
    let event = &message["params"]["event"];
    let is_accepted = delivery["accepted"] == true;
    let kind = if is_accepted { "observed" } else { "rejected" };
    let mut expected = json!({ "kind": kind, "eventId": event["id"], "message": message });
    if is_accepted {
        expected["event"] = event.clone();
    } else {
        expected["errorKind"] = delivery["errorKind"].clone();
    }
    let position = timeline.take_awaited(kind, text(&event["id"]));
    timeline.require_equal(position, &expected);
}

/// The manifest's entries for the events that it offers in this mode.
fn offers<'m>(manifest: &'m Value, mode: &str) -> Vec<&'m Value> {
    list(&manifest["events"]).iter().filter(|offer| has(&offer["modes"], mode)).collect()
}

/// In any order.
fn has_exactly(array: &Value, names: &[&str]) -> bool {
    list(array).len() == names.len() && names.iter().all(|name| has(array, name))
}
