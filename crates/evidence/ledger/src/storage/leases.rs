//! Tells a claim that is still running from one whose process has gone, across machines.
//!
//! Each process that claims holds a lease, and a thread renews it. Only the server's clock is read.

use std::{
    sync::{
        Arc, OnceLock,
        mpsc::{self, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;

use super::{
    database::{Database, params},
    journal::Journal,
    postgres::{Postgres, Server},
};
use crate::{error::Result, waiting::Waiting};

const RENEW_EVERY: Duration = Duration::from_secs(5);
const RENEW: &str = "INSERT INTO leases VALUES (?, clock_timestamp() + interval '30 seconds')
                     ON CONFLICT (owner) DO UPDATE SET expires_at = excluded.expires_at";

pub struct Lease {
    pub own_id: String,
    /// By the wall clock, which goes on while a machine sleeps.
    taken_at: Mutex<Option<SystemTime>>,
    /// Dropping it ends the thread.
    renewing: OnceLock<Sender<()>>,
}

impl Lease {
    pub fn new() -> Self {
        Self { own_id: uuid::Uuid::new_v4().to_string(), taken_at: Mutex::default(), renewing: OnceLock::new() }
    }

    pub fn is_fresh(&self) -> bool {
        self.taken_at.lock().is_some_and(|at| at.elapsed().is_ok_and(|age| age < RENEW_EVERY))
    }

    pub fn take(&self, journal: &Journal, server: &Arc<Server>) -> Result<()> {
        let asked_at = SystemTime::now();
        if self.renewing.get().is_none() {
            let sql = "DELETE FROM leases WHERE owner IN
                       (SELECT owner FROM leases WHERE expires_at < clock_timestamp() FOR UPDATE SKIP LOCKED)";
            journal.database.run(sql, params![])?;
        }
        journal.database.run(RENEW, params![self.own_id])?;
        *self.taken_at.lock() = Some(asked_at);
        self.renewing.get_or_init(|| keep_renewing(self.own_id.clone(), Arc::clone(server)));
        Ok(())
    }

    pub fn is_alive(&self, journal: &Journal, owner: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM leases WHERE owner = ? AND expires_at > clock_timestamp()";
        Ok(owner == self.own_id || journal.database.has_row(sql, params![owner])?)
    }
}

/// On a connection of its own, since the other may be waiting for a lock. A failed renewal is made up by the next.
fn keep_renewing(own_id: String, server: Arc<Server>) -> Sender<()> {
    let (stop, stopped) = mpsc::channel();
    thread::spawn(move || {
        let mut postgres = Postgres::new(server, &Waiting::briefly());
        while stopped.recv_timeout(RENEW_EVERY) == Err(RecvTimeoutError::Timeout) {
            postgres.start_call(None);
            postgres.run(RENEW, params![own_id]).ok();
        }
    });
    stop
}
