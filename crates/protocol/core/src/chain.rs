//! The sending side of a chain: interceptors are called one at a time, and those that were not
//! called become observers.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    content::withhold_bodies,
    evaluate::{Flow, Permission, effects_of, evaluate},
    message::notification,
    scenario::{Chain, FailurePolicy, Mode, Selection, Subscription},
};

pub struct ChainRun<'c> {
    subscriptions: &'c [Subscription],
    /// The request, with the input and the permission as they now stand.
    request: Value,
    /// Positions in `subscriptions`.
    called: Vec<usize>,
    failures: Vec<String>,
    progress: Progress,
}

#[derive(PartialEq, Eq)]
enum Progress {
    Calling,
    Ended,
    Interrupted,
}

/// The lists hold the ids of subscriptions.
#[derive(Serialize)]
pub struct ChainResult {
    called: Vec<String>,
    failures: Vec<String>,
    observations: Vec<String>,
    input: Value,
}

impl<'c> ChainRun<'c> {
    pub fn new(chain: &'c Chain, request: &Value) -> Self {
        Self {
            subscriptions: &chain.subscriptions,
            request: request.clone(),
            called: Vec::new(),
            failures: Vec::new(),
            progress: Progress::Calling,
        }
    }

    /// The request for the next interceptor, which now counts as called.
    pub fn next_call(&mut self) -> Option<Value> {
        if self.progress != Progress::Calling {
            return None;
        }
        let start = self.called.last().map_or(0, |last| last + 1);
        let next = (start..self.subscriptions.len()).find(|&next| self.subscriptions[next].mode == Mode::Intercept)?;
        self.called.push(next);
        let mut request = self.request.clone();
        request["params"]["event"] = self.event_for(&self.subscriptions[next]);
        Some(request)
    }

    pub fn call_count(&self) -> usize {
        self.called.len()
    }

    /// Takes the answer to the last call. `None` is a reply that never came, or that was not valid.
    pub fn handle_reply(&mut self, reply: Option<&Value>) {
        if self.is_interrupted() {
            return;
        }
        let Some(&last) = self.called.last() else { return };
        let state = match reply {
            Some(reply) if reply["id"] == self.request["id"] => evaluate(&self.request, effects_of(reply)),
            _ => None,
        };
        let Some(state) = state else { return self.record_failure(&self.subscriptions[last]) };

        if state.permission == Permission::Deny || state.flow == Some(Flow::Stop) {
            self.progress = Progress::Ended;
        }
        let params = &mut self.request["params"];
        params["event"]["tool"]["input"] = state.input;
        params["state"]["permission"] = json!(state.permission);
        params["state"]["candidate"] = match state.candidate {
            Some(value) => json!({ "value": value }),
            None => Value::Null,
        };
    }

    pub fn interrupt(&mut self) {
        self.progress = Progress::Interrupted;
    }

    pub fn is_interrupted(&self) -> bool {
        self.progress == Progress::Interrupted
    }

    /// What the observers are sent, in the order of their subscriptions.
    pub fn notifications(&self) -> Vec<Value> {
        self.observers().into_iter().map(|observer| notification(self.event_for(observer))).collect()
    }

    pub fn result(&self) -> ChainResult {
        ChainResult {
            called: self.called.iter().map(|&position| self.subscriptions[position].id.clone()).collect(),
            failures: self.failures.clone(),
            observations: self.observers().into_iter().map(|observer| observer.id.clone()).collect(),
            input: self.request["params"]["event"]["tool"]["input"].clone(),
        }
    }

    fn record_failure(&mut self, subscription: &Subscription) {
        self.failures.push(subscription.id.clone());
        if subscription.failure_policy != Some(FailurePolicy::FailOpen) {
            self.progress = Progress::Ended;
        }
    }

    /// Every subscription that was not called. After an interruption nobody observes.
    fn observers(&self) -> Vec<&'c Subscription> {
        if self.is_interrupted() {
            return Vec::new();
        }
        let uncalled = (0..self.subscriptions.len()).filter(|position| !self.called.contains(position));
        uncalled.map(|position| &self.subscriptions[position]).collect()
    }

    /// The event with only the content that this subscription selects.
    fn event_for(&self, subscription: &Subscription) -> Value {
        let mut event = self.request["params"]["event"].clone();
        match subscription.content {
            Selection::Body => {}
            Selection::Metadata => withhold_bodies(&mut event),
            Selection::Omit => {
                if let Some(items) = event.get_mut("items") {
                    *items = json!([]);
                }
            }
        }
        event
    }
}
