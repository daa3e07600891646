//! Records, reviews and artifacts. Entries are only ever added, and each receipt is a digest over
//! the one before, so an entry cannot be changed or taken out unseen.

use std::io;

use readyproof_evidence_model::{Envelope, Status};
use readyproof_files::ContentStore;
use readyproof_json::Digest;

use super::database::{Database, Row, Value, params};
use crate::error::{Error, Result};

/// The store's tables, for the length of one call.
pub struct Store<'d> {
    pub(super) database: &'d dyn Database,
    /// Where the artifacts are, unless they are in the database.
    folder: Option<&'d ContentStore>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    Record,
    Review,
}

pub struct Entry {
    /// Entries are numbered from 1, with no gaps.
    pub number: i64,
    pub record_id: String,
    pub receipt: String,
    kind: String,
    text: String,
    /// What a listing is filtered by: a record's task, or a review's status. The receipt does not cover it.
    label: String,
    previous_receipt: String,
}

/// Which records a page holds. They are the latest that match.
pub struct Selection<'a> {
    pub task_id: Option<&'a str>,
    pub status: Option<Status>,
    pub before: i64,
    pub limit: u32,
}

const ENTRIES: &str = "SELECT number, record_id, receipt, kind, envelope, label, coalesce(
    (SELECT receipt FROM entries AS earlier WHERE earlier.number < entries.number ORDER BY earlier.number DESC LIMIT 1),
    (SELECT id FROM store LIMIT 1)) FROM entries";
const STORED: &str = "SELECT receipt, envelope FROM entries WHERE record_id = ? AND kind = ?";
const HAS_RECORD: &str = "SELECT 1 FROM entries WHERE record_id = ? AND kind = 'record'";
const LAST: &str = "SELECT number, receipt FROM entries ORDER BY number DESC LIMIT 1";

impl<'d> Store<'d> {
    pub(super) fn new(database: &'d dyn Database, folder: Option<&'d ContentStore>) -> Self {
        Self { database, folder }
    }

    pub fn id(&self) -> Result<String> {
        let id = self.database.value("SELECT id FROM store", params![])?;
        id.ok_or_else(|| Error::unavailable("the store has lost its id"))
    }

    /// Takes the write lock, without the cost of a commit.
    pub fn require_writable(&self) -> Result<()> {
        if let Some(folder) = self.folder {
            folder.require_writable()?;
        }
        self.database.begin()?;
        self.database.rollback();
        Ok(())
    }

    pub fn put_artifact(&self, bytes: &[u8]) -> Result<Digest> {
        if let Some(folder) = self.folder {
            return Ok(folder.put(bytes)?);
        }
        let digest = Digest::of_bytes(bytes);
        // What is there is never replaced, so that tampering with it stays visible.
        let sql = "INSERT INTO content VALUES (?, ?) ON CONFLICT DO NOTHING";
        self.database.run(sql, params![digest.to_string(), bytes])?;
        Ok(digest)
    }

    /// The inner error says that it is missing or changed.
    pub fn artifact(&self, digest: Digest) -> Result<io::Result<Vec<u8>>> {
        if let Some(folder) = self.folder {
            return Ok(folder.read(digest));
        }
        let sql = "SELECT bytes FROM content WHERE digest = ?";
        Ok(match self.database.value::<Vec<u8>>(sql, params![digest.to_string()])? {
            Some(bytes) if Digest::of_bytes(&bytes) == digest => Ok(bytes),
            Some(_) => Err(io::Error::other("its bytes have been changed")),
            None => Err(io::Error::other("it is not there")),
        })
    }

    pub fn expect_append(&self, kind: EntryKind, record_id: &str) {
        self.database.expect_no_rows(STORED, params![record_id, kind.name()]);
        self.database.expect(LAST, params![]);
    }

    /// The receipt of this very entry, if it has been appended. Another in its place is refused.
    pub fn receipt_of(&self, kind: EntryKind, record_id: &str, envelope: &str) -> Result<Option<String>> {
        let stored: Option<(String, String)> =
            self.database.first(STORED, params![record_id, kind.name()], |row| Ok((row.take()?, row.take()?)))?;
        match stored {
            Some((_, text)) if text != envelope => {
                Err(Error::refused(format_args!("{record_id} already has its {}", kind.name())))
            }
            _ => Ok(stored.map(|(receipt, _)| receipt)),
        }
    }

    /// Call it in a transaction. The same entry again gets the same receipt.
    pub fn append(&self, kind: EntryKind, record_id: &str, envelope: &str) -> Result<String> {
        if let Some(receipt) = self.receipt_of(kind, record_id, envelope)? {
            return Ok(receipt);
        }
        let (last_number, last_receipt) = self.last()?;
        let receipt = receipt_after(&last_receipt, kind.name(), record_id, envelope);
        self.database.run(
            "INSERT INTO entries (number, kind, record_id, envelope, receipt, label) VALUES (?, ?, ?, ?, ?, ?)",
            params![last_number + 1, kind.name(), record_id, envelope, receipt, kind.label_of(envelope)],
        )?;
        Ok(receipt)
    }

