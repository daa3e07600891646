//! Tells the ledger how claims ended. What a shared ledger cannot take is kept in the checkout, and is
//! delivered before that checkout starts anything else.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::{
    error::{Error, ErrorCode, Result},
    ledger::Ledger,
    storage::{
        Claim, EntryKind, Fact, Journal, NewEvent, NoRecord, Pending, RecordOfClaim, SharedStorage, SignedRecord,
        State, Store,
    },
};

pub const KEY_WITHDRAWN: &str = "the actor's key has been withdrawn";
const RESTART_WAIT: Duration = Duration::from_secs(5);
const RESTART_PAUSE: Duration = Duration::from_millis(100);

/// What became of a change.
pub enum Delivery {
    Done,
    Stored {
        receipt: String,
    },
    /// A record could not take its place, for this reason.
    SetAside(&'static str),
    /// It waits in the checkout.
    Kept,
}

impl Ledger {
    pub(crate) fn deliver(&self, shared: &SharedStorage, change: &Pending) -> Result<Delivery> {
        let delivered =
            self.deliver_kept(shared).and_then(|_| shared.write(|journal, store| self.apply(journal, store, change)));
        delivered.or_else(|error| {
            shared.write_locally(|local| {
                local.add_pending(change)?;
                local.add_event(Timestamp::now(), NewEvent::LedgerUnavailable { reason: &error.message })
            })?;
            Ok(Delivery::Kept)
        })
    }

    /// Gives the ids of the records that it stored.
    pub(crate) fn deliver_kept(&self, shared: &SharedStorage) -> Result<Vec<String>> {
        let mut stored = Vec::new();
        while shared.read_locally(|local| local.has_pending())? {
            // The checkout stays locked meanwhile, so its processes deliver in order.
            shared.write_locally(|local| {
                let Some(change) = local.take_oldest_pending()? else { return Ok(()) };
                let delivery = shared.write(|journal, store| self.apply(journal, store, &change))?;
                if let (Pending::Filing { record, .. }, Delivery::Stored { .. }) = (change, delivery) {
                    stored.push(record.record_id);
                }
                Ok(())
            })?;
        }
        Ok(stored)
    }

    /// Tries again for a while if a shared ledger is down. It is for work that has begun, and would be lost.
    pub(crate) fn outlasting_a_restart<T>(&self, call: impl Fn() -> Result<T>) -> Result<T> {
        let began = Instant::now();
        loop {
            let result = call();
            let is_unavailable = result.as_ref().is_err_and(|error| error.code == ErrorCode::LedgerUnavailable);
            let is_worth_waiting = is_unavailable && self.storage.shared().is_some() && began.elapsed() < RESTART_WAIT;
            if !is_worth_waiting || !self.waiting.pause(RESTART_PAUSE) {
                return result;
            }
        }
    }

    /// Leaves an event in the checkout if `error` is a shared ledger being down, and says whether it is.
    pub(crate) fn note_if_down(&self, error: &Error) -> bool {
        let Some(shared) = self.storage.shared() else { return false };
        let is_down = error.code == ErrorCode::LedgerUnavailable;
        if is_down {
            let event = NewEvent::LedgerUnavailable { reason: &error.message };
            // Nothing starts, whether or not this can be written.
            shared.write_locally(|local| local.add_event(Timestamp::now(), event)).ok();
        }
        is_down
    }

    fn apply(&self, journal: &Journal, store: &Store, change: &Pending) -> Result<Delivery> {
        match change {
            Pending::Filing { owner, record, keys, result } => {
                return self.apply_filing(journal, store, owner, record, keys, result);
            }
            Pending::End { owner, key, state, no_record } => {
                self.end_claim(journal, owner, key, *state, no_record.as_ref())?
            }
            Pending::Unused { owner, key, claimed_at } => journal.remove_unused_claim(key, owner, *claimed_at)?,
        }
        Ok(Delivery::Done)
    }

    pub(crate) fn end_claim(
        &self,
        journal: &Journal,
        owner: &str,
        key: &str,
        state: State,
        no_record: Option<&NoRecord>,
    ) -> Result<()> {
        // If the lease lapsed, the key may have been resolved and claimed again.
        let is_ours = |claim: &Claim| claim.owner == owner && claim.written_state != State::Completed;
        let Some(claim) = journal.claim(key)?.filter(is_ours) else { return Ok(()) };
        // That it happened, or may have, stands over an answer that it did not.
        if claim.written_state == State::Running || claim.written_state == State::NotExecuted {
            journal.set_state(key, state)?;
        }
        let Some(NoRecord { task_id, reason }) = no_record else { return Ok(()) };
        let event = match state {
            State::Unknown => NewEvent::Unknown { task_id, idempotency_key: key, reason },
            _ => NewEvent::Invalidated { task_id, idempotency_key: key, reason },
        };
        journal.forget_record_of(key)?;
        journal.add_event(self.gate_time(journal)?, event)
    }

    fn apply_filing(
        &self,
        journal: &Journal,
        store: &Store,
        owner: &str,
        record: &SignedRecord,
        keys: &[String],
        result: &str,
    ) -> Result<Delivery> {
        let SignedRecord { signer, record_id, envelope, artifacts } = record;
        journal.expect_facts();
        journal.expect_has_other_owner(record_id, owner);
        store.expect_append(EntryKind::Record, record_id);
        let obstacle = match store.receipt_of(EntryKind::Record, record_id, envelope) {
            Ok(Some(receipt)) => return Ok(Delivery::Stored { receipt }),
            Err(error) if error.code == ErrorCode::ReviewRefused => Some("another record has its id"),
            Err(error) => return Err(error),
            Ok(None) if journal.has_other_owner(record_id, owner)? => Some("its key has been claimed again"),
            Ok(None) if journal.is_withdrawn(*signer)? => Some(KEY_WITHDRAWN),
            Ok(None) => None,
        };
        let (receipt, delivery) = match obstacle {
            None => {
                let receipt = store.append(EntryKind::Record, record_id, envelope)?;
                journal.set_fact(Fact::LastReceipt, &receipt)?;
                (Some(receipt.clone()), Delivery::Stored { receipt })
            }
            Some(reason) => {
                let envelope_sha256 = store.put_artifact(envelope.as_bytes())?;
                let event = NewEvent::RecordSetAside { record_id, reason, envelope_sha256 };
                journal.add_event(self.gate_time(journal)?, event)?;
                (None, Delivery::SetAside(reason))
            }
        };
        for bytes in artifacts {
            store.put_artifact(bytes)?;
        }
        let of_claim = RecordOfClaim { record_id: receipt.as_ref().and(Some(record_id)), receipt: receipt.as_deref() };
        for key in keys {
            journal.complete_claim(key, owner, &of_claim, result)?;
        }
        Ok(delivery)
    }
}
