//! The journal and the store, in SQLite or in PostgreSQL. The rules above see only typed rows, and no SQL.

mod claims;
mod database;
mod events;
mod examination;
mod facts;
mod incidents;
mod journal;
mod leases;
mod local;
mod outbox;
mod owners;
mod pending;
mod postgres;
mod reads;
mod shared;
mod spending;
mod sqlite;
mod statements;
mod store;
mod transfer;

pub use claims::{Claim, NewClaim, RecordOfClaim, State};
pub use events::{Event, NewEvent};
pub use examination::{examine_local, store_id_of_checkout};
pub use facts::Fact;
pub use incidents::{Incident, StoredIncident};
pub use journal::Journal;
pub use local::LocalStorage;
pub use outbox::{SignedRecord, fits_in_outbox};
pub use pending::{NoRecord, Pending};
pub use postgres::{Server, examine_server, is_url, reach_server, without_password};
pub use reads::{QueueReason, ReadAttempts};
pub use shared::SharedStorage;
pub use store::{Entry, EntryKind, Selection, Store};

use crate::error::Result;

/// Where a ledger is kept. Its calls do not nest: each holds a connection until it returns.
pub enum Storage {
    Local(Box<LocalStorage>),
    Shared(Box<SharedStorage>),
}

impl Storage {
    /// One transaction, which excludes every other writer from its start and is durable on return.
    pub fn write<T>(&self, change: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        match self {
            Self::Local(local) => local.write(change),
            Self::Shared(shared) => shared.write(|journal, _| change(journal)),
        }
    }

    pub fn read<T>(&self, query: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        match self {
            Self::Local(local) => local.read(query),
            Self::Shared(shared) => shared.read(|journal, _| query(journal)),
        }
    }

    pub fn write_store<T>(&self, change: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        match self {
            Self::Local(local) => local.read_store(|store| store.database.transaction(|| change(store))),
            Self::Shared(shared) => shared.write(|_, store| change(store)),
        }
    }

    pub fn read_store<T>(&self, query: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        match self {
            Self::Local(local) => local.read_store(query),
            Self::Shared(shared) => shared.read(|_, store| query(store)),
        }
    }

    pub fn shared(&self) -> Option<&SharedStorage> {
        match self {
            Self::Local(_) => None,
            Self::Shared(shared) => Some(shared),
        }
    }

    /// Our name in the claims that we make.
    pub fn own_id(&self) -> &str {
        match self {
            Self::Local(local) => &local.owners.own_id,
            Self::Shared(shared) => &shared.lease.own_id,
        }
    }

    /// Whether the process that made a claim is still there.
    pub fn is_alive(&self, journal: &Journal, owner: &str) -> Result<bool> {
        match self {
            Self::Local(local) => Ok(local.owners.is_alive(owner)),
            Self::Shared(shared) => shared.lease.is_alive(journal, owner),
        }
    }
}
