//! The sending side of step scenarios. A boundary is the point at which a tool call waits for a
//! decision. Its reply is staged in private, and evaluated only when it is accepted. A cancellation
//! always wins.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::evaluate::{State, effects_of, evaluate};

#[derive(Debug, PartialEq, Eq)]
pub enum ReplyOutcome {
    Staged,
    Ignored,
}

/// The boundaries of one scenario, each by its request's id. This serialises as its part of the result.
#[derive(Default, Serialize)]
pub struct Boundaries {
    published: Vec<String>,
    cancelled: Vec<String>,
    states: BTreeMap<String, State>,
    #[serde(skip)]
    staged: BTreeMap<String, Value>,
}

impl Boundaries {
    /// Stages the first reply that matches an open boundary, and ignores any other.
    pub fn receive(&mut self, id: &str, reply: Value) -> ReplyOutcome {
        if reply["id"] != id || self.is_finished(id) || self.staged.contains_key(id) {
            return ReplyOutcome::Ignored;
        }
        self.staged.insert(id.into(), reply);
        ReplyOutcome::Staged
    }

    /// Publishes the staged reply, and says whether it did. A reply that cannot be applied whole is
    /// dropped, and the boundary stays open.
    pub fn accept(&mut self, id: &str, request: &Value) -> bool {
        let Some(reply) = self.staged.remove(id) else { return false };
        self.publish(id, request, effects_of(&reply))
    }

    /// Publishes an open boundary with no effects, and says whether it did.
    pub fn fail_open(&mut self, id: &str, request: &Value) -> bool {
        self.publish(id, request, &[])
    }

    /// Says whether this is the first cancellation. What was already published stays published.
    pub fn cancel(&mut self, id: &str) -> bool {
        if self.is_cancelled(id) {
            return false;
        }
        self.staged.remove(id);
        self.cancelled.push(id.into());
        true
    }

    /// The event as observers may see it. `None` until the boundary has finished.
    pub fn settled_event(&self, id: &str, request: &Value) -> Option<Value> {
        if !self.is_finished(id) {
            return None;
        }
        let mut event = request["params"]["event"].clone();
        if let Some(state) = self.states.get(id)
            && let Some(input) = event.pointer_mut("/tool/input")
        {
            input.clone_from(&state.input);
        }
        Some(event)
    }

    fn is_cancelled(&self, id: &str) -> bool {
        self.cancelled.iter().any(|cancelled| cancelled == id)
    }

    fn is_finished(&self, id: &str) -> bool {
        self.states.contains_key(id) || self.is_cancelled(id)
    }

    fn publish(&mut self, id: &str, request: &Value, effects: &[Value]) -> bool {
        if self.is_finished(id) {
            return false;
        }
        let Some(state) = evaluate(request, effects) else { return false };
        self.staged.remove(id);
        self.published.push(id.into());
        self.states.insert(id.into(), state);
        true
    }
}
