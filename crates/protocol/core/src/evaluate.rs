//! Applies a response's effects to a tool call: all of them, or none.

use serde::Serialize;
use serde_json::Value;

/// In order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    None,
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Debug, Serialize)]
pub struct State {
    /// Undecided is reported as `allow`.
    decision: Permission,
    executed: bool,
    pub input: Value,
    messages: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    injections: Vec<Value>,
    /// What the next interceptor is told.
    #[serde(skip)]
    pub permission: Permission,
    #[serde(skip)]
    pub candidate: Option<Value>,
}

pub fn effects_of(response: &Value) -> &[Value] {
    response["result"]["effects"].as_array().map_or(&[], Vec::as_slice)
}

/// `None` if any effect was not advertised.
pub fn evaluate(request: &Value, effects: &[Value]) -> Option<State> {
    let params = &request["params"];
    if !effects.iter().all(|effect| is_advertised(effect, &params["capabilities"])) {
        return None;
    }
    let of_type = |name: &'static str| effects.iter().filter(move |effect| effect["type"] == name);

    let original = &params["event"]["tool"]["input"];
    let mut input = original.clone();
    for effect in of_type("modify") {
        match (input.as_object_mut(), effect["value"].as_object()) {
            (Some(fields), Some(changes)) if effect["operation"] == "merge" => fields.extend(changes.clone()),
            _ => input = effect["value"].clone(),
        }
    }
    // What was allowed or supplied for one input says nothing about another.
    let is_unchanged = input == *original;
    let earlier = permission_named(&params["state"]["permission"])
        .filter(|earlier| is_unchanged || *earlier != Permission::Allow);
    let permission = effects
        .iter()
        .filter_map(|effect| permission_named(&effect["type"]))
        .chain(earlier)
        .max()
        .unwrap_or(Permission::None);
    let earlier_candidate = params["state"]["candidate"].get("value").filter(|_| is_unchanged);
    let candidate = of_type("return").next_back().map(|effect| &effect["value"]).or(earlier_candidate).cloned();

    let is_stopped = params["state"]["flow"] == "stop" || of_type("flow").any(|effect| effect["operation"] == "stop");
    let may_proceed = permission <= Permission::Allow && !is_stopped;
    Some(State {
        decision: permission.max(Permission::Allow),
        executed: may_proceed && candidate.is_none(),
        input,
        messages: of_type("message").map(|effect| effect["text"].clone()).collect(),
        flow: if is_stopped { Some("stop") } else { of_type("flow").next().map(|_| "continue") },
        result: candidate.clone().filter(|_| may_proceed),
        injections: params["state"]["injections"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(of_type("inject"))
            .cloned()
            .collect(),
        permission,
        candidate,
    })
}

fn permission_named(name: &Value) -> Option<Permission> {
    match name.as_str()? {
        "allow" => Some(Permission::Allow),
        "ask" => Some(Permission::Ask),
        "deny" => Some(Permission::Deny),
        _ => None,
    }
}

fn is_advertised(effect: &Value, capabilities: &Value) -> bool {
    let operation = effect["operation"].as_str().unwrap_or_default();
    lists(&capabilities["effects"], &effect["type"])
        && match effect["type"].as_str() {
            Some("modify") => effect["target"] == "input" && capabilities["modify"]["input"][operation] == true,
            Some("flow") => lists(&capabilities["flow"]["operations"], &effect["operation"]),
            Some("inject") => lists(&capabilities["inject"]["context"]["deliverAt"], &effect["deliverAt"]),
            _ => true,
        }
}

pub(crate) fn lists(array: &Value, item: &Value) -> bool {
    array.as_array().is_some_and(|items| items.contains(item))
}
