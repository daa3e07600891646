//! The messages and scenario files that probes are made of.

use readyproof_protocol_core::Method;
use serde_json::{Map, Value, json};

/// It has an attachment if it is given a `body`.
pub fn event(id: &str, body: Option<Value>) -> Value {
    let attachment = |body| {
        json!({
            "id": format!("{id}/item"),
            "kind": "attachment",
            "mediaType": "application/octet-stream",
            "selection": "body",
            "body": body,
        })
    };
    json!({
        "id": id,
        "source": "urn:readyproof:probe",
        "type": "tool.before",
        "time": "2030-01-01T00:00:00Z",
        "harness": { "name": "readyproof", "version": "1" },
        "session": { "id": "probe" },
        "call": { "id": "probe" },
        "path": "native",
        "tool": { "origin": "native", "name": "read", "kind": "file_read", "input": {} },
        "items": Vec::from_iter(body.map(attachment)),
    })
}

pub fn intercept(id: &str, body: Option<Value>) -> Value {
    let params = json!({
        "protocolVersion": "draft",
        "event": event(id, body),
        "capabilities": { "effects": ["allow", "deny"] },
        "state": { "permission": "none", "candidate": null },
    });
    json!({ "jsonrpc": "2.0", "id": id, "method": Method::Intercept.name(), "params": params })
}

/// A file of one scenario, in which each request is denied. A request's key is its id.
pub fn scenario_file(intercepts: &[Value], steps: &[Value]) -> Value {
    let (mut requests, mut responses) = (Map::new(), Map::new());
    for request in intercepts {
        let id = request["id"].as_str().unwrap_or_default();
        let result = json!({ "protocolVersion": "draft", "effects": [{ "type": "deny", "reason": "A probe." }] });
        requests.insert(id.into(), request.clone());
        responses.insert(id.into(), json!({ "jsonrpc": "2.0", "id": id, "result": result }));
    }
    let expected = json!({
        "published": [], "cancelled": [], "ignored": [], "states": {}, "observations": [], "uploadStatuses": [],
    });
    let scenario =
        json!({ "id": "probe", "requests": requests, "responses": responses, "steps": steps, "expected": expected });
    json!({ "version": 1, "scenarios": [scenario] })
}

pub fn every_byte() -> Vec<u8> {
    (0..=255).rev().collect()
}
