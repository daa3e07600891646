//! Records, reviews and artifacts. Entries are only ever added, and each receipt is a digest over
//! the one before, so an entry cannot be changed or taken out unseen.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use readyproof_evidence_model::Envelope;
use readyproof_files::{ContentStore, Durability};
use readyproof_json::Digest;
use rusqlite::Connection;

use super::database::{self, Queries};
use crate::{
    error::{Error, Result},
    waiting::Waiting,
};

const DATABASE_FILE: &str = "ledger.db";
const MIGRATIONS: [&str; 1] = [FORMAT_1];

const FORMAT_1: &str = "
CREATE TABLE store (id TEXT NOT NULL);
INSERT INTO store VALUES (lower(hex(randomblob(16))));
CREATE TABLE entries (
  number INTEGER PRIMARY KEY, kind TEXT NOT NULL, record_id TEXT NOT NULL, envelope TEXT NOT NULL, receipt TEXT NOT NULL,
  UNIQUE (record_id, kind));
";

pub struct Store {
    pub id: String,
    pub content: ContentStore,
    pub path: PathBuf,
    connection: Connection,
    inode: u64,
}

#[derive(Clone, Copy)]
pub enum EntryKind {
    Record,
    Review,
}

pub struct Entry {
    pub envelope: Envelope,
    pub receipt: String,
}

impl Store {
    /// `known_id` is that of the store that was here before. An empty one in its place, as when a
    /// volume is not mounted, is the store being down.
    pub fn open(folder: &Path, known_id: Option<&str>, waiting: &Waiting) -> Result<Self> {
        let path = folder.join(DATABASE_FILE);
        let gone = || Error::unavailable(format_args!("the store that was in {} is not there", folder.display()));
        let name_locked_file = |error| waiting.name_locked_file(&path, error);
        if known_id.is_some() && !path.is_file() {
            return Err(gone());
        }
        let content = ContentStore::open(&folder.join("content"), Durability::Synced)?;
        let connection = database::open(&path, &MIGRATIONS, waiting).map_err(name_locked_file)?;
        let id: String = connection.value("SELECT id FROM store", []).map_err(name_locked_file)?.ok_or_else(gone)?;
        if known_id.is_some_and(|known| known != id) {
            return Err(gone());
        }
        Ok(Self { id, content, connection, inode: fs::metadata(&path)?.ino(), path })
    }

    /// Whether the open database is still the file at its path. A deleted file can still be written,
    /// and a receipt from it would be false.
    pub fn is_in_place(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|metadata| metadata.ino() == self.inode)
    }

    /// Gives the receipt once the entry is durable. The same entry again gets the same receipt.
    pub fn append(&mut self, kind: EntryKind, record_id: &str, envelope: &str) -> Result<String> {
        let transaction = self.connection.transaction()?;
        if let Some(stored) = find_row(&transaction, kind, record_id)? {
            if stored.envelope != envelope {
                return Err(Error::refused(format_args!("{record_id} already has its {}", kind.name())));
            }
            return Ok(stored.receipt);
        }
        let last: Option<String> = transaction.value("SELECT receipt FROM entries ORDER BY number DESC LIMIT 1", [])?;
        let receipt = receipt_of(last.as_ref().unwrap_or(&self.id), kind.name(), record_id, envelope);
        transaction.run(
            "INSERT INTO entries (kind, record_id, envelope, receipt) VALUES (?, ?, ?, ?)",
            [kind.name(), record_id, envelope, &receipt],
        )?;
        transaction.commit()?;
        Ok(receipt)
    }

    /// Takes the write lock, without the cost of a commit.
    pub fn require_writable(&mut self) -> Result<()> {
        self.content.require_writable()?;
        Ok(self.connection.transaction()?.rollback()?)
    }

    pub fn has_record(&self, record_id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM entries WHERE record_id = ? AND kind = ?";
        Ok(self.connection.value::<u8>(sql, [record_id, EntryKind::Record.name()])?.is_some())
    }

    pub fn entry(&self, kind: EntryKind, record_id: &str) -> Result<Option<Entry>> {
        let Some(row) = find_row(&self.connection, kind, record_id)? else { return Ok(None) };
        let envelope = serde_json::from_str(&row.envelope).map_err(Error::not_authentic)?;
        Ok(Some(Entry { envelope, receipt: row.receipt }))
    }

    /// Checks every receipt, and that `last_known` is still among them. Gives the records' ids in order.
    pub fn audit(&self, last_known: Option<&str>) -> Result<Vec<String>> {
        let mut record_ids = Vec::new();
        let mut previous = self.id.clone();
        let mut has_last_known = false;
        let mut statement =
            self.connection.prepare("SELECT kind, record_id, envelope, receipt FROM entries ORDER BY number")?;
        for row in statement.query_map([], |row| <(String, String, String, String)>::try_from(row))? {
            let (kind, record_id, envelope, receipt) = row?;
            if receipt != receipt_of(&previous, &kind, &record_id, &envelope) {
                return Err(Error::not_authentic(format_args!(
                    "the {kind} of {record_id}, or what came before it, has been changed or removed"
                )));
            }
            if last_known == Some(&receipt) {
                has_last_known = true;
            }
            if kind == EntryKind::Record.name() {
                record_ids.push(record_id);
            }
            previous = receipt;
        }
        if last_known.is_some() && !has_last_known {
            return Err(Error::not_authentic("the ledger's last entries have been changed or removed"));
        }
        Ok(record_ids)
    }
}

impl EntryKind {
    fn name(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Review => "review",
        }
    }
}

/// An entry whose envelope is still text.
struct EntryRow {
    envelope: String,
    receipt: String,
}

fn find_row(database: &Connection, kind: EntryKind, record_id: &str) -> Result<Option<EntryRow>> {
    let sql = "SELECT envelope, receipt FROM entries WHERE record_id = ? AND kind = ?";
    database.first(sql, [record_id, kind.name()], |row| Ok(EntryRow { envelope: row.get(0)?, receipt: row.get(1)? }))
}

fn receipt_of(previous: &str, kind: &str, record_id: &str, envelope: &str) -> String {
    let entry = (previous, kind, record_id, Digest::of_bytes(envelope.as_bytes()));
    format!("sha256:{}", Digest::of_json("readyproof/receipt/v1", &entry))
}
