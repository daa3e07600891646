use proptest::prelude::*;
use serde_json::{Value, json};

use super::{attachment, effect, modify, repeatable, request, response, stop, supply, unadvertised};
use crate::{Chain, ChainRun};

fn interceptor(id: &str, failure_policy: Option<&str>) -> Value {
    json!({ "id": id, "mode": "intercept", "failurePolicy": failure_policy, "content": "body" })
}

fn observer(id: &str, content: &str) -> Value {
    json!({ "id": id, "mode": "observe", "content": content })
}

fn chain(subscriptions: &[Value]) -> Chain {
    serde_json::from_value(json!({ "subscriptions": subscriptions })).unwrap()
}

fn reply(effects: &[Value]) -> Option<Value> {
    Some(response("a", effects))
}

#[test]
fn a_denial_a_stop_or_a_failure_that_is_not_fail_open_ends_the_chain() {
    let goes_on = (json!(["one", "two"]), json!(["watcher"]));
    let ends = (json!(["one"]), json!(["watcher", "two"]));
    for (first_reply, policy, (called, observations), failures) in [
        (reply(&[]), None, &goes_on, json!([])),
        (reply(&[effect("ask")]), None, &goes_on, json!([])),
        (reply(&[effect("deny")]), Some("fail-open"), &ends, json!([])),
        (reply(&[stop()]), Some("fail-open"), &ends, json!([])),
        (reply(&[effect("deny"), unadvertised()]), Some("fail-open"), &goes_on, json!(["one"])),
        (reply(&[unadvertised()]), Some("fail-closed"), &ends, json!(["one"])),
        (Some(response("another id", &[])), Some("fail-closed"), &ends, json!(["one"])),
        (None, Some("fail-open"), &goes_on, json!(["one"])),
        (None, None, &ends, json!(["one"])),
    ] {
        let chain = chain(&[interceptor("one", policy), observer("watcher", "body"), interceptor("two", None)]);
        let mut run = ChainRun::new(&chain, &request("a"));
        run.next_call();
        run.handle_reply(first_reply.as_ref());
        run.next_call();
        let expected =
            json!({ "called": called, "failures": failures, "observations": observations, "input": { "path": "a" } });
        assert_eq!(json!(run.result()), expected, "{first_reply:?} {policy:?}");
    }
}

#[test]
fn the_next_interceptor_is_told_the_input_permission_and_candidate_so_far() {
    let chain = chain(&[interceptor("one", None), interceptor("two", None)]);
    let mut run = ChainRun::new(&chain, &request("a"));
    run.next_call();
    run.handle_reply(reply(&[modify("replace", json!({ "path": "b" })), effect("ask"), supply("x")]).as_ref());
    let params = &run.next_call().unwrap()["params"];
    assert_eq!(params["event"]["tool"]["input"], json!({ "path": "b" }));
    assert_eq!(params["state"], json!({ "permission": "ask", "candidate": { "value": "x" } }));
}

#[test]
fn after_an_interruption_the_reply_is_dropped_and_nobody_is_called_or_notified() {
    let chain = chain(&[interceptor("one", None), interceptor("two", None), observer("watcher", "body")]);
    let mut run = ChainRun::new(&chain, &request("a"));
    run.next_call();
    run.interrupt();
    run.handle_reply(reply(&[modify("replace", json!({}))]).as_ref());
    assert_eq!(run.next_call(), None);
    assert!(run.notifications().is_empty());
    assert_eq!(json!(run.result())["input"], json!({ "path": "a" }));
}

#[test]
fn each_subscription_gets_only_the_content_that_it_selects() {
    let mut request = request("a");
    request["params"]["event"]["items"] = json!([attachment("bytes")]);
    request["params"]["event"]["tool"]["input"] = attachment("only looks like content");
    let metadata =
        json!({ "id": "item", "kind": "attachment", "mediaType": "application/octet-stream", "selection": "metadata" });
    for (content, items) in
        [("body", json!([attachment("bytes")])), ("metadata", json!([metadata])), ("omit", json!([]))]
    {
        let chain = chain(&[observer("watcher", content)]);
        let event = &ChainRun::new(&chain, &request).notifications()[0]["params"]["event"];
        assert_eq!(event["items"], items);
        assert_eq!(event["tool"], request["params"]["event"]["tool"]);
    }
}

proptest! {
    #![proptest_config(repeatable())]

    #[test]
    fn every_subscription_is_either_called_or_notified(
        intercepts in prop::collection::vec(any::<bool>(), 0..6),
        denying_call in 1..7_usize,
    ) {
        let ids: Vec<_> = (0..intercepts.len()).map(|position| position.to_string()).collect();
        let subscribe = |(id, &intercepts): (&String, &bool)| {
            if intercepts { interceptor(id, None) } else { observer(id, "body") }
        };
        let chain = chain(&ids.iter().zip(&intercepts).map(subscribe).collect::<Vec<_>>());
        let mut run = ChainRun::new(&chain, &request("a"));
        while run.next_call().is_some() {
            let decision = if run.call_count() == denying_call { "deny" } else { "allow" };
            run.handle_reply(reply(&[effect(decision)]).as_ref());
        }

        let interceptor_count = intercepts.iter().filter(|intercepts| **intercepts).count();
        prop_assert_eq!(run.call_count(), interceptor_count.min(denying_call));
        let result = json!(run.result());
        let list = |key: &str| serde_json::from_value::<Vec<String>>(result[key].clone()).unwrap();
        let mut reached = [list("called"), list("observations")].concat();
        reached.sort();
        prop_assert_eq!(reached, ids);
    }
}
