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
    receipts::{ErrorKind, JsonText, MarkKind, OVERHEAD_BYTES, Receipt, Receipts, UploadReceipt},
    scenario::{Scenario, Suite},
};

/// Names a call, so that its answer can be handed to whoever made it.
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
    /// By request id.
    scripts: HashMap<String, Script>,
    /// By event id, or by the name of an observers' barrier.
    counts: HashMap<Box<str>, Counts>,
    /// By the id that they wait on, oldest first.
    waiting: HashMap<String, Vec<Waiting>>,
    wakeups: VecDeque<Wakeup>,
    lineage: Lineage,
    receipts: Receipts,
    /// Taken by ids that were released before any receipt had them. They count towards the receipts' limit.
    early_release_bytes: usize,
    observer_denial: Arc<str>,
}

/// How a scenario has one request answered.
struct Script {
    /// The replies to the first attempts.
    sequence: Vec<Arc<str>>,
    /// The reply to every later attempt.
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
    /// This many intercepts have arrived.
    Received(usize),
    /// This many observations have been recorded or rejected.
    Observed(usize),
    /// A held intercept is released. It then gets this reply.
    InterceptReleased(Arc<str>),
    /// A held observation is released. It then gets this answer.
    ObserverReleased(Arc<str>),
}

impl Until {
    fn is_met(&self, counts: Counts) -> bool {
        match *self {
            Self::Received(count) => counts.received >= count,
            Self::Observed(count) => counts.observed >= count,
            Self::InterceptReleased(_) | Self::ObserverReleased(_) => counts.is_released,
        }
    }
}

