//! A ledger in PostgreSQL, which many checkouts share. A checkout keeps only what the server could not take.

use std::{path::Path, sync::Arc};

use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::{
    database::Database,
    facts::Fact,
    journal::Journal,
    leases::Lease,
    local::{JOURNAL_FILE, journal_file},
    postgres::{Postgres, Server},
    sqlite::SqliteFile,
    store::Store,
};
use crate::{
    error::{Error, Result},
    waiting::{Waiting, lock_patiently},
};

pub(super) const CHECKOUT_FILE: &str = "checkout.db";
pub(super) const CHECKOUT_MIGRATIONS: &[&str] = &[CHECKOUT_1];
const CHECKOUT_1: &str = "
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE events (number INTEGER PRIMARY KEY, event TEXT NOT NULL);
CREATE TABLE pending (number INTEGER PRIMARY KEY, change TEXT NOT NULL);
";

pub struct SharedStorage {
    pub(super) lease: Lease,
    server: Arc<Server>,
    connection: Mutex<Option<Postgres>>,
    /// A reviewer who has only the URL has none.
    checkout: Option<Checkout>,
    waiting: Waiting,
}

struct Checkout {
    /// Its facts, its events and its pending changes.
    file: SqliteFile,
    /// The journal of a local ledger, if this project has had one.
    earlier_journal: Option<SqliteFile>,
    /// The store that it must find on the server, once that has been looked up.
    store_id: Mutex<Option<Option<String>>>,
}

impl SharedStorage {
    pub fn new(server: Server, gate_folder: Option<&Path>, waiting: &Waiting) -> Self {
        let checkout = gate_folder.map(|folder| Checkout {
            file: SqliteFile::new(folder.join(CHECKOUT_FILE), CHECKOUT_MIGRATIONS, waiting.clone()),
            earlier_journal: folder.join(JOURNAL_FILE).exists().then(|| journal_file(folder, waiting)),
            store_id: Mutex::default(),
        });
        Self {
            lease: Lease::new(),
            server: Arc::new(server),
            connection: Mutex::default(),
            checkout,
            waiting: waiting.clone(),
        }
    }

    /// The journal and the store are one database here, so one transaction covers both.
    pub fn write<T>(&self, change: impl FnOnce(&Journal, &Store) -> Result<T>) -> Result<T> {
        self.read(|journal, store| journal.database.transaction(|| change(journal, store)))
    }

    pub fn read<T>(&self, query: impl FnOnce(&Journal, &Store) -> Result<T>) -> Result<T> {
        let store_id = self.checkout.as_ref().map(Checkout::store_id).transpose()?.flatten();
        block_in_place(|| {
            let mut slot = self.connection.lock();
            // A panic drops the connection, and with it any lock.
            let mut postgres = slot.take().unwrap_or_else(|| Postgres::new(Arc::clone(&self.server), &self.waiting));
            postgres.start_call(store_id);
            let database: &dyn Database = &postgres;
            let result = query(&Journal::new(database), &Store::new(database, None));
            *slot = Some(postgres);
            result
        })
    }

    /// Call it before each claim. From then on this checkout accepts no other ledger at the URL.
    pub fn prepare_to_claim(&self) -> Result<()> {
        if self.lease.is_fresh() {
            return Ok(());
        }
        let store_id = self.read(|journal, store| {
            self.lease.take(journal, &self.server)?;
            store.id()
        })?;
        let checkout = self.checkout()?;
        if checkout.store_id()?.is_none() {
            checkout.file.write(|local| local.set_fact(Fact::StoreId, &store_id))?;
            *lock_patiently(&checkout.store_id) = Some(Some(store_id));
        }
        Ok(())
    }

    /// A transaction on what this checkout keeps for itself. Calls to the server may be made within it.
    pub fn write_locally<T>(&self, change: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        let checkout = self.checkout()?;
        // Looked up now, since a call to the server would otherwise need the file that we hold.
        checkout.store_id()?;
        checkout.file.write(change)
    }

    pub fn read_locally<T>(&self, query: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        self.checkout()?.file.read(query)
    }

    fn checkout(&self) -> Result<&Checkout> {
        self.checkout.as_ref().ok_or_else(|| Error::invalid("this needs a project, and not only the store's URL"))
    }
}

impl Checkout {
    /// The store that it has used, in a folder or on a server. Another would not know its claims and breaches.
    fn store_id(&self) -> Result<Option<String>> {
        let mut slot = lock_patiently(&self.store_id);
        if let Some(known) = &*slot {
            return Ok(known.clone());
        }
        let mut store_id = self.file.read(|local| local.fact(Fact::StoreId))?;
        if store_id.is_none()
            && let Some(earlier) = &self.earlier_journal
            && earlier.read(|journal| journal.has_history())?
        {
            store_id = Some(earlier.read(|journal| journal.fact(Fact::StoreId))?.unwrap_or_default());
        }
        Ok(slot.insert(store_id).clone())
    }
}
