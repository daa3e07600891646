//! The sending side of a chain: interceptors are called one at a time, and those that were not
//! called become observers.

use serde_json::{Value, json};

use crate::{
    content::parts_mut,
    evaluate::{Permission, effects_of, evaluate},
    message::notification,
    scenario::{Chain, FailurePolicy, Mode, Selection, Subscription},
};

pub struct ChainRun<'c> {
    chain: &'c Chain,
    /// With the current input and permission.
    request: Value,
    called: Vec<&'c Subscription>,
    failures: Vec<&'c str>,
    has_ended: bool,
    is_interrupted: bool,
}

impl<'c> ChainRun<'c> {
    pub fn new(chain: &'c Chain, request: &Value) -> Self {
        Self {
            chain,
            request: request.clone(),
            called: Vec::new(),
            failures: Vec::new(),
            has_ended: false,
            is_interrupted: false,
        }
    }

    /// The request for the next interceptor, and how many have now been called.
    pub fn next_call(&mut self) -> Option<(Value, usize)> {
        let mut interceptors = self.chain.subscriptions.iter().filter(|each| each.mode == Mode::Intercept);
        let subscription = interceptors.nth(self.called.len()).filter(|_| !self.has_ended)?;
        self.called.push(subscription);
        let mut request = self.request.clone();
        request["params"]["event"] = self.event_for(subscription);
        Some((request, self.called.len()))
    }

    /// `None` is a reply that never came, or that was not valid.
    pub fn handle_reply(&mut self, reply: Option<&Value>) {
        let Some(subscription) = self.called.last().filter(|_| !self.is_interrupted) else { return };
        let reply = reply.filter(|reply| reply["id"] == self.request["id"]);
        let Some(state) = reply.and_then(|reply| evaluate(&self.request, effects_of(reply))) else {
            self.failures.push(&subscription.id);
            self.has_ended = subscription.failure_policy != Some(FailurePolicy::FailOpen);
            return;
        };
        self.has_ended = state.permission == Permission::Deny || state.flow == Some("stop");
        let params = &mut self.request["params"];
        params["event"]["tool"]["input"] = state.input;
        params["state"]["permission"] = json!(state.permission);
        params["state"]["candidate"] = json!(state.candidate.map(|value| json!({ "value": value })));
    }

    pub fn interrupt(&mut self) {
        (self.has_ended, self.is_interrupted) = (true, true);
    }

    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted
    }

    /// In the order of the subscriptions. There are none after an interruption.
    pub fn notifications(&self) -> Vec<Value> {
        self.observers().map(|subscription| notification(self.event_for(subscription))).collect()
    }

    pub fn result(&self) -> Value {
        json!({
            "called": self.called.iter().map(|each| &each.id).collect::<Vec<_>>(),
            "failures": self.failures,
            "observations": self.observers().map(|each| &each.id).collect::<Vec<_>>(),
            "input": self.request["params"]["event"]["tool"]["input"],
        })
    }

    fn observers(&self) -> impl Iterator<Item = &'c Subscription> {
        let is_uncalled = |each: &&Subscription| {
            !self.is_interrupted && !self.called.iter().any(|called| std::ptr::eq(*called, *each))
        };
        self.chain.subscriptions.iter().filter(is_uncalled)
    }

    fn event_for(&self, subscription: &Subscription) -> Value {
        let mut event = self.request["params"]["event"].clone();
        match subscription.content {
            Selection::Body => {}
            Selection::Omit => event.get_mut("items").into_iter().for_each(|items| *items = json!([])),
            Selection::Metadata => {
                for part in parts_mut(&mut event).into_iter().filter(|part| part["selection"] == "body") {
                    part.retain(|key, _| !["text", "body", "gap"].contains(&key.as_str()));
                    part["selection"] = "metadata".into();
                }
            }
        }
        event
    }
}
