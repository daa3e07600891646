use proptest::prelude::*;
use serde_json::{Value, json};

use super::{event, repeatable, request, with};
use crate::{Message, Method, RefusalKind, configuration_response, notification};

fn parse(message: &Value, route: Option<Method>) -> Message {
    Message::parse(message.to_string().as_bytes(), route).unwrap()
}

#[test]
fn what_is_not_a_message_is_malformed() {
    let too_deep = "[".repeat(200) + &"]".repeat(200);
    for bytes in [b"" as &[u8], b"{\"jsonrpc\":", b"\"\xff\"", too_deep.as_bytes()] {
        let refusal = Message::parse(bytes, Some(Method::Observe)).err().unwrap();
        assert_eq!(refusal.kind, RefusalKind::Malformed);
    }
    assert_eq!(Message::parse(br#"{"method":"other"}"#, None).err().unwrap().kind, RefusalKind::Malformed);
}

#[test]
fn a_message_is_checked_against_its_route_or_else_its_own_method() {
    let untimely = notification(with(event("a"), json!({ "time": "yesterday" })));
    for (message, route, method, is_valid) in [
        (request("a"), None, Method::Intercept, true),
        (request("a"), Some(Method::Observe), Method::Observe, false),
        (with(request("a"), json!({ "id": "b" })), None, Method::Intercept, false),
        (notification(event("a")), None, Method::Observe, true),
        (untimely, None, Method::Observe, false),
        (json!(7), Some(Method::Capabilities), Method::Capabilities, false),
    ] {
        let parsed = parse(&message, route);
        assert_eq!((parsed.method, parsed.fault.is_none()), (method, is_valid), "{message}");
    }
}

#[test]
fn only_a_valid_configuration_request_gets_the_subscription() {
    let answer = |message: Value| configuration_response(message.to_string().as_bytes(), json!("ours"));
    let params = json!({ "protocolVersion": "draft" });
    let asking = json!({ "jsonrpc": "2.0", "id": "c", "method": "hooks/configuration", "params": params });
    let response = answer(asking.clone()).unwrap();
    assert_eq!(response["id"], "c");
    assert_eq!(response["result"]["configuration"]["subscriptions"], json!(["ours"]));
    assert_eq!(answer(with(asking, json!({ "jsonrpc": "1.0" }))), None);
    assert_eq!(answer(request("a")), None);
}

proptest! {
    #![proptest_config(repeatable())]

    #[test]
    fn a_fault_gives_the_path_and_never_the_value(
        field in prop::sample::select(&["time", "harness", "session", "call", "tool", "items"][..]),
        secret in "canary[a-z0-9]{0,12}",
    ) {
        let fault = parse(&notification(with(event("a"), json!({ field: secret }))), None).fault.unwrap();
        prop_assert!(fault.contains(&format!("`/params/event/{field}`")), "{}", fault);
        prop_assert!(!fault.contains("canary"), "{}", fault);
    }
}