    /// The number and the receipt of the last entry. An empty store has 0 and its id.
    pub fn last(&self) -> Result<(i64, String)> {
        match self.database.first(LAST, params![], |row| Ok((row.take()?, row.take()?)))? {
            Some(last) => Ok(last),
            None => Ok((0, self.id()?)),
        }
    }

    pub fn expect_has_record(&self, record_id: &str) {
        self.database.expect_no_rows(HAS_RECORD, params![record_id]);
    }

    pub fn has_record(&self, record_id: &str) -> Result<bool> {
        self.database.has_row(HAS_RECORD, params![record_id])
    }

    pub fn entry(&self, kind: EntryKind, record_id: &str) -> Result<Option<Entry>> {
        let sql = format!("{ENTRIES} WHERE record_id = ? AND kind = ?");
        self.database.first(&sql, params![record_id, kind.name()], read_entry)
    }

    /// The oldest first.
    pub fn entries_after(&self, number: i64, limit: u32) -> Result<Vec<Entry>> {
        let sql = format!("{ENTRIES} WHERE number > ? ORDER BY number LIMIT ?");
        self.database.rows(&sql, params![number, limit], read_entry)
    }

    /// The oldest first.
    pub fn reviews_after(&self, number: i64, limit: u32) -> Result<Vec<Entry>> {
        let sql = format!("{ENTRIES} WHERE kind = 'review' AND number > ? ORDER BY number LIMIT ?");
        self.database.rows(&sql, params![number, limit], read_entry)
    }

    /// The latest first.
    pub fn select(&self, selection: &Selection) -> Result<Vec<Entry>> {
        const REVIEW: &str =
            "SELECT 1 FROM entries AS review WHERE review.record_id = entries.record_id AND review.kind = 'review'";
        let mut sql = format!("{ENTRIES} WHERE kind = 'record' AND number < ?");
        let mut values = params![selection.before];
        if let Some(task_id) = selection.task_id {
            sql += " AND label = ?";
            values.push(Value::Text(task_id.into()));
        }
        match selection.status {
            None => {}
            Some(Status::HeldForHumanReview) => sql += &format!(" AND NOT EXISTS ({REVIEW})"),
            Some(status) => {
                sql += " AND record_id IN (SELECT record_id FROM entries WHERE label = ? AND kind = 'review')";
                values.push(Value::Text(status.to_string()));
            }
        }
        values.push(Value::Integer(selection.limit.into()));
        self.database.rows(&(sql + " ORDER BY number DESC LIMIT ?"), values, read_entry)
    }

    /// The number of the entry that has this receipt. The search starts from the end.
    pub fn number_of(&self, receipt: &str) -> Result<Option<i64>> {
        let sql = "SELECT number FROM entries WHERE receipt = ? ORDER BY number DESC LIMIT 1";
        self.database.value(sql, params![receipt])
    }

    /// The number of the latest entry that has been taken out from before another. It reads no envelope.
    pub fn last_gap(&self) -> Result<Option<i64>> {
        let sql = "SELECT 1 WHERE (SELECT count(*) FROM entries) <> (SELECT coalesce(max(number), 0) FROM entries)";
        if !self.database.has_row(sql, params![])? {
            return Ok(None);
        }
        let sql = "SELECT number - 1 FROM entries WHERE NOT EXISTS
                   (SELECT 1 FROM entries AS earlier WHERE earlier.number = entries.number - 1)
                   ORDER BY number DESC LIMIT 1";
        self.database.value(sql, params![])
    }
}

impl EntryKind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Review => "review",
        }
    }

    pub(super) fn label_of(self, envelope: &str) -> String {
        let Ok(envelope) = serde_json::from_str::<Envelope>(envelope) else { return String::new() };
        let label = match self {
            Self::Record => envelope.claimed_task_id(),
            Self::Review => envelope.claimed_review().map(|review| review.status.to_string()),
        };
        label.unwrap_or_default()
    }
}

impl Entry {
    pub fn kind(&self) -> EntryKind {
        if self.kind == EntryKind::Review.name() { EntryKind::Review } else { EntryKind::Record }
    }

    /// Fails unless its receipt follows from the entry before it. No signature is checked.
    pub fn envelope(&self) -> Result<Envelope> {
        let Self { kind, record_id, text, .. } = self;
        if self.receipt != receipt_after(&self.previous_receipt, kind, record_id, text)
            || self.label != self.kind().label_of(text)
        {
            return Err(Error::not_authentic(format_args!(
                "the {kind} of {record_id}, or what came before it, has been changed or removed"
            )));
        }
        serde_json::from_str(text).map_err(|error| Error::not_authentic(format_args!("{record_id}: {error}")))
    }
}

fn read_entry(row: &mut Row) -> Result<Entry> {
    let number = row.take()?;
    // A column of another type fails this entry's own check, and not the reading of its neighbours.
    let mut text = || row.take::<String>().unwrap_or_default();
    Ok(Entry {
        number,
        record_id: text(),
        receipt: text(),
        kind: text(),
        text: text(),
        label: text(),
        previous_receipt: text(),
    })
}

fn receipt_after(previous: &str, kind: &str, record_id: &str, envelope: &str) -> String {
    let entry = (previous, kind, record_id, Digest::of_bytes(envelope.as_bytes()));
    format!("sha256:{}", Digest::of_json("readyproof/receipt/v1", &entry))
}
