//! The gate's own durable memory.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use parking_lot::Mutex;
use readyproof_files::create_private_folder;
use rusqlite::{Connection, TransactionBehavior};
use serde_json::{Value, json};

use crate::{
    database::{self, Queries},
    error::Result,
    waiting::{Waiting, take_turn},
};

const SCHEMA: &str = "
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

pub struct Journal {
    /// Opened on first use, since that may have to wait and the caller of `open` may be Node's own thread.
    connection: Mutex<Option<Connection>>,
    path: PathBuf,
    waiting: Waiting,
    owners: PathBuf,
    /// Names this process in its claims. Its lock goes when the process does, however that happens.
    pub owner: String,
    _alive: File,
}

impl Journal {
    pub fn open(folder: &Path, waiting: Waiting) -> Result<Self> {
        let (owners, owner) = (folder.join("owners"), uuid::Uuid::new_v4().to_string());
        create_private_folder(&owners)?;
        // Locked before it has its name, so that nobody takes it for one that was left behind.
        let unnamed = tempfile::NamedTempFile::new_in(folder)?;
        unnamed.as_file().lock()?;
        let alive = unnamed.persist(owners.join(&owner)).map_err(|failure| failure.error)?;
        let journal = Self {
            connection: Mutex::default(),
            path: folder.join("journal.db"),
            waiting,
            owners,
            owner,
            _alive: alive,
        };
        for entry in fs::read_dir(&journal.owners)?
            .flatten()
            .filter(|entry| !journal.is_alive(&entry.file_name().to_string_lossy()))
        {
            fs::remove_file(entry.path()).ok();
        }
        Ok(journal)
    }

    /// One transaction, which excludes every other writer from its start and is durable on return.
    pub fn write<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = change(&transaction)?;
            transaction.commit()?;
            Ok(result)
        })
    }

    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| query(connection))
    }

    fn with_connection<T>(&self, act: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let mut slot = take_turn(&self.connection);
        let connection = slot.take().map_or_else(|| database::open(&self.path, SCHEMA, &self.waiting), Ok);
        let result = connection.and_then(|connection| act(slot.insert(connection)));
        result.map_err(|error| self.waiting.naming(&self.path, error))
    }

    pub fn is_alive(&self, owner: &str) -> bool {
        owner == self.owner || File::open(self.owners.join(owner)).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

pub fn fact(journal: &Connection, name: &str) -> Result<Option<String>> {
    Ok(journal.first("SELECT value FROM facts WHERE name = ?", [name])?.map(|(value,)| value))
}

pub fn set_fact(journal: &Connection, name: &str, value: &str) -> Result<()> {
    journal.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value]).map(drop)
}

/// `details` holds identifiers and reasons, never arguments or results.
pub fn note(journal: &Connection, at: Timestamp, kind: &str, mut details: Value) -> Result<()> {
    (details["at"], details["kind"]) = (json!(at), kind.into());
    journal.run("INSERT INTO events (event) VALUES (?)", [details.to_string()]).map(drop)
}

/// Whether the task's budget, over all its runs, had room for `cost_usd`.
pub fn spend(journal: &Connection, task: &readyproof_evidence_model::Task, cost_usd: f64) -> Result<bool> {
    if cost_usd == 0.0 {
        return Ok(true);
    }
    let micro = |usd: f64| (usd * 1e6).round() as i64;
    let spent: i64 =
        journal.first("SELECT micro_usd FROM spending WHERE task_id = ?", [&task.task_id])?.map_or(0, |(spent,)| spent);
    let total = spent.saturating_add(micro(cost_usd));
    let has_room = cost_usd > 0.0 && total <= micro(task.budget_usd);
    if has_room {
        journal.run("INSERT OR REPLACE INTO spending VALUES (?, ?)", (&task.task_id, total))?;
    }
    Ok(has_room)
}
