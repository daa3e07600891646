//! The sending side of step scenarios: a reply is staged in private, and evaluated only when it is
//! accepted. An interruption always wins.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::evaluate::{State, effects_of, evaluate};

/// What became of a reply.
#[derive(Debug, PartialEq, Eq)]
pub enum Receipt {
    Staged,
    Ignored,
}

/// Serialises as its part of a scenario's result.
#[derive(Default, Serialize)]
pub struct Boundaries {
    published: Vec<String>,
    cancelled: Vec<String>,
    states: BTreeMap<String, State>,
    #[serde(skip)]
    staged: BTreeMap<String, Value>,
}

impl Boundaries {
    /// The first reply that matches an open boundary stands.
    pub fn receive(&mut self, id: &str, reply: Value) -> Receipt {
        if reply["id"] != id || self.is_finished(id) || self.staged.contains_key(id) {
            return Receipt::Ignored;
        }
        self.staged.insert(id.into(), reply);
        Receipt::Staged
    }

    /// Whether it published. A reply that cannot be applied whole is dropped, and the boundary stays open.
    pub fn accept(&mut self, id: &str, request: &Value) -> bool {
        self.staged.remove(id).is_some_and(|reply| self.publish(id, request, effects_of(&reply)))
    }

    /// Whether it published.
    pub fn fail_open(&mut self, id: &str, request: &Value) -> bool {
        self.publish(id, request, &[])
    }

    /// Whether this is the first time. What was already published stays so.
    pub fn cancel(&mut self, id: &str) -> bool {
        let is_first = !self.cancelled.iter().any(|cancelled| cancelled == id);
        if is_first {
            self.staged.remove(id);
            self.cancelled.push(id.into());
        }
        is_first
    }

    /// The event as observers may see it. `None` until the boundary has finished.
    pub fn settled_event(&self, id: &str, request: &Value) -> Option<Value> {
        let mut event = self.is_finished(id).then(|| request["params"]["event"].clone())?;
        if let (Some(state), Some(input)) = (self.states.get(id), event.pointer_mut("/tool/input")) {
            input.clone_from(&state.input);
        }
        Some(event)
    }

    fn is_finished(&self, id: &str) -> bool {
        self.states.contains_key(id) || self.cancelled.iter().any(|cancelled| cancelled == id)
    }

    fn publish(&mut self, id: &str, request: &Value, effects: &[Value]) -> bool {
        let Some(state) = evaluate(request, effects).filter(|_| !self.is_finished(id)) else { return false };
        self.staged.remove(id);
        self.published.push(id.into());
        self.states.insert(id.into(), state);
        true
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Every interleaving of six steps, which leaves nothing to chance.
    #[test]
    fn a_boundary_publishes_at_most_once_and_never_after_it_is_cancelled() {
        let request = json!({ "params": { "event": { "tool": { "input": {} } }, "capabilities": { "effects": ["deny", "message"] } } });
        let reply = |id: &str, effect: Value| json!({ "id": id, "result": { "effects": [effect] } });
        for script in 0..5_u32.pow(6) {
            let mut boundaries = Boundaries::default();
            let (mut is_cancelled, mut first_reply) = (false, None);
            for position in 0..6 {
                let published_before = boundaries.published.len();
                match script / 5_u32.pow(position) % 5 {
                    0 => {
                        first_reply.get_or_insert(position.to_string());
                        boundaries.receive("a", reply("a", json!({ "type": "message", "text": position.to_string() })));
                    }
                    1 => assert_eq!(boundaries.receive("a", reply("b", json!({ "type": "deny" }))), Receipt::Ignored),
                    2 if boundaries.accept("a", &request) => {
                        assert_eq!(json!(boundaries.states["a"])["messages"], json!([first_reply]))
                    }
                    3 => _ = boundaries.fail_open("a", &request),
                    4 => assert_eq!(boundaries.cancel("a"), !std::mem::replace(&mut is_cancelled, true)),
                    _ => {}
                }
                assert!(boundaries.published.len() <= 1, "script {script}");
                assert!(!is_cancelled || boundaries.published.len() == published_before, "script {script}");
            }
        }
    }
}
