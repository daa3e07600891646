//! The receiving side: held replies, barriers and receipts.
//!
//! A call that has to wait is given a [`Ticket`]. Its answer later comes out of
//! [`Receiver::poll_wakeup`], already recorded, so that HTTP and stdio share one order.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use readyproof_protocol_schema::{PROTOCOL_VERSION, Schema};
use serde_json::{Value, json};

use crate::{
    content::body_references,
    lineage::Lineage,
    manifest::capabilities_response,
    message::{Message, Method, Refusal, RefusalKind},
    receipts::{About, Entry, Receipts},
    scenario::{Scenario, Suite},
};

/// The receipts that a client may add. The rest are the receiver's own word.
const MARK_KINDS: [&str; 5] = ["acquired", "accepted", "cancelled", "discarded", "chain-settled"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

#[derive(Debug, PartialEq, Eq)]
pub struct Wakeup {
    pub ticket: Ticket,
    /// The JSON text to answer with, if there is any.
    pub answer: Option<Arc<str>>,
}

pub struct Receiver {
    suite: Suite,
    max_upload_bytes: u64,
    max_receipt_bytes: usize,
    scripts: HashMap<String, Script>,
    counts: HashMap<Box<str>, Counts>,
    /// By the id that they wait on, oldest first.
    waiting: HashMap<String, Vec<Waiting>>,
    wakeups: VecDeque<Wakeup>,
    lineage: Lineage,
    receipts: Receipts,
    forbidden_reply: Arc<str>,
}

struct Script {
    sequence: Vec<Arc<str>>,
    otherwise: Option<Arc<str>>,
    holds_observers: bool,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    received: usize,
    observed: usize,
    is_released: bool,
}

struct Waiting {
    ticket: Ticket,
    until: Until,
}

enum Until {
    Received(usize),
    Observed(usize),
    /// A held intercept, with its reply.
    Replied(Arc<str>),
    /// A held observer.
    Released(Option<Arc<str>>),
}

impl Receiver {
    pub fn new(suite: Suite, max_upload_bytes: u64, max_receipt_bytes: usize) -> Self {
        let deny = json!({ "type": "deny", "reason": "observer must not decide" });
        let forbidden = json!({ "jsonrpc": "2.0", "id": "unsolicited-observer", "result": { "protocolVersion": PROTOCOL_VERSION, "effects": [deny] } });
        Self {
            suite,
            max_upload_bytes,
            max_receipt_bytes,
            scripts: HashMap::new(),
            counts: HashMap::new(),
            waiting: HashMap::new(),
            wakeups: VecDeque::new(),
            lineage: Lineage::default(),
            receipts: Receipts::default(),
            forbidden_reply: forbidden.to_string().into(),
        }
    }

    /// Takes a scenario's replies. Where two scenarios share an id, the first stands.
    pub fn learn(&mut self, scenario: &Scenario) -> Result<(), String> {
        for key in scenario.requests.keys() {
            let (_, id) = scenario.request(key).map_err(|problem| format!("scenario `{}`: {problem}", scenario.id))?;
            // Sent as written, even with another id or an effect that was not advertised.
            let text = |response: &Value| Arc::from(response.to_string());
            let script = Script {
                sequence: scenario.response_sequences.get(key).into_iter().flatten().map(text).collect(),
                otherwise: scenario.responses.get(key).map(text),
                holds_observers: scenario.chain.as_ref().is_some_and(|chain| chain.hold_observers),
            };
            self.scripts.entry(id.into()).or_insert(script);
        }
        Ok(())
    }

    /// `is_stored` says whether a body reference is known in the sender's scope.
    pub fn handle_message(
        &mut self,
        message: Message,
        ticket: Ticket,
        is_stored: impl Fn(&str) -> bool,
    ) -> Result<(), Refusal> {
        self.require_room()?;
        let reply = match self.admit(&message, is_stored) {
            Ok(reply) => reply,
            Err(refusal) => return Err(self.record_rejection(&message, refusal)),
        };
        let id = message.event_id().to_owned();
        match (message.method, reply) {
            (Method::Intercept, Some(reply)) => {
                // Recorded before the wait, so that a client can see that its request is held.
                self.receipts.add_with_message(&About { kind: "received", id: &id }, &message.text);
                self.counts_of(&id).received += 1;
                self.wait(&id, ticket, Until::Replied(reply));
            }
            (Method::Observe, _) => self.observe(&id, message, ticket),
            _ => {
                let response = capabilities_response(&message.value["id"], self.max_upload_bytes);
                self.receipts.add(&json!({ "kind": "discovery", "request": message.value, "response": response }));
                self.wakeups.push_back(Wakeup { ticket, answer: Some(response.to_string().into()) });
            }
        }
        Ok(())
    }

    pub fn handle_wait(&mut self, id: &str, count: usize, ticket: Ticket) {
        self.wait(id, ticket, Until::Received(count));
    }

    pub fn handle_wait_observed(&mut self, event_id: &str, count: usize, ticket: Ticket) {
        self.wait(event_id, ticket, Until::Observed(count));
    }

    /// It stays released, so a retry is answered at once.
    pub fn handle_release(&mut self, id: &str) {
        self.counts_of(id).is_released = true;
        self.wake(id);
    }

    pub fn handle_mark(&mut self, scenario: &str, kind: &str, id: &str) -> Result<(), Refusal> {
        if !MARK_KINDS.contains(&kind) {
            return Err(RefusalKind::Schema.because(format!("a mark's kind is one of {}", MARK_KINDS.join(", "))));
        }
        self.require_room()?;
        self.receipts.add(&json!({ "kind": kind, "id": id, "scenario": scenario }));
        Ok(())
    }

    /// Gives the frame to write.
    pub fn handle_emit(&mut self, response: &Value) -> Result<String, Refusal> {
        Schema::InterceptResponse.check(response).map_err(|fault| RefusalKind::Schema.because(fault))?;
        self.require_room()?;
        self.receipts.add(&json!({ "kind": "emitted", "id": response["id"] }));
        Ok(response.to_string())
    }

    /// `size` and `sha256` are as declared.
    pub fn handle_upload(&mut self, status: u16, size: Option<u64>, sha256: Option<&str>, reference: Option<&str>) {
        let mut receipt = json!({ "kind": "upload", "status": status, "size": size, "sha256": sha256 });
        if let Some(reference) = reference {
            receipt["ref"] = reference.into();
        }
        self.receipts.add(&receipt);
    }

    /// For a caller that has gone or given up. A held intercept then has no `replied` receipt.
    pub fn withdraw(&mut self, id: &str, ticket: Ticket) {
        for id in [id, &observers_barrier(id)] {
            if let Some(waiting) = self.waiting.get_mut(id) {
                waiting.retain(|each| each.ticket != ticket);
                if waiting.is_empty() {
                    self.waiting.remove(id);
                }
            }
        }
    }

    pub fn poll_wakeup(&mut self) -> Option<Wakeup> {
        self.wakeups.pop_front()
    }

    pub fn export_receipts(&self) -> String {
        self.receipts.export()
    }

    pub fn require_room(&self) -> Result<(), Refusal> {
        match self.receipts.bytes < self.max_receipt_bytes {
            true => Ok(()),
            false => Err(RefusalKind::Full
                .because(format!("the receipts have reached their limit of {} bytes", self.max_receipt_bytes))),
        }
    }

    /// Gives an intercept's reply. Lineage comes last, since admitting an event changes it.
    fn admit(&mut self, message: &Message, is_stored: impl Fn(&str) -> bool) -> Result<Option<Arc<str>>, Refusal> {
        if let Some(fault) = &message.fault {
            return Err(RefusalKind::Schema.because(fault));
        }
        let id = message.event_id();
        let reply = match message.method {
            Method::Capabilities => return Ok(None),
            Method::Observe => None,
            Method::Intercept => {
                let attempt = self.counts.get(id).map_or(0, |counts| counts.received);
                let reply =
                    self.scripts.get(id).and_then(|script| script.sequence.get(attempt).or(script.otherwise.as_ref()));
                Some(
                    reply.cloned().ok_or_else(|| {
                        RefusalKind::Unknown.because("no scenario has a response for this request's id")
                    })?,
                )
            }
        };
        if !body_references(message.event()).iter().all(|reference| is_stored(reference)) {
            return Err(RefusalKind::Unknown.because("a body's `ref` was not uploaded in this credential's scope"));
        }
        self.lineage.admit(message.event()).map_err(|problem| RefusalKind::Lineage.because(problem))?;
        Ok(reply)
    }

    fn record_rejection(&mut self, message: &Message, refusal: Refusal) -> Refusal {
        if self.suite == Suite::Catalogue && message.method == Method::Observe {
            let error_kind = if refusal.kind == RefusalKind::Schema { "schema" } else { "lineage" };
            let fields = json!({ "kind": "rejected", "eventId": message.event()["id"], "errorKind": error_kind });
            self.receipts.add_with_message(&fields, &message.text);
            self.count_observation(message.event_id());
        }
        refusal
    }

    fn observe(&mut self, id: &str, message: Message, ticket: Ticket) {
        let script = self.scripts.get(id);
        // A hostile observer: it tries to decide every boundary that a scenario knows.
        let (answer, is_held) =
            (script.map(|_| Arc::clone(&self.forbidden_reply)), script.is_some_and(|script| script.holds_observers));
        if is_held {
            self.receipts.add(&About { kind: "observer-blocked", id });
        }
        self.receipts.push(Entry::Observed(message.text));
        match is_held {
            true => self.wait(&observers_barrier(id), ticket, Until::Released(answer)),
            false => self.wakeups.push_back(Wakeup { ticket, answer }),
        }
        self.count_observation(id);
    }

    fn count_observation(&mut self, id: &str) {
        self.counts_of(id).observed += 1;
        self.wake(id);
    }

    fn counts_of(&mut self, id: &str) -> &mut Counts {
        self.counts.entry(id.into()).or_default()
    }

    fn wait(&mut self, id: &str, ticket: Ticket, until: Until) {
        self.waiting.entry(id.into()).or_default().push(Waiting { ticket, until });
        self.wake(id);
    }

    fn wake(&mut self, id: &str) {
        let Some(waiting) = self.waiting.get_mut(id) else { return };
        let counts = self.counts.get(id).copied().unwrap_or_default();
        let is_due = |waiting: &mut Waiting| match waiting.until {
            Until::Received(count) => counts.received >= count,
            Until::Observed(count) => counts.observed >= count,
            Until::Replied(_) | Until::Released(_) => counts.is_released,
        };
        for Waiting { ticket, until } in waiting.extract_if(.., is_due) {
            let answer = match until {
                Until::Replied(reply) => {
                    self.receipts.add(&About { kind: "replied", id });
                    Some(reply)
                }
                Until::Released(answer) => answer,
                Until::Received(_) | Until::Observed(_) => None,
            };
            self.wakeups.push_back(Wakeup { ticket, answer });
        }
        if waiting.is_empty() {
            self.waiting.remove(id);
        }
    }
}

fn observers_barrier(id: &str) -> String {
    format!("{id}:observers")
}
