//! Applies a response's effects to a tool call: all of them, or none.

use serde::Serialize;
use serde_json::Value;

use crate::json::{contains, items, text};

/// A later one takes precedence over an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    None,
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Flow {
    Continue,
    Stop,
}

/// A tool call once the effects have been applied. This serialises as a state in a scenario's result.
#[derive(Clone, Debug, Serialize)]
pub struct State {
    /// The permission, except that an undecided call is reported as `allow`.
    decision: Permission,
    executed: bool,
    pub input: Value,
    messages: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<Flow>,
    /// The candidate, if the call may proceed.
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    injections: Vec<Value>,
    /// What the next interceptor is told has been decided.
    #[serde(skip)]
    pub permission: Permission,
    /// A result that an interceptor has supplied in place of running the tool.
    #[serde(skip)]
    pub candidate: Option<Value>,
}

pub fn effects_of(response: &Value) -> &[Value] {
    items(&response["result"]["effects"])
}

/// Gives `None` if the request did not advertise one of the effects.
pub fn evaluate(request: &Value, effects: &[Value]) -> Option<State> {
    let params = &request["params"];
    if !effects.iter().all(|effect| is_advertised(effect, &params["capabilities"])) {
        return None;
    }
    let earlier = &params["state"];
    let original_input = &params["event"]["tool"]["input"];
    let input = modified(original_input, effects);

    let mut permission = Permission::named(&earlier["permission"]);
    let mut candidate = earlier["candidate"].get("value");
    // What was allowed or supplied for one input says nothing about another.
    if input != *original_input {
        candidate = None;
        if permission == Permission::Allow {
            permission = Permission::None;
        }
    }

    let mut flow = if earlier["flow"] == "stop" { Some(Flow::Stop) } else { None };
    let mut messages = Vec::new();
    let mut injections = items(&earlier["injections"]).to_vec();
    for effect in effects {
        match text(&effect["type"]) {
            "allow" | "ask" | "deny" => permission = permission.max(Permission::named(&effect["type"])),
            "return" => candidate = Some(&effect["value"]),
            "message" => messages.push(effect["text"].clone()),
            "inject" => injections.push(effect.clone()),
            "flow" if effect["operation"] == "stop" => flow = Some(Flow::Stop),
            "flow" if flow.is_none() => flow = Some(Flow::Continue),
            _ => {}
        }
    }

    let may_proceed = permission <= Permission::Allow && flow != Some(Flow::Stop);
    Some(State {
        decision: permission.max(Permission::Allow),
        executed: may_proceed && candidate.is_none(),
        input,
        messages,
        flow,
        result: if may_proceed { candidate.cloned() } else { None },
        injections,
        permission,
        candidate: candidate.cloned(),
    })
}

impl Permission {
    fn named(name: &Value) -> Self {
        match text(name) {
            "allow" => Self::Allow,
            "ask" => Self::Ask,
            "deny" => Self::Deny,
            _ => Self::None,
        }
    }
}

/// The input after every `modify` effect. A merge is shallow.
fn modified(original: &Value, effects: &[Value]) -> Value {
    let mut input = original.clone();
    for effect in effects.iter().filter(|effect| effect["type"] == "modify") {
        if effect["operation"] == "merge"
            && let Some(fields) = input.as_object_mut()
            && let Some(changes) = effect["value"].as_object()
        {
            fields.extend(changes.clone());
        } else {
            input = effect["value"].clone();
        }
    }
    input
}

fn is_advertised(effect: &Value, capabilities: &Value) -> bool {
    if !contains(&capabilities["effects"], &effect["type"]) {
        return false;
    }
    let operation = &effect["operation"];
    match text(&effect["type"]) {
        "modify" => effect["target"] == "input" && capabilities["modify"]["input"][text(operation)] == true,
        "flow" => contains(&capabilities["flow"]["operations"], operation),
        "inject" => contains(&capabilities["inject"]["context"]["deliverAt"], &effect["deliverAt"]),
        _ => true,
    }
}
