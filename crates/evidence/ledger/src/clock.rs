//! The gate's time. It does not run backwards, so turning the clock back revives no decision.

use jiff::{SignedDuration, Timestamp};

use crate::{
    error::{Error, Result},
    ledger::Ledger,
    storage::{Fact, Journal, NewEvent},
};

/// A clock that is turned back by more than this is taken to have been wrong before.
const CORRECTION: SignedDuration = SignedDuration::from_hours(1);

impl Ledger {
    pub fn now(&self) -> Result<Timestamp> {
        self.storage.read(|journal| self.gate_time(journal))
    }

    /// Never earlier than the last claim or denial.
    pub(crate) fn gate_time(&self, journal: &Journal) -> Result<Timestamp> {
        let remembered = journal.fact(Fact::Clock)?.and_then(|time| time.parse().ok()).unwrap_or(Timestamp::MIN);
        Ok(remembered.max(self.clock_time(journal)?))
    }

    /// A shared ledger reads only its server's clock, so that all checkouts agree.
    pub(crate) fn clock_time(&self, journal: &Journal) -> Result<Timestamp> {
        match self.storage.shared() {
            Some(_) => journal.server_time()?.ok_or_else(|| Error::unavailable("the database gave no time")),
            None => Ok((self.clock)()),
        }
    }

    /// A clock that once ran far ahead would otherwise expire every decision until that day. If this
    /// gives true, the gate's time has gone back, and the caller must end every earlier decision.
    pub(crate) fn accept_clock_correction(&self, journal: &Journal) -> Result<bool> {
        let remembered = self.gate_time(journal)?;
        let now = self.clock_time(journal)?;
        if now.duration_until(remembered) <= CORRECTION {
            return Ok(false);
        }
        remember_time(journal, now)?;
        journal.add_event(now, NewEvent::ClockTurnedBack { from: remembered })?;
        Ok(true)
    }
}

pub fn remember_time(journal: &Journal, now: Timestamp) -> Result<()> {
    journal.set_fact(Fact::Clock, &now.to_string())
}
