use serde_json::{Value, json};

use super::with;
use crate::{accepts_registration, manifest::capabilities_response};

fn manifest() -> Value {
    capabilities_response(&json!("discovery"), 1)["result"]["manifest"].take()
}

/// One HTTP backend that intercepts `tool.before`, with these changes to its subscription.
fn registration(changes: Value) -> Value {
    let subscription = json!({
        "events": ["tool.before"],
        "mode": "intercept",
        "timeoutMs": 1000,
        "failurePolicy": "fail-closed",
        "content": { "default": "metadata" },
    });
    let backend = json!({
        "id": "org.example.policy",
        "transport": { "type": "http", "url": "https://policy.example/hooks" },
        "subscriptions": [with(subscription, changes)],
    });
    json!({ "protocolVersion": "draft", "hooks": [backend] })
}

#[test]
fn a_registration_is_held_to_the_manifests_transports_and_timeouts() {
    for (changes, is_accepted) in [
        (json!({ "limits": { "minTimeoutMs": 1000, "maxTimeoutMs": 1000 } }), true),
        (json!({ "limits": { "maxTimeoutMs": 999 } }), false),
        (json!({ "limits": { "minTimeoutMs": 1001 } }), false),
        (json!({ "transports": ["stdio"] }), false),
    ] {
        let manifest = with(manifest(), changes.clone());
        let accepted = accepts_registration(&manifest, &registration(json!({})), &[], &Value::Null);
        assert_eq!(accepted, is_accepted, "{changes}");
    }
}

#[test]
fn a_requirement_must_be_subscribed_to_and_offered() {
    let requirement = json!({ "event": "tool.before", "mode": "intercept" });
    for (events, changes, is_accepted) in [
        ("tool.before", json!({ "effects": ["deny"], "modify": { "input": { "merge": true } } }), true),
        ("tool.*", json!({}), true),
        ("turn.*", json!({}), false),
        ("tool.before", json!({ "mode": "observe" }), false),
        ("tool.before", json!({ "effects": ["ask"] }), false),
        ("tool.before", json!({ "modify": { "output": { "replace": true } } }), false),
        ("tool.before", json!({ "modify": { "output": { "replace": false } } }), true),
    ] {
        let registration = registration(json!({ "events": [events] }));
        let requirements = [with(requirement.clone(), changes.clone())];
        let accepted =
            accepts_registration(&manifest(), &registration, &requirements, &json!({ "interactive": false }));
        assert_eq!(accepted, is_accepted, "{events} {changes}");
    }
}
