//! One file for each part of the core, and the messages that they share.

mod auth;
mod boundary;
mod chain;
mod evaluate;
mod lineage;
mod message;
mod receiver;
mod registration;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn repeatable() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The object `base` with the fields of `changes`.
fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

/// A valid `tool.before` event, whose input is `{ "path": "a" }`.
fn event(id: &str) -> Value {
    json!({
        "id": id,
        "source": "urn:test",
        "type": "tool.before",
        "time": "2030-01-01T00:00:00Z",
        "harness": { "name": "test", "version": "1" },
        "session": { "id": "session" },
        "call": { "id": "call" },
        "path": "native",
        "tool": { "origin": "native", "name": "read", "kind": "file_read", "input": { "path": "a" } },
    })
}

/// A valid request that advertises every effect, though not every operation of each.
fn request(id: &str) -> Value {
    let params = json!({
        "protocolVersion": "draft",
        "event": event(id),
        "capabilities": {
            "effects": ["allow", "deny", "ask", "modify", "message", "return", "flow", "inject"],
            "modify": { "input": { "replace": true, "merge": true } },
            "flow": { "operations": ["stop"] },
            "inject": { "context": { "append": true, "deliverAt": ["now"] } },
        },
        "state": { "permission": "none", "candidate": null },
    });
    json!({ "jsonrpc": "2.0", "id": id, "method": "hooks/intercept", "params": params })
}

fn response(id: &str, effects: &[Value]) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": { "protocolVersion": "draft", "effects": effects } })
}

fn attachment(reference: &str) -> Value {
    json!({
        "id": "item",
        "kind": "attachment",
        "mediaType": "application/octet-stream",
        "selection": "body",
        "body": { "ref": reference },
    })
}

fn effect(name: &str) -> Value {
    json!({ "type": name })
}

fn modify(operation: &str, value: Value) -> Value {
    json!({ "type": "modify", "target": "input", "operation": operation, "value": value })
}

fn say(text: &str) -> Value {
    json!({ "type": "message", "text": text })
}

fn supply(value: &str) -> Value {
    json!({ "type": "return", "value": value })
}

fn stop() -> Value {
    json!({ "type": "flow", "operation": "stop" })
}

fn unadvertised() -> Value {
    json!({ "type": "flow", "operation": "continue" })
}