impl Receiver {
    pub fn new(suite: Suite, max_upload_bytes: u64, max_receipt_bytes: usize) -> Self {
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
            early_release_bytes: 0,
            observer_denial: text_of(&observer_denial()),
        }
    }

    /// Takes a scenario's replies, which are sent as written, even with another id or an effect that
    /// was not advertised. Where two scenarios share an id, the first one's are used.
    pub fn add_scenario(&mut self, scenario: &Scenario) -> Result<(), String> {
        for key in scenario.requests.keys() {
            let id = scenario.request_id(key).map_err(|problem| format!("scenario `{}`: {problem}", scenario.id))?;
            let script = Script {
                sequence: scenario.response_sequences.get(key).into_iter().flatten().map(text_of).collect(),
                otherwise: scenario.responses.get(key).map(text_of),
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
        let handled = match (&message.fault, message.method) {
            (Some(fault), _) => Err(RefusalKind::Schema.because(fault)),
            (None, Method::Intercept) => self.intercept(&message, ticket, is_stored),
            (None, Method::Observe) => self.observe(&message, ticket, is_stored),
            (None, Method::Capabilities) => {
                self.discover(&message, ticket);
                Ok(())
            }
        };
        if let Err(refusal) = &handled
            && self.records_refusal(message.method, refusal)
        {
            self.record_rejection(&message, refusal);
        }
        handled
    }

    /// Whether this refusal leaves a `rejected` receipt. The catalogue suite sends bad observations on purpose.
    pub fn records_refusal(&self, method: Method, refusal: &Refusal) -> bool {
        self.suite == Suite::Catalogue && method == Method::Observe && refusal.kind != RefusalKind::Full
    }

    pub fn handle_wait(&mut self, id: &str, count: usize, ticket: Ticket) {
        self.wait(id, ticket, Until::Received(count));
    }

    pub fn handle_wait_observed(&mut self, event_id: &str, count: usize, ticket: Ticket) {
        self.wait(event_id, ticket, Until::Observed(count));
    }

    /// The id stays released, so a retry is answered at once.
    pub fn handle_release(&mut self, id: &str) -> Result<(), Refusal> {
        self.require_room()?;
        if !self.counts.contains_key(id) {
            self.early_release_bytes += id.len() + OVERHEAD_BYTES;
        }
        self.counts_of(id).is_released = true;
        self.wake(id);
        Ok(())
    }

    pub fn handle_mark(&mut self, scenario: &str, kind: MarkKind, id: &str) -> Result<(), Refusal> {
        self.require_room()?;
        self.receipts.add(Receipt::Mark { kind, id: id.into(), scenario: scenario.into() });
        Ok(())
    }

    /// Sends a response that nobody asked for, as the answer to `ticket`.
    pub fn handle_emit(&mut self, response: &Value, ticket: Ticket) -> Result<(), Refusal> {
        Schema::InterceptResponse.check(response).map_err(|fault| RefusalKind::Schema.because(fault))?;
        self.require_room()?;
        self.receipts.add(Receipt::Emitted { id: JsonText::of(&response["id"]) });
        self.answer(ticket, Some(text_of(response)));
        Ok(())
    }

    pub fn handle_upload(&mut self, receipt: UploadReceipt) {
        self.receipts.add(Receipt::Upload(Box::new(receipt)));
    }

    /// Forgets a call whose caller has gone or given up. A held intercept then has no `replied` receipt.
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

    pub fn receipts(&self) -> &Receipts {
        &self.receipts
    }

    pub fn require_room(&self) -> Result<(), Refusal> {
        let limit = self.max_receipt_bytes;
        if self.receipts.bytes() + self.early_release_bytes >= limit {
            return Err(RefusalKind::Full.because(format!("the receipts have reached their limit of {limit} bytes")));
        }
        Ok(())
    }

    fn intercept(
        &mut self,
        message: &Message,
        ticket: Ticket,
        is_stored: impl Fn(&str) -> bool,
    ) -> Result<(), Refusal> {
        let id = message.event_id();
        let Some(reply) = self.next_reply(id) else {
            return Err(RefusalKind::Unknown.because("no scenario has a response for this request's id"));
        };
        self.admit(message.event(), is_stored)?;
        // Recorded before the wait, so that a client can see that its request is held.
        self.receipts.add(Receipt::Received { id: id.into(), message: message.text.clone() });
        self.counts_of(id).received += 1;
        self.wait(id, ticket, Until::InterceptReleased(reply));
        Ok(())
    }

    fn next_reply(&self, id: &str) -> Option<Arc<str>> {
        let script = self.scripts.get(id)?;
        let attempt = self.counts.get(id).map_or(0, |counts| counts.received);
        script.sequence.get(attempt).or(script.otherwise.as_ref()).cloned()
    }

    /// An event that a scenario knows is answered with a denial, which a client must ignore.
    fn observe(&mut self, message: &Message, ticket: Ticket, is_stored: impl Fn(&str) -> bool) -> Result<(), Refusal> {
        self.admit(message.event(), is_stored)?;
        let id = message.event_id();
        match self.scripts.get(id) {
            None => self.answer(ticket, None),
            Some(script) if script.holds_observers => {
                self.receipts.add(Receipt::ObserverBlocked { id: id.into() });
                self.wait(&observers_barrier(id), ticket, Until::ObserverReleased(Arc::clone(&self.observer_denial)));
            }
            Some(_) => self.answer(ticket, Some(Arc::clone(&self.observer_denial))),
        }
        self.receipts.add(Receipt::Observed(message.text.clone()));
        self.count_observation(id);
        Ok(())
    }

    fn discover(&mut self, message: &Message, ticket: Ticket) {
        let response = text_of(&capabilities_response(&message.value["id"], self.max_upload_bytes));
        self.answer(ticket, Some(Arc::clone(&response)));
        self.receipts.add(Receipt::Discovery { request: message.text.clone(), response: JsonText(response) });
    }

    /// This must be the last check of a message, since an event that passes it enters the lineage.
    fn admit(&mut self, event: &Value, is_stored: impl Fn(&str) -> bool) -> Result<(), Refusal> {
        if !body_references(event).into_iter().all(is_stored) {
            return Err(RefusalKind::Unknown.because("a body's `ref` was not uploaded in this credential's scope"));
        }
        self.lineage.admit(event).map_err(|fault| RefusalKind::Lineage.because(fault.to_string()))
    }

    fn record_rejection(&mut self, message: &Message, refusal: &Refusal) {
        self.receipts.add(Receipt::Rejected {
            event_id: JsonText::of(&message.event()["id"]),
            error_kind: if refusal.kind == RefusalKind::Schema { ErrorKind::Schema } else { ErrorKind::Lineage },
            message: message.text.clone(),
        });
        self.count_observation(message.event_id());
    }

    fn count_observation(&mut self, id: &str) {
        self.counts_of(id).observed += 1;
        self.wake(id);
    }

    fn counts_of(&mut self, id: &str) -> &mut Counts {
        self.counts.entry(id.into()).or_default()
    }

    fn answer(&mut self, ticket: Ticket, answer: Option<Arc<str>>) {
        self.wakeups.push_back(Wakeup { ticket, answer });
    }

    fn wait(&mut self, id: &str, ticket: Ticket, until: Until) {
        self.waiting.entry(id.into()).or_default().push(Waiting { ticket, until });
        self.wake(id);
    }

    /// Answers every call that waits on `id` and need wait no longer.
    fn wake(&mut self, id: &str) {
        let Some(waiting) = self.waiting.get_mut(id) else { return };
        let counts = self.counts.get(id).copied().unwrap_or_default();
        for Waiting { ticket, until } in waiting.extract_if(.., |each| each.until.is_met(counts)) {
            let answer = match until {
                Until::InterceptReleased(reply) => {
                    self.receipts.add(Receipt::Replied { id: id.into() });
                    Some(reply)
                }
                Until::ObserverReleased(answer) => Some(answer),
                Until::Received(_) | Until::Observed(_) => None,
            };
            self.wakeups.push_back(Wakeup { ticket, answer });
        }
        if waiting.is_empty() {
            self.waiting.remove(id);
        }
    }
}

/// The id whose release lets go the held observers of an event.
pub fn observers_barrier(event_id: &str) -> String {
    format!("{event_id}:observers")
}

/// What a hostile observer would answer, to decide a boundary that is not its to decide.
fn observer_denial() -> Value {
    let deny = json!({ "type": "deny", "reason": "observer must not decide" });
    let result = json!({ "protocolVersion": PROTOCOL_VERSION, "effects": [deny] });
    json!({ "jsonrpc": "2.0", "id": "unsolicited-observer", "result": result })
}

fn text_of(response: &Value) -> Arc<str> {
    response.to_string().into()
}
