//! The manual queue: all that waits for a person.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    error::{ErrorCode, Result},
    ledger::Ledger,
    reads::MAX_ATTEMPTS,
    storage::{Pending, QueueReason, State},
};

#[derive(Serialize, TS)]
#[ts(optional_fields)]
pub struct QueueEntry {
    pub kind: QueueKind,
    /// The name of a read, the idempotency key of an action, the id of a record, or why the ledger is down.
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
    /// A shared ledger that is down, so that what waits there cannot be seen.
    Ledger,
}

impl Ledger {
    pub fn queue(&self) -> Result<Vec<QueueEntry>> {
        let Some(shared) = self.storage.shared() else { return self.queue_of_ledger() };
        let mut entries = match self.queue_of_ledger() {
            Err(error) if error.code == ErrorCode::LedgerUnavailable => {
                vec![QueueEntry::new(QueueKind::Ledger, error.message, QueueReason::Unavailable)]
            }
            entries => entries?,
        };
        for change in shared.read_locally(|local| local.pending())? {
            entries.push(match change {
                Pending::Filing { record, .. } => {
                    QueueEntry::new(QueueKind::Record, record.record_id, QueueReason::InOutbox)
                }
                Pending::End { key, .. } | Pending::Unused { key, .. } => {
                    QueueEntry::new(QueueKind::Action, key, QueueReason::InOutbox)
                }
            });
        }
        Ok(entries)
    }

    fn queue_of_ledger(&self) -> Result<Vec<QueueEntry>> {
        self.storage.read(|journal| {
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
                if self.state_of(journal, &claim)? == State::Unknown {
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
