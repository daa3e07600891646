//! The receiver behind its lock, and the requests that are waiting on it. A wait is an entry in a
//! map, so it costs no thread.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use readyproof_http::Rejection;
use readyproof_protocol_core::{Receipts, Receiver, Refusal, Ticket, Wakeup};
use tokio::{sync::oneshot, time};
use tokio_util::sync::CancellationToken;

use super::outbox::Outbox;

/// The ticket of every call whose answer is written to standard output.
pub const STDOUT: Ticket = Ticket(0);

/// JSON text, if there is any.
type Answer = Option<Arc<str>>;

pub struct SharedReceiver {
    inner: Mutex<Inner>,
    stdout: Arc<Outbox>,
}

struct Inner {
    receiver: Receiver,
    waiters: HashMap<Ticket, oneshot::Sender<Answer>>,
    last_ticket: Ticket,
}

impl SharedReceiver {
    pub fn new(receiver: Receiver, stdout: Arc<Outbox>) -> Self {
        Self { inner: Mutex::new(Inner { receiver, waiters: HashMap::new(), last_ticket: STDOUT }), stdout }
    }

    /// Makes a call that does not wait.
    pub fn call<T>(&self, call: impl FnOnce(&mut Receiver) -> T) -> T {
        let mut inner = self.inner.lock();
        let result = call(&mut inner.receiver);
        self.deliver_answers(&mut inner);
        result
    }

    /// Makes a call that may have to wait on `id`, and gives its answer.
    pub async fn call_and_wait(
        &self,
        id: &str,
        timeout: Duration,
        stop: &CancellationToken,
        call: impl FnOnce(&mut Receiver, Ticket) -> Result<(), Refusal>,
    ) -> Result<Answer, Rejection> {
        let (sender, mut answer) = oneshot::channel();
        let ticket = self.call_with_ticket(sender, call).map_err(rejection)?;
        // Most calls are answered at once, and need no timer.
        if let Ok(answer) = answer.try_recv() {
            return Ok(answer);
        }
        let _withdraw = WithdrawOnDrop { shared: self, id, ticket };
        match stop.run_until_cancelled(time::timeout(timeout, answer)).await {
            Some(Ok(Ok(answer))) => Ok(answer),
            Some(Err(_elapsed)) => {
                let message = format!("what this waits for did not happen within {} ms", timeout.as_millis());
                Err(Rejection::new(504, message))
            }
            _ => Err(Rejection::new(503, "the server is shutting down")),
        }
    }

    pub fn receipts(&self) -> Receipts {
        self.call(|receiver| receiver.receipts().clone())
    }

    pub fn receipt_count(&self) -> usize {
        self.call(|receiver| receiver.receipts().count())
    }

    fn call_with_ticket(
        &self,
        waiter: oneshot::Sender<Answer>,
        call: impl FnOnce(&mut Receiver, Ticket) -> Result<(), Refusal>,
    ) -> Result<Ticket, Refusal> {
        let mut inner = self.inner.lock();
        inner.last_ticket.0 += 1;
        let ticket = inner.last_ticket;
        let result = call(&mut inner.receiver, ticket);
        if result.is_ok() {
            inner.waiters.insert(ticket, waiter);
        }
        // Even a refused call can end the waits of others, since a rejection counts as an observation.
        self.deliver_answers(&mut inner);
        result.map(|()| ticket)
    }

    /// This runs under the lock, so that answers go out in the order of their receipts.
    fn deliver_answers(&self, inner: &mut Inner) {
        while let Some(Wakeup { ticket, answer }) = inner.receiver.poll_wakeup() {
            if let Some(waiter) = inner.waiters.remove(&ticket) {
                waiter.send(answer).ok();
            } else if ticket == STDOUT
                && let Some(frame) = answer
            {
                self.stdout.add(frame);
            }
        }
    }
}

pub fn rejection(refusal: Refusal) -> Rejection {
    Rejection::new(refusal.kind.http_status(), refusal.message)
}

/// Withdraws a wait that has had no answer. A request's future is dropped when its peer goes.
struct WithdrawOnDrop<'a> {
    shared: &'a SharedReceiver,
    id: &'a str,
    ticket: Ticket,
}

impl Drop for WithdrawOnDrop<'_> {
    fn drop(&mut self) {
        let mut inner = self.shared.inner.lock();
        if inner.waiters.remove(&self.ticket).is_some() {
            inner.receiver.withdraw(self.id, self.ticket);
        }
    }
}
