//! The manual queue: all that waits for a person.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    error::Result,
    ledger::Ledger,
    reads::MAX_ATTEMPTS,
    storage::{QueueReason, State},
};

#[derive(Serialize, TS)]
#[ts(optional_fields)]
pub struct QueueEntry {
    pub kind: QueueKind,
    /// The name of a read, the idempotency key of an action, or the id of a record.
    pub subject: String,
    /// Not for a record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    /// Only for a read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    /// Only for a read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempts: Option<u32>,
    pub reason: QueueReason,
}

#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum QueueKind {
    Read,
    Action,
    Record,
}

impl Ledger {
    pub fn queue(&self) -> Result<Vec<QueueEntry>> {
        self.journal.read(|journal| {
            let mut entries = Vec::new();
            for read in journal.failed_reads(MAX_ATTEMPTS)? {
                entries.push(QueueEntry {
                    kind: QueueKind::Read,
                    subject: read.name,
                    task_id: Some(read.task_id),
                    run_id: Some(read.run_id),
                    attempts: Some(read.count),
                    // A last attempt that never reported back counts as failed.
                    reason: read.queued.unwrap_or(QueueReason::AttemptsExhausted),
                });
            }
            for claim in journal.open_claims()? {
                if self.state_of(&claim) == State::Unknown {
                    let entry = QueueEntry::new(QueueKind::Action, claim.key, QueueReason::Unknown);
                    entries.push(QueueEntry { task_id: Some(claim.task_id), ..entry });
                }
            }
            for record_id in journal.ids_in_outbox()? {
                entries.push(QueueEntry::new(QueueKind::Record, record_id, QueueReason::InOutbox));
            }
            for record_id in self.never_filed(journal)?.into_keys() {
                entries.push(QueueEntry::new(QueueKind::Record, record_id, QueueReason::NeverFiled));
            }
            Ok(entries)
        })
    }
}

impl QueueEntry {
    fn new(kind: QueueKind, subject: String, reason: QueueReason) -> Self {
        Self { kind, subject, task_id: None, run_id: None, attempts: None, reason }
    }
}
