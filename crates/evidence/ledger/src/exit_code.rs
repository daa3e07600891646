//! Which answers count as success on the command line.

use readyproof_evidence_model::Checked;

use crate::{
    claims::KeyStatus,
    listing::RecordPage,
    queue::QueueEntry,
    storage::State,
    summary::{RecordStatus, VerifiedRecord},
};

/// Of a command that gave an answer. One that could not is an `Error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitCode {
    Fine = 0,
    Failed = 1,
    /// Nothing failed, but something waits for a person.
    NeedsAttention = 3,
}

impl ExitCode {
    pub fn of_check(checked: &Checked) -> Self {
        if checked.ok { Self::Fine } else { Self::Failed }
    }

    /// For a caller who asked for it, a record that passed is fine even while it is only held.
    pub fn of_record_that_may_be_held(record: &VerifiedRecord) -> Self {
        if record.failures.is_empty() && record.status != RecordStatus::Rejected { Self::Fine } else { Self::Failed }
    }

    pub fn of_record(record: &VerifiedRecord) -> Self {
        match Self::of_record_that_may_be_held(record) {
            Self::Fine if record.status != RecordStatus::Approved => Self::NeedsAttention,
            code => code,
        }
    }

    pub fn of_page(page: &RecordPage) -> Self {
        if page.problems.is_empty() { Self::Fine } else { Self::Failed }
    }

    pub fn of_key(status: &KeyStatus) -> Self {
        if status.state == State::Unknown { Self::NeedsAttention } else { Self::Fine }
    }

    pub fn of_queue(entries: &[QueueEntry]) -> Self {
        if entries.is_empty() { Self::Fine } else { Self::NeedsAttention }
    }
}
