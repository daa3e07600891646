//! What the catalogue receiver says of itself.

use readyproof_protocol_schema::{CATALOGUE_EVENTS, PROTOCOL_VERSION};
use serde_json::{Value, json};

pub fn capabilities_response(id: &Value, max_upload_bytes: u64) -> Value {
    let events = CATALOGUE_EVENTS.map(|event| match event {
        "tool.before" => json!({
            "event": event,
            "modes": ["observe", "intercept"],
            "capabilities": {
                "effects": ["allow", "deny", "ask", "modify", "message", "return", "flow", "inject"],
                "modify": { "input": { "replace": true, "merge": true } },
                "flow": { "operations": ["stop"] },
                "inject": { "context": { "append": true, "deliverAt": ["now", "next_turn"] } },
            },
        }),
        _ => json!({ "event": event, "modes": ["observe"] }),
    });
    let gap = "A test receiver; session, configuration, user and hook events are not offered";
    let manifest = json!({
        "events": events,
        "gaps": [{ "path": "events", "reason": gap }],
        "transports": ["http", "stdio"],
        "authentication": ["bearer", "oauth"],
        "toolPaths": ["native"],
        "contentCategories": ["messages", "toolResults"],
        "limits": { "maxUploadBytes": max_upload_bytes },
        "managedPolicy": { "scopes": ["user", "project"], "disableable": true },
        "correlationIdentityFields": ["event.source", "event.id", "call.id", "task.id", "parentEventId"],
    });
    json!({ "jsonrpc": "2.0", "id": id, "result": { "protocolVersion": PROTOCOL_VERSION, "manifest": manifest } })
}
