//! The catalogue suite: one discovery, then one receipt for each notification.

use readyproof_protocol_schema::{CATALOGUE_EVENTS, Schema};
use serde_json::{Value, json};

use crate::{list, text, timeline::Timeline};

const EFFECTS: [&str; 8] = ["allow", "deny", "ask", "modify", "message", "return", "flow", "inject"];

pub fn check_discovery(timeline: &mut Timeline, reported: &Value) {
    let Some(position) = timeline.completed("discovery", "") else { return };
    let (request, response) = (&timeline.entries[position]["request"], &timeline.entries[position]["response"]);
    let manifest = &response["result"]["manifest"];
    let has = |array: &Value, name: &str| list(array).iter().any(|item| item == name);
    let offering = |mode| list(&manifest["events"]).iter().filter(move |offer| has(&offer["modes"], mode));
    let is_observable = |event: &str| offering("observe").any(|offer| offer["event"] == event);
    let intercepts: Vec<_> = offering("intercept").collect();
    let can = intercepts.first().map_or(&Value::Null, |offer| &offer["capabilities"]);
    let is_exactly =
        |array: &Value, names: &[&str]| list(array).len() == names.len() && names.iter().all(|name| has(array, name));

    let rules = [
        (
            Schema::CapabilitiesRequest.check(request).and(Schema::CapabilitiesResponse.check(response)).is_ok(),
            "its request and response must be valid",
        ),
        (request["id"] == response["id"], "its response must have its request's id"),
        (response == reported, "the report's `discovery` must be the response that was given"),
        (
            CATALOGUE_EVENTS.into_iter().all(is_observable) && !is_observable("hook.failure"),
            "every catalogue event must be observable, and `hook.failure` not",
        ),
        (intercepts.len() == 1 && intercepts[0]["event"] == "tool.before", "only `tool.before` may be intercepted"),
        (is_exactly(&can["effects"], &EFFECTS), "`tool.before` must offer all eight effects"),
        (
            can["modify"] == json!({ "input": { "replace": true, "merge": true } }),
            "it must offer to replace and to merge the input",
        ),
        (
            is_exactly(&can["flow"]["operations"], &["stop"]) && can["inject"]["context"]["append"] == true,
            "it must offer to stop, and to inject context",
        ),
        (is_exactly(&manifest["authentication"], &["bearer", "oauth"]), "authentication must be bearer and oauth"),
        (
            is_exactly(&manifest["managedPolicy"]["scopes"], &["user", "project"])
                && manifest["managedPolicy"]["disableable"] == true,
            "policy must be of user and project scope, and disableable",
        ),
    ];
    for (holds, message) in rules {
        timeline.require(holds, "discovery", message, &[position]);
    }
}

pub fn check<'e>(timeline: &mut Timeline<'e>, scenario: &'e Value) {
    let mut deliveries = list(&scenario["expected"]["deliveries"]).iter();
    for step in list(&scenario["steps"]) {
        match (text(&step["op"]), &step["message"]) {
            ("register", _) => {}
            ("notify" | "rawNotify", message) => {
                let Some(delivery) = deliveries.next() else {
                    return timeline.fail("script", "`expected.deliveries` is too short", &[]);
                };
                let event = &message["params"]["event"];
                let (kind, field, value) = if delivery["accepted"] == true {
                    ("observed", "event", event)
                } else {
                    ("rejected", "errorKind", &delivery["errorKind"])
                };
                let position = timeline.completed(kind, text(&event["id"]));
                timeline.require_equal(
                    position,
                    &json!({ "kind": kind, "eventId": event["id"], "message": message, field: value }),
                );
            }
            (other, _) => timeline.fail("script", format!("`{other}` is not an operation of this suite"), &[]),
        }
    }
}
