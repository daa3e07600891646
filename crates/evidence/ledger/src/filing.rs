//! Signs a record and files it: in the store, or in the bounded outbox while the store is down.

use readyproof_evidence_model::Artifact;
use readyproof_json::Digest;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    draft::Draft,
    error::{Error, Result},
    ledger::Ledger,
    storage::{EntryKind, Fact, Journal, NewEvent, SignedRecord, fits_in_outbox},
};

/// A record that has been signed and kept.
#[derive(Serialize, TS)]
pub struct Filed {
    pub record_id: String,
    pub record_sha256: Digest,
    /// Null while it waits in the outbox, where it cannot be reviewed.
    pub receipt: Option<String>,
}

impl Ledger {
    /// Adds an artifact to the draft. `path` is for an input, which a review compares with that file again.
    pub fn attach(&self, draft: &mut Draft, name: String, path: Option<String>, bytes: &[u8]) {
        let sha256 = match self.with_store(|store| Ok(store.content.put(bytes)?)) {
            Ok(digest) => digest,
            // Filing tries again, and reports the failure.
            Err(_) => {
                draft.unstored.push(bytes.into());
                Digest::of_bytes(bytes)
            }
        };
        draft.record.artifacts.push(Artifact { name, sha256, path });
    }

    /// Completes the draft's claims. `result` is what a repeat of them will be told.
    pub fn file(&self, draft: Draft, result: &impl Serialize) -> Result<Filed> {
        let Draft { record, keys, unstored } = draft;
        let record_id = &record.record_id;
        let result = serde_json::to_string(result)?;
        let envelope = record.sign(self.actor(&*self.principals()?)?.key);
        let signed = SignedRecord {
            record_id: record_id.clone(),
            envelope: serde_json::to_string(&envelope)?,
            artifacts: unstored,
        };
        let stored = self.put_in_store(&signed);

        let is_kept = self.journal.write(|journal| {
            let receipt = stored.as_deref().ok();
            for key in &keys {
                journal.complete_claim(key, receipt, &result)?;
            }
            if let Some(receipt) = receipt {
                mark_stored(journal, record_id, receipt)?;
                return Ok(true);
            }
            if fits_in_outbox(&signed) && self.has_outbox_room(journal, Some(record_id))? {
                journal.put_in_outbox(&signed)?;
                return Ok(true);
            }
            journal.remove_from_outbox(record_id)?;
            let lost = NewEvent::RecordLost { task_id: Some(&record.task.task_id), record_id };
            journal.add_event(self.gate_time(journal)?, lost)?;
            Ok(false)
        })?;
        if !is_kept && let Err(cause) = stored {
            return Err(Error::unavailable(format_args!(
                "the action ran, but {record_id} could not be stored, so it cannot be reviewed: {cause}"
            )));
        }
        Ok(Filed { record_id: signed.record_id, record_sha256: envelope.digest(), receipt: stored.ok() })
    }

    pub(crate) fn has_outbox_room(&self, journal: &Journal, record_id: Option<&str>) -> Result<bool> {
        Ok(journal.others_in_outbox(record_id)? < self.config.outbox)
    }

    /// Gives the receipt. Artifacts go first, since a receipt says that all of the record is durable.
    pub(crate) fn put_in_store(&self, record: &SignedRecord) -> Result<String> {
        self.with_store(|store| {
            for bytes in &record.artifacts {
                store.content.put(bytes)?;
            }
            store.append(EntryKind::Record, &record.record_id, &record.envelope)
        })
    }
}

/// The journal keeps the last receipt, so that an audit notices if the store loses its last entries.
pub fn mark_stored(journal: &Journal, record_id: &str, receipt: &str) -> Result<()> {
    journal.remove_from_outbox(record_id)?;
    journal.set_fact(Fact::LastReceipt, receipt)
}
