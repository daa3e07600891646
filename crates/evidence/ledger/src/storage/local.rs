//! A ledger in two SQLite databases: the journal in the project, and the store in a folder of its own.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use readyproof_files::ContentStore;
use rusqlite::{Connection, Transaction};
use rusqlite_migration::{HookResult, M};

use super::{
    database::Database,
    facts::Fact,
    journal::Journal,
    owners::Owners,
    sqlite::{self, SqliteFile},
    store::{EntryKind, Store},
};
use crate::{
    error::{Error, Result},
    waiting::{Waiting, lock_patiently},
};

pub(super) const JOURNAL_FILE: &str = "journal.db";
pub(super) const STORE_FILE: &str = "ledger.db";
pub(super) const JOURNAL_MIGRATIONS: &[&str] = &[JOURNAL_1, JOURNAL_2];

const JOURNAL_1: &str = "
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE claims (
  number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, task_id TEXT NOT NULL, run_id TEXT NOT NULL,
  fingerprint TEXT NOT NULL, state TEXT NOT NULL, owner TEXT NOT NULL, claimed_at TEXT NOT NULL,
  record_id TEXT, receipt TEXT, result TEXT);
CREATE INDEX open_claims ON claims (run_id) WHERE state IN ('running', 'unknown');
CREATE INDEX claims_by_record ON claims (record_id);
CREATE TABLE spending (task_id TEXT PRIMARY KEY, micro_usd INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE reads (
  task_id TEXT, run_id TEXT, name TEXT, attempts INTEGER NOT NULL, queued TEXT,
  PRIMARY KEY (task_id, run_id, name)) WITHOUT ROWID;
CREATE TABLE events (number INTEGER PRIMARY KEY, event TEXT NOT NULL);
CREATE TABLE incidents (number INTEGER PRIMARY KEY, task_id TEXT NOT NULL, last_claim INTEGER NOT NULL, incident TEXT NOT NULL, resumption TEXT);
CREATE TABLE outbox (record_id TEXT PRIMARY KEY, envelope TEXT, artifacts TEXT);
";
const JOURNAL_2: &str =
    "CREATE TABLE statements (number INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, envelope TEXT NOT NULL);";

const STORE_1: &str = "
CREATE TABLE store (id TEXT NOT NULL);
INSERT INTO store VALUES (lower(hex(randomblob(16))));
CREATE TABLE entries (
  number INTEGER PRIMARY KEY, kind TEXT NOT NULL, record_id TEXT NOT NULL, envelope TEXT NOT NULL, receipt TEXT NOT NULL,
  UNIQUE (record_id, kind));
";
const STORE_2: &str = "
ALTER TABLE entries ADD COLUMN label TEXT NOT NULL DEFAULT '';
CREATE INDEX entries_by_label ON entries (label, kind, number);
";

pub struct LocalStorage {
    pub(super) owners: Owners,
    pub(super) journal: SqliteFile,
    store_folder: PathBuf,
    store: Mutex<Option<OpenStore>>,
    waiting: Waiting,
}

struct OpenStore {
    id: String,
    content: ContentStore,
    connection: Connection,
    inode: u64,
}

pub(super) fn journal_file(gate_folder: &Path, waiting: &Waiting) -> SqliteFile {
    SqliteFile::new(gate_folder.join(JOURNAL_FILE), JOURNAL_MIGRATIONS, waiting.clone())
}

impl LocalStorage {
    pub fn new(gate_folder: &Path, store_folder: PathBuf, waiting: &Waiting) -> Result<Self> {
        Ok(Self {
            owners: Owners::join(gate_folder)?,
            journal: journal_file(gate_folder, waiting),
            store_folder,
            store: Mutex::default(),
            waiting: waiting.clone(),
        })
    }

    pub(super) fn write<T>(&self, change: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        self.journal.write(|journal| require_unmoved(journal).and_then(|()| change(journal)))
    }

    pub(super) fn read<T>(&self, query: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        self.journal.read(|journal| require_unmoved(journal).and_then(|()| query(journal)))
    }

    pub(super) fn read_store<T>(&self, act: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        let path = self.store_folder.join(STORE_FILE);
        let mut slot = lock_patiently(&self.store);
        // A deleted file can still be written, and a receipt from it would be false.
        let is_in_place = |open: &OpenStore| fs::metadata(&path).is_ok_and(|metadata| metadata.ino() == open.inode);
        let open = match slot.take().filter(is_in_place) {
            Some(open) => open,
            None => self.open_store()?,
        };
        let result = act(&Store::new(&open.connection, Some(&open.content)));
        *slot = Some(open);
        result.map_err(|error| self.waiting.name_locked_file(&path, error))
    }

    fn open_store(&self) -> Result<OpenStore> {
        // Only the first use writes, so that reading records never waits for the journal's writers.
        if let Some(known_id) = self.journal.read(|journal| journal.fact(Fact::StoreId))? {
            return OpenStore::open(&self.store_folder, Some(&known_id), &self.waiting);
        }
        self.journal.write(|journal| {
            // Another process may have made the store since we looked.
            let known_id = journal.fact(Fact::StoreId)?;
            let store = OpenStore::open(&self.store_folder, known_id.as_deref(), &self.waiting)?;
            journal.set_fact(Fact::StoreId, &store.id)?;
            Ok(store)
        })
    }
}

/// The copy that was left behind knows nothing of later claims and breaches.
pub(super) fn require_unmoved(journal: &Journal) -> Result<()> {
    match journal.fact(Fact::MovedTo)? {
        Some(server) => Err(Error::invalid_project(format_args!(
            "this ledger has been moved to {server}; name that database in evidence.store"
        ))),
        None => Ok(()),
    }
}

impl OpenStore {
    /// `known_id` is that of the store that was here before. An empty one in its place, as when a
    /// volume is not mounted, is the store being down.
    fn open(folder: &Path, known_id: Option<&str>, waiting: &Waiting) -> Result<Self> {
        let path = folder.join(STORE_FILE);
        let gone = || Error::unavailable(format_args!("the store that was in {} is not there", folder.display()));
        let name_locked_file = |error| waiting.name_locked_file(&path, error);
        if known_id.is_some() && !path.is_file() {
            return Err(gone());
        }
        let content = ContentStore::open(&folder.join("content"))?;
        let connection = sqlite::open(&path, store_migrations(), waiting).map_err(name_locked_file)?;
        let id = Store::new(&connection as &dyn Database, None).id().map_err(name_locked_file)?;
        if known_id.is_some_and(|known| known != id) {
            return Err(gone());
        }
        Ok(Self { id, content, connection, inode: fs::metadata(&path)?.ino() })
    }
}

pub(super) fn store_migrations() -> Vec<M<'static>> {
    vec![M::up(STORE_1), M::up_with_hook(STORE_2, label_entries)]
}

fn label_entries(transaction: &Transaction) -> HookResult {
    let mut labels = Vec::new();
    let mut entries = transaction.prepare("SELECT number, kind, CAST(envelope AS BLOB) FROM entries")?;
    for row in entries.query_map([], |row| <(i64, String, Vec<u8>)>::try_from(row))? {
        let (number, kind, envelope) = row?;
        let kind = if kind == EntryKind::Review.name() { EntryKind::Review } else { EntryKind::Record };
        labels.push((kind.label_of(&String::from_utf8_lossy(&envelope)), number));
    }
    let mut update = transaction.prepare("UPDATE entries SET label = ? WHERE number = ?")?;
    for label in labels {
        update.execute(label)?;
    }
    Ok(())
}
