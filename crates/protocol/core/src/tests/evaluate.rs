use proptest::prelude::*;
use serde_json::{Value, json};

use super::{effect, modify, repeatable, request, say, stop, supply, unadvertised, with};
use crate::evaluate::{Permission, evaluate};

fn request_after(earlier: Value) -> Value {
    let mut request = request("a");
    request["params"]["state"] = earlier;
    request
}

/// The state of a call that nothing has affected, with these changes.
fn state(changes: Value) -> Value {
    with(json!({ "decision": "allow", "executed": true, "input": { "path": "a" }, "messages": [] }), changes)
}

#[test]
fn each_effect_changes_its_part_of_the_state() {
    let injection = json!({ "type": "inject", "deliverAt": "now" });
    for (effects, changes) in [
        (vec![], json!({})),
        (vec![effect("allow")], json!({})),
        (vec![effect("ask"), effect("allow")], json!({ "decision": "ask", "executed": false })),
        (vec![effect("deny"), effect("ask")], json!({ "decision": "deny", "executed": false })),
        (vec![say("one"), say("two")], json!({ "messages": ["one", "two"] })),
        (vec![stop()], json!({ "executed": false, "flow": "stop" })),
        (vec![supply("first"), supply("last")], json!({ "executed": false, "result": "last" })),
        (vec![supply("unused"), effect("deny")], json!({ "decision": "deny", "executed": false })),
        (vec![supply("unused"), stop()], json!({ "executed": false, "flow": "stop" })),
        (vec![injection.clone()], json!({ "injections": [injection] })),
        (vec![modify("replace", json!({ "b": 1 }))], json!({ "input": { "b": 1 } })),
        (
            vec![modify("merge", json!({ "b": { "c": 1 } })), modify("merge", json!({ "b": { "d": 2 } }))],
            json!({ "input": { "path": "a", "b": { "d": 2 } } }),
        ),
    ] {
        assert_eq!(json!(evaluate(&request("a"), &effects)), state(changes), "{effects:?}");
    }
}

#[test]
fn a_changed_input_voids_an_earlier_allow_and_candidate_but_no_objection() {
    for (earlier, new_path, permission, candidate) in [
        ("allow", "a", Permission::Allow, Some(json!("earlier"))),
        ("allow", "b", Permission::None, None),
        ("ask", "b", Permission::Ask, None),
        ("deny", "b", Permission::Deny, None),
    ] {
        let request = request_after(json!({ "permission": earlier, "candidate": { "value": "earlier" } }));
        let state = evaluate(&request, &[modify("merge", json!({ "path": new_path }))]).unwrap();
        assert_eq!((state.permission, state.candidate), (permission, candidate), "{earlier} {new_path}");
    }
}

#[test]
fn a_stop_cannot_be_undone() {
    let mut request = request_after(json!({ "flow": "stop" }));
    request["params"]["capabilities"]["flow"]["operations"] = json!(["continue"]);
    let carry_on = json!({ "type": "flow", "operation": "continue" });
    assert_eq!(json!(evaluate(&request, &[carry_on])), state(json!({ "executed": false, "flow": "stop" })));
}

#[test]
fn one_effect_that_was_not_advertised_voids_them_all() {
    for refused in [
        effect("invented"),
        unadvertised(),
        modify("patch", json!({})),
        with(modify("replace", json!({})), json!({ "target": "output" })),
        json!({ "type": "inject", "deliverAt": "next_turn" }),
    ] {
        assert!(evaluate(&request("a"), &[effect("allow"), refused.clone()]).is_none(), "{refused}");
    }
}

fn any_effects() -> impl Strategy<Value = Vec<Value>> {
    let changed = modify("replace", json!({ "path": "b" }));
    let effects = vec![effect("allow"), effect("ask"), effect("deny"), stop(), supply("x"), say("y"), changed];
    prop::collection::vec(prop::sample::select(effects), 0..5)
}

proptest! {
    #![proptest_config(repeatable())]

    #[test]
    fn the_tool_runs_only_if_nothing_objects_or_stands_in_for_it(effects in any_effects()) {
        let prevents = [effect("ask"), effect("deny"), stop(), supply("x")];
        let is_prevented = effects.iter().any(|effect| prevents.contains(effect));
        prop_assert_eq!(&json!(evaluate(&request("a"), &effects))["executed"], &json!(!is_prevented));
    }

    #[test]
    fn the_order_of_different_effects_does_not_matter(mut effects in any_effects()) {
        let forwards = json!(evaluate(&request("a"), &effects));
        effects.reverse();
        prop_assert_eq!(json!(evaluate(&request("a"), &effects)), forwards);
    }
}
