//! The receipts that a step scenario must leave. This follows the script's shape and takes outcomes
//! from `expected`; it evaluates no effects.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::{
    json::{list, text},
    timeline::{Timeline, observed_receipt},
    uploads::Uploads,
    verdict::Rule,
};

pub fn check<'e>(timeline: &mut Timeline<'e>, uploads: &mut Uploads<'e>, scenario: &'e Value) {
    let expected = &scenario["expected"];
    let mut script = Script {
        timeline,
        uploads,
        scenario,
        boundaries: HashMap::new(),
        slots: HashMap::new(),
        to_publish: list(&expected["published"]).iter().map(text).collect(),
        accepted: Vec::new(),
        cancelled: Vec::new(),
        observation_count: 0,
        upload_count: 0,
    };
    for step in list(&scenario["steps"]) {
        script.follow(step);
    }
    if json!(script.accepted) != expected["published"] || json!(script.cancelled) != expected["cancelled"] {
        timeline.fail(Rule::Marks, "the script's `accepted` and `cancelled` marks are not those in `expected`");
    }
}

/// How far a correct client has come in one scenario.
struct Script<'t, 'e> {
    timeline: &'t mut Timeline<'e>,
    uploads: &'t mut Uploads<'e>,
    scenario: &'e Value,
    /// By request id.
    boundaries: HashMap<&'e str, Boundary>,
    slots: HashMap<&'e str, Slot<'e>>,
    to_publish: HashSet<&'e str>,
    accepted: Vec<&'e str>,
    cancelled: Vec<&'e str>,
    observation_count: usize,
    upload_count: usize,
}

#[derive(Default)]
struct Boundary {
    attempts: Vec<Attempt>,
    /// How many of them a `wait` has covered.
    awaited_count: usize,
    is_released: bool,
    is_staged: bool,
    is_accepted: bool,
    is_cancelled: bool,
}

/// The positions of its two receipts.
#[derive(Clone, Copy)]
struct Attempt {
    received: Option<usize>,
    replied: Option<usize>,
}

#[derive(Clone, Copy)]
struct Slot<'e> {
    request_key: &'e str,
    /// From 0.
    attempt: usize,
}

impl<'e> Script<'_, 'e> {
    fn follow(&mut self, step: &'e Value) {
        let key = text(&step["key"]);
        let id = self.request_id(key);
        match text(&step["op"]) {
            "send" => self.send(key, text(&step["slot"])),
            "wait" => self.wait(id, step["count"].as_u64().unwrap_or(1) as usize),
            "release" => self.release(id),
            "receive" => self.receive(text(&step["slot"])),
            "accept" => self.accept(id),
            "failOpen" => self.publish(id),
            "cancel" => self.cancel(id),
            "observe" => self.observe(key, step.get("items")),
            "upload" => self.upload(step),
            "emit" => self.emit(text(&step["response"]["id"])),
            other => self.timeline.fail(Rule::Script, format!("`{other}` is not an operation of this suite")),
        }
    }

    fn send(&mut self, request_key: &'e str, slot: &'e str) {
        let id = self.request_id(request_key);
        let received = self.timeline.take_caused("received", id);
        let replied = self.timeline.take("replied", id);
        let message = self.uploads.with_references(self.timeline, &self.scenario["requests"][request_key], received);
        self.timeline.require_equal(received, &json!({ "kind": "received", "id": id, "message": message }));
        self.timeline.require_equal(replied, &json!({ "kind": "replied", "id": id }));
        self.timeline.require_order(received, replied);

        let attempts = &mut self.boundaries.entry(id).or_default().attempts;
        self.slots.insert(slot, Slot { request_key, attempt: attempts.len() });
        attempts.push(Attempt { received, replied });
    }

    fn wait(&mut self, id: &'e str, count: usize) {
        let boundary = self.boundaries.entry(id).or_default();
        while boundary.awaited_count < count.min(boundary.attempts.len()) {
            self.timeline.note_awaited(boundary.attempts[boundary.awaited_count].received);
            boundary.awaited_count += 1;
        }
    }

    /// The first release lets the held replies go, so none of them may be earlier than this step.
    fn release(&mut self, id: &'e str) {
        let boundary = self.boundaries.entry(id).or_default();
        if boundary.is_released {
            return;
        }
        boundary.is_released = true;
        for attempt in &boundary.attempts {
            self.timeline.require_after_awaited(attempt.replied);
        }
    }

    fn receive(&mut self, slot: &str) {
        let Some(&Slot { request_key, attempt }) = self.slots.get(slot) else {
            return self.timeline.fail(Rule::Script, format!("nothing was sent in slot `{slot}`"));
        };
        let id = self.request_id(request_key);
        let sequence = &self.scenario["responseSequences"][request_key];
        let response = sequence.get(attempt).unwrap_or(&self.scenario["responses"][request_key]);
        let is_finished = self.is_finished(id);
        let boundary = self.boundaries.entry(id).or_default();
        self.timeline.note_awaited(boundary.attempts[attempt].replied);
        if response["id"] == id && !boundary.is_staged && !is_finished {
            boundary.is_staged = true;
            self.timeline.take_mark("acquired", id);
        }
    }

    fn accept(&mut self, id: &'e str) {
        let boundary = self.boundaries.entry(id).or_default();
        if !boundary.is_staged {
            return;
        }
        boundary.is_staged = false;
        // A staged reply that `expected` does not publish is one that could not be applied.
        if self.to_publish.contains(id) {
            self.publish(id);
        }
    }

    fn publish(&mut self, id: &'e str) {
        if !self.is_finished(id) {
            self.boundaries.entry(id).or_default().is_accepted = true;
            self.accepted.push(id);
            self.timeline.take_mark("accepted", id);
        }
    }

    fn cancel(&mut self, id: &'e str) {
        let boundary = self.boundaries.entry(id).or_default();
        if !boundary.is_cancelled {
            boundary.is_cancelled = true;
            self.cancelled.push(id);
            self.timeline.take_mark("cancelled", id);
        }
    }

    fn observe(&mut self, request_key: &str, items: Option<&Value>) {
        let id = self.request_id(request_key);
        if !self.is_finished(id) {
            self.timeline.fail(Rule::Script, "it observes a boundary that has not finished");
        }
        let mut message = self.scenario["requests"][request_key].clone();
        if let Some(items) = items
            && let Some(Value::Object(event)) = message.pointer_mut("/params/event")
        {
            event.insert("items".into(), items.clone());
        }
        if let Some(input) = message.pointer_mut("/params/event/tool/input") {
            input.clone_from(&self.scenario["expected"]["observations"][self.observation_count]["input"]);
        }
        self.observation_count += 1;
        let position = self.timeline.take_awaited("observed", id);
        let message = self.uploads.with_references(self.timeline, &message, position);
        self.timeline.require_equal(position, &observed_receipt(&message["params"]["event"]));
    }

    fn upload(&mut self, step: &'e Value) {
        let status = &self.scenario["expected"]["uploadStatuses"][self.upload_count];
        self.uploads.check_step(self.timeline, step, status);
        self.upload_count += 1;
    }

    fn emit(&mut self, id: &'e str) {
        let emitted = self.timeline.take_awaited("emitted", id);
        self.timeline.require_equal(emitted, &json!({ "kind": "emitted", "id": id }));
        self.timeline.take_mark("discarded", id);
    }

    fn request_id(&self, key: &str) -> &'e str {
        text(&self.scenario["requests"][key]["id"])
    }

    fn is_finished(&self, id: &str) -> bool {
        self.boundaries.get(id).is_some_and(|boundary| boundary.is_accepted || boundary.is_cancelled)
    }
}
