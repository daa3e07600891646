//! The receiver behind its lock, and whoever is waiting on it. A wait is an entry in a map: it
//! costs no thread.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use readyproof_http::Rejection;
use readyproof_protocol_core::{Receiver, Refusal, Ticket, Wakeup};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

/// Every answer on stdio goes to the same place.
pub const STDOUT: Ticket = Ticket(0);

pub struct Desk {
    state: Mutex<State>,
    pub stdout: Option<mpsc::UnboundedSender<Arc<str>>>,
}

struct State {
    receiver: Receiver,
    waiters: HashMap<Ticket, oneshot::Sender<Option<Arc<str>>>>,
    last_ticket: u64,
}

/// Withdraws the wait when its request is dropped, as it is when the peer goes.
struct Waiter<'d> {
    desk: &'d Desk,
    id: &'d str,
    ticket: Ticket,
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let mut state = self.desk.state.lock();
        if state.waiters.remove(&self.ticket).is_some() {
            state.receiver.withdraw(self.id, self.ticket);
        }
    }
}

pub fn rejection(refusal: Refusal) -> Rejection {
    Rejection::new(refusal.kind.http_status(), refusal.message)
}

impl Desk {
    pub fn new(receiver: Receiver, stdout: Option<mpsc::UnboundedSender<Arc<str>>>) -> Self {
        Self { state: Mutex::new(State { receiver, waiters: HashMap::new(), last_ticket: STDOUT.0 }), stdout }
    }

    pub fn with<T>(&self, act: impl FnOnce(&mut Receiver) -> T) -> T {
        self.locked(|state| act(&mut state.receiver))
    }

    /// Makes a call that may have to wait on `id`, and gives its answer.
    pub async fn ask(
        &self,
        id: &str,
        timeout: Duration,
        stop: &CancellationToken,
        call: impl FnOnce(&mut Receiver, Ticket) -> Result<(), Refusal>,
    ) -> Result<Option<Arc<str>>, Rejection> {
        let (sender, mut answer) = oneshot::channel();
        let ticket = self.locked(|state| {
            state.last_ticket += 1;
            let ticket = Ticket(state.last_ticket);
            call(&mut state.receiver, ticket).map(|()| state.waiters.insert(ticket, sender)).map(|_| ticket)
        });
        let ticket = ticket.map_err(rejection)?;
        if let Ok(answer) = answer.try_recv() {
            return Ok(answer);
        }
        let _waiter = Waiter { desk: self, id, ticket };
        match stop.run_until_cancelled(tokio::time::timeout(timeout, answer)).await {
            Some(Ok(Ok(answer))) => Ok(answer),
            Some(Err(_)) => Err(Rejection::new(
                504,
                format!("what this waits for did not happen within {} ms", timeout.as_millis()),
            )),
            _ => Err(Rejection::new(503, "the server is shutting down")),
        }
    }

    /// Answers are handed on under the lock, so they go out in the order of their receipts.
    fn locked<T>(&self, act: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = act(&mut state);
        while let Some(Wakeup { ticket, answer }) = state.receiver.poll_wakeup() {
            match (state.waiters.remove(&ticket), &self.stdout, answer) {
                (Some(waiter), _, answer) => _ = waiter.send(answer),
                (None, Some(stdout), Some(frame)) if ticket == STDOUT => _ = stdout.send(frame),
                _ => {}
            }
        }
        result
    }
}
