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
use rusqlite::{Connection, TransactionBehavior};

use crate::{
    database::{self, Queries},
    error::{Error, Result},
    waiting::Waiting,
};

const SCHEMA: &str = "
CREATE TABLE store (id TEXT NOT NULL);
INSERT INTO store VALUES (lower(hex(randomblob(16))));
CREATE TABLE entries (
  number INTEGER PRIMARY KEY, kind TEXT NOT NULL, record_id TEXT NOT NULL, envelope TEXT NOT NULL, receipt TEXT NOT NULL,
  UNIQUE (record_id, kind));
";

pub const DATABASE_FILE: &str = "ledger.db";
pub const RECORD: &str = "record";
pub const REVIEW: &str = "review";

pub struct Store {
    pub id: String,
    pub content: ContentStore,
    connection: Connection,
    pub path: PathBuf,
    inode: u64,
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
        let gone = || {
            Error::new("LEDGER_UNAVAILABLE", format_args!("the store that was in {} is not there", folder.display()))
        };
        if known_id.is_some() && !path.is_file() {
            return Err(gone());
        }
        let content = ContentStore::open(&folder.join("content"), Durability::Synced)?;
        let connection = database::open(&path, SCHEMA, waiting)?;
        let (id,): (String,) = connection.first("SELECT id FROM store", [])?.ok_or_else(gone)?;
        if known_id.is_some_and(|known| known != id) {
            return Err(gone());
        }
        Ok(Self { id, content, connection, inode: fs::metadata(&path)?.ino(), path })
    }

    /// An open file can be written long after it has been deleted, and that would be no receipt.
    pub fn is_in_place(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|metadata| metadata.ino() == self.inode)
    }

    /// Gives the receipt once the entry is durable. The same entry again gets the same receipt.
    pub fn append(&mut self, kind: &str, record_id: &str, envelope: &str) -> Result<String> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let existing: Option<(String, String)> = transaction
            .first("SELECT envelope, receipt FROM entries WHERE record_id = ? AND kind = ?", [record_id, kind])?;
        if let Some((stored, receipt)) = existing {
            return if stored == envelope {
                Ok(receipt)
            } else {
                Err(Error::refused(format_args!("{record_id} already has its {kind}")))
            };
        }
        let last: Option<(String,)> =
            transaction.first("SELECT receipt FROM entries ORDER BY number DESC LIMIT 1", [])?;
        let receipt = receipt_of(last.as_ref().map_or(&self.id, |(receipt,)| receipt), kind, record_id, envelope);
        transaction.run(
            "INSERT INTO entries (kind, record_id, envelope, receipt) VALUES (?, ?, ?, ?)",
            [kind, record_id, envelope, &receipt],
        )?;
        transaction.commit()?;
        Ok(receipt)
    }

    /// Takes the write lock, without the cost of a commit.
    pub fn require_writable(&mut self) -> Result<()> {
        self.content.require_writable()?;
        Ok(self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?.rollback()?)
    }

    pub fn has_record(&self, record_id: &str) -> Result<bool> {
        Ok(self
            .connection
            .first::<(u8,)>("SELECT 1 FROM entries WHERE record_id = ? AND kind = ?", [record_id, RECORD])?
            .is_some())
    }

    pub fn entry(&self, kind: &str, record_id: &str) -> Result<Option<Entry>> {
        let found: Option<(String, String)> = self
            .connection
            .first("SELECT envelope, receipt FROM entries WHERE record_id = ? AND kind = ?", [record_id, kind])?;
        let parse = |(envelope, receipt): (String, _)| {
            Ok(Entry { envelope: serde_json::from_str(&envelope).map_err(Error::tampered)?, receipt })
        };
        found.map(parse).transpose()
    }

    /// Checks every receipt, and that the chain still holds `last_known`. Gives the records' ids in order.
    pub fn audit(&self, last_known: Option<&str>) -> Result<Vec<String>> {
        let mut statement =
            self.connection.prepare("SELECT kind, record_id, envelope, receipt FROM entries ORDER BY number")?;
        let (mut previous, mut ids, mut is_complete) = (self.id.clone(), Vec::new(), last_known.is_none());
        for row in statement.query_map([], |row| <(String, String, String, String)>::try_from(row))? {
            let (kind, record_id, envelope, receipt) = row?;
            if receipt != receipt_of(&previous, &kind, &record_id, &envelope) {
                return Err(Error::tampered(format_args!(
                    "the {kind} of {record_id}, or what came before it, has been changed or removed"
                )));
            }
            is_complete |= last_known == Some(&receipt);
            ids.extend((kind == RECORD).then_some(record_id));
            previous = receipt;
        }
        if is_complete {
            Ok(ids)
        } else {
            Err(Error::tampered("the ledger's last entries have been changed or removed"))
        }
    }
}

fn receipt_of(previous: &str, kind: &str, record_id: &str, envelope: &str) -> String {
    format!(
        "sha256:{}",
        Digest::of_json("readyproof/receipt/v1", &(previous, kind, record_id, Digest::of_bytes(envelope.as_bytes())))
    )
}
