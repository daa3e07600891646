//! The storage interface on PostgreSQL.
//!
//! Statements wait until an answer is needed, and then go to the server together. A transaction therefore
//! takes two round trips: one for what it reads, and one for what it writes.

mod examination;
mod link;
mod schema;
mod server;

use std::{cell::RefCell, mem, sync::Arc};

pub use examination::{examine_server, reach_server};
pub use server::{Server, is_url, without_password};

use self::link::{Link, Request};
use super::database::{Database, Row, Value};
use crate::{error::Result, waiting::Waiting};

/// Bounds the memory of a long transaction.
const MAX_QUEUED: usize = 24;
const ANOTHER_LEDGER: &str = "it does not hold the ledger that this project has used; \
    bring that one back, or move a local one there with `readyproof evidence move`";

pub struct Postgres {
    server: Arc<Server>,
    waiting: Waiting,
    /// The id that the store must have, if one is known.
    store_id: Option<String>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    link: Option<Link>,
    queued: Vec<Request>,
    /// Queries that are about to be made, and go with the next round trip.
    expected: Vec<Request>,
    expected_empty: Vec<Request>,
    /// The answers to expected queries, until something is written.
    answers: Vec<(Request, Vec<Row>)>,
    is_in_transaction: bool,
    /// Whether this call has been to the server. Until then, a dead connection can be replaced unnoticed.
    has_sent: bool,
}

impl State {
    fn forget_reads(&mut self) {
        self.expected.clear();
        self.expected_empty.clear();
        self.answers.clear();
    }
}

/// One row, with a 1 or a 0 for each query.
fn which_have_rows(queries: &[Request]) -> Request {
    let columns: Vec<_> = queries.iter().map(|query| format!("EXISTS ({})::int", query.sql)).collect();
    let params = queries.iter().flat_map(|query| query.params.clone()).collect();
    Request { sql: format!("SELECT {}", columns.join(", ")), params }
}

impl Postgres {
    /// It connects on first use. No call may be made on a thread that drives async tasks.
    pub fn new(server: Arc<Server>, waiting: &Waiting) -> Self {
        Self { server, waiting: waiting.clone(), store_id: None, state: RefCell::default() }
    }

    pub fn start_call(&mut self, store_id: Option<String>) {
        self.store_id = store_id;
        let state = self.state.get_mut();
        *state = State { link: state.link.take(), ..State::default() };
    }

    /// Gives the rows of the last queued statement. Any failure ends the connection, and so the transaction.
    fn send(&self, state: &mut State) -> Result<Vec<Row>> {
        let (expected, expected_empty) = (mem::take(&mut state.expected), mem::take(&mut state.expected_empty));
        let mut requests = mem::take(&mut state.queued);
        let queued = requests.len();
        requests.extend(expected.iter().cloned());
        if !expected_empty.is_empty() {
            requests.push(which_have_rows(&expected_empty));
        }
        let is_first = !mem::replace(&mut state.has_sent, true);
        let mut link = match state.link.take() {
            Some(link) => link,
            None if is_first => self.connect()?,
            None => return Err(self.server.unusable("the connection was lost")),
        };
        let was_idle = is_first && link.is_used();
        let mut results = match link.send(&requests) {
            // The server may have been restarted since the last call.
            Err(_) if was_idle && link.is_lost() => {
                link = self.connect()?;
                link.send(&requests)?
            }
            results => results?,
        };
        state.link = Some(link);
        let mut later = results.split_off(queued).into_iter();
        state.answers.extend(expected.into_iter().zip(&mut later));
        let have_rows = later.flatten().flat_map(Row::into_values);
        for (request, has_rows) in expected_empty.into_iter().zip(have_rows) {
            if has_rows == Value::Integer(0) {
                state.answers.push((request, Vec::new()));
            }
        }
        Ok(results.pop().unwrap_or_default())
    }

    fn connect(&self) -> Result<Link> {
        let mut link = Link::connect(&self.server, &self.waiting)?;
        let found = schema::prepare(&mut link, &self.server)?;
        if self.store_id.as_ref().is_some_and(|known| *known != found) {
            return Err(self.server.unusable(ANOTHER_LEDGER));
        }
        Ok(link)
    }
}

impl Database for Postgres {
    fn begin(&self) -> Result<()> {
        let state = &mut *self.state.borrow_mut();
        state.is_in_transaction = true;
        state.forget_reads();
        // Each later statement then sees all that was committed before the lock was ours. Readers do not wait.
        state.queued.push(Request::new("BEGIN ISOLATION LEVEL READ COMMITTED", Vec::new()));
        state.queued.push(Request::new("LOCK TABLE store IN EXCLUSIVE MODE", Vec::new()));
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        let state = &mut *self.state.borrow_mut();
        // The first round trip may be made twice, and a commit must not be.
        if !state.has_sent {
            self.send(state)?;
        }
        state.queued.push(Request::new("COMMIT", Vec::new()));
        state.is_in_transaction = false;
        self.send(state).map(drop)
    }

    fn rollback(&self) {
        let state = &mut *self.state.borrow_mut();
        state.is_in_transaction = false;
        state.queued.clear();
        state.forget_reads();
        if state.has_sent && state.link.is_some() {
            state.queued.push(Request::new("ROLLBACK", Vec::new()));
            self.send(state).ok();
        }
    }

    /// Outside a transaction it may be sent twice, so it must be safe to repeat.
    fn run(&self, sql: &str, params: Vec<Value>) -> Result<()> {
        let state = &mut *self.state.borrow_mut();
        state.forget_reads();
        state.queued.push(Request::new(sql, params));
        if !state.is_in_transaction || state.queued.len() >= MAX_QUEUED {
            self.send(state)?;
        }
        Ok(())
    }

    fn query(&self, sql: &str, params: Vec<Value>) -> Result<Vec<Row>> {
        let state = &mut *self.state.borrow_mut();
        let request = Request::new(sql, params);
        if state.expected.contains(&request) || state.expected_empty.contains(&request) {
            self.send(state)?;
        }
        if let Some((_, rows)) = state.answers.iter().find(|(answered, _)| *answered == request) {
            return Ok(rows.clone());
        }
        state.queued.push(request);
        self.send(state)
    }

    fn expect(&self, sql: &str, params: Vec<Value>) {
        self.state.borrow_mut().expected.push(Request::new(sql, params));
    }

    fn expect_no_rows(&self, sql: &str, params: Vec<Value>) {
        self.state.borrow_mut().expected_empty.push(Request::new(sql, params));
    }

    fn facts_query(&self) -> &'static str {
        "SELECT name, value FROM facts WHERE name <> 'now'
         UNION ALL SELECT 'now', (extract(epoch FROM clock_timestamp()) * 1000000)::bigint::text"
    }
}
