//! The receipts that a step scenario must leave. It follows the script's shape and takes outcomes
//! from `expected`; it evaluates no effects.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{
    list, text,
    timeline::{Timeline, observed},
    uploads::Uploads,
};

#[derive(Default)]
struct Boundary {
    attempts: Vec<Attempt>,
    is_released: bool,
    is_staged: bool,
    is_accepted: bool,
    is_cancelled: bool,
}

#[derive(Clone, Copy)]
struct Attempt {
    received: Option<usize>,
    replied: Option<usize>,
}

struct Script<'t, 'e> {
    timeline: &'t mut Timeline<'e>,
    uploads: &'t mut Uploads<'e>,
    scenario: &'e Value,
    boundaries: HashMap<&'e str, Boundary>,
    /// A request's key, and which attempt at it.
    slots: HashMap<&'e str, (&'e str, usize)>,
    accepted: Vec<&'e str>,
    cancelled: Vec<&'e str>,
    observations: usize,
    uploads_done: usize,
}

pub fn check<'e>(timeline: &mut Timeline<'e>, uploads: &mut Uploads<'e>, scenario: &'e Value) {
    let mut script = Script {
        timeline,
        uploads,
        scenario,
        boundaries: HashMap::new(),
        slots: HashMap::new(),
        accepted: Vec::new(),
        cancelled: Vec::new(),
        observations: 0,
        uploads_done: 0,
    };
    list(&scenario["steps"]).iter().for_each(|step| script.follow(step));
    let expected = &scenario["expected"];
    let agrees = json!(script.accepted) == expected["published"] && json!(script.cancelled) == expected["cancelled"];
    script.timeline.require(
        agrees,
        "marks",
        "the script's `accepted` and `cancelled` marks are not those in `expected`",
        &[],
    );
}

impl<'e> Script<'_, 'e> {
    fn follow(&mut self, step: &'e Value) {
        let key = text(&step["key"]);
        let request = &self.scenario["requests"][key];
        let id = text(&request["id"]);
        let (timeline, boundary) = (&mut *self.timeline, self.boundaries.entry(id).or_default());
        match text(&step["op"]) {
            "send" => {
                let (received, replied) = (timeline.caused("received", id), timeline.claim("replied", id));
                let message = self.uploads.substituted(timeline, request, received);
                timeline.require_equal(received, &json!({ "kind": "received", "id": id, "message": message }));
                timeline.require_equal(replied, &json!({ "kind": "replied", "id": id }));
                timeline.require_order(received, replied);
                self.slots.insert(text(&step["slot"]), (key, boundary.attempts.len()));
                boundary.attempts.push(Attempt { received, replied });
            }
            "wait" => {
                let count = step["count"].as_u64().unwrap_or(1) as usize;
                boundary.attempts.iter().take(count).for_each(|attempt| timeline.reached(attempt.received));
            }
            "release" if !std::mem::replace(&mut boundary.is_released, true) => {
                boundary
                    .attempts
                    .iter()
                    .for_each(|attempt| timeline.require_order(timeline.frontier(), attempt.replied));
            }
            "release" => {}
            "receive" => self.receive(text(&step["slot"])),
            op @ ("accept" | "failOpen") => {
                // A staged reply that `expected` does not publish is one that could not be applied.
                let has_outcome = op == "failOpen" || std::mem::take(&mut boundary.is_staged);
                let is_published = list(&self.scenario["expected"]["published"]).iter().any(|each| each == id);
                if has_outcome && !boundary.is_accepted && !boundary.is_cancelled && (is_published || op == "failOpen")
                {
                    boundary.is_accepted = true;
                    self.accepted.push(id);
                    timeline.mark("accepted", id);
                }
            }
            "cancel" if !std::mem::replace(&mut boundary.is_cancelled, true) => {
                self.cancelled.push(id);
                timeline.mark("cancelled", id);
            }
            "cancel" => {}
            "observe" => {
                timeline.require(
                    boundary.is_accepted || boundary.is_cancelled,
                    "script",
                    "it observes a boundary that has not finished",
                    &[],
                );
                self.observe(step, request, id);
            }
            "upload" => {
                self.uploads.preliminary(
                    timeline,
                    step,
                    &self.scenario["expected"]["uploadStatuses"][self.uploads_done],
                );
                self.uploads_done += 1;
            }
            "emit" => {
                let id = text(&step["response"]["id"]);
                let emitted = timeline.completed("emitted", id);
                timeline.require_equal(emitted, &json!({ "kind": "emitted", "id": id }));
                timeline.mark("discarded", id);
            }
            other => timeline.fail("script", format!("`{other}` is not an operation of this suite"), &[]),
        }
    }

    fn receive(&mut self, slot: &str) {
        let Some(&(key, number)) = self.slots.get(slot) else {
            return self.timeline.fail("script", format!("nothing was sent in slot `{slot}`"), &[]);
        };
        let id = text(&self.scenario["requests"][key]["id"]);
        let response = self.scenario["responseSequences"][key].get(number).unwrap_or(&self.scenario["responses"][key]);
        let boundary = self.boundaries.entry(id).or_default();
        self.timeline.reached(boundary.attempts[number].replied);
        if response["id"] == id && !(boundary.is_staged || boundary.is_accepted || boundary.is_cancelled) {
            boundary.is_staged = true;
            self.timeline.mark("acquired", id);
        }
    }

    fn observe(&mut self, step: &Value, request: &Value, id: &'e str) {
        let mut message = request.clone();
        if let Some(event) = message.pointer_mut("/params/event").and_then(Value::as_object_mut) {
            event.extend(step.get("items").map(|items| ("items".into(), items.clone())));
        }
        if let Some(input) = message.pointer_mut("/params/event/tool/input") {
            input.clone_from(&self.scenario["expected"]["observations"][self.observations]["input"]);
        }
        self.observations += 1;
        let position = self.timeline.completed("observed", id);
        let message = self.uploads.substituted(self.timeline, &message, position);
        self.timeline.require_equal(position, &observed(&message["params"]["event"]));
    }
}
