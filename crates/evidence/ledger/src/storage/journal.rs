//! The gate's own durable memory. The queries of each table are in a file of their own.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rusqlite::Connection;

use super::database;
use crate::{
    error::Result,
    waiting::{Waiting, lock_patiently},
};

const MIGRATIONS: [&str; 1] = [FORMAT_1];

const FORMAT_1: &str = "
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

pub struct JournalFile {
    /// Opened on first use, since that may have to wait and the caller of `new` may be Node's own thread.
    connection: Mutex<Option<Connection>>,
    path: PathBuf,
    waiting: Waiting,
}

/// The journal's tables, for the length of one `read` or `write`.
pub struct Journal<'c> {
    pub(super) database: &'c Connection,
}

impl JournalFile {
    pub fn new(folder: &Path, waiting: Waiting) -> Self {
        Self { connection: Mutex::default(), path: folder.join("journal.db"), waiting }
    }

    /// One transaction, which excludes every other writer from its start and is durable on return.
    pub fn write<T>(&self, change: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| {
            let transaction = connection.transaction()?;
            let result = change(&Journal { database: &transaction })?;
            transaction.commit()?;
            Ok(result)
        })
    }

    pub fn read<T>(&self, query: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| query(&Journal { database: connection }))
    }

    fn with_connection<T>(&self, act: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let name_locked_file = |error| self.waiting.name_locked_file(&self.path, error);
        let mut slot = lock_patiently(&self.connection);
        let connection = match slot.take() {
            Some(connection) => connection,
            None => database::open(&self.path, &MIGRATIONS, &self.waiting).map_err(name_locked_file)?,
        };
        act(slot.insert(connection)).map_err(name_locked_file)
    }
}
