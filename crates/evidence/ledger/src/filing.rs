//! Signs a record and files it: in the store, or in an outbox while the store is down.

use std::fmt;

use readyproof_evidence_model::Artifact;
use readyproof_json::Digest;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    delivery::{Delivery, KEY_WITHDRAWN},
    draft::Draft,
    error::{Error, ErrorCode, Result},
    ledger::Ledger,
    storage::{
        EntryKind, Fact, Journal, NewEvent, Pending, RecordOfClaim, SharedStorage, SignedRecord, fits_in_outbox,
    },
};

const SMALL_ARTIFACT_BYTES: usize = 64 << 10;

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
        // A shared ledger takes small ones in the record's own commit.
        let is_deferred = self.storage.shared().is_some() && bytes.len() <= SMALL_ARTIFACT_BYTES;
        // After a failure, filing tries again and reports it.
        if is_deferred || self.storage.read_store(|store| store.put_artifact(bytes)).is_err() {
            draft.unstored.push(bytes.into());
        }
        let sha256 = Digest::of_bytes(bytes);
        draft.record.artifacts.push(Artifact { name, sha256, path });
    }

    /// Completes the draft's claims. `result` is what a repeat of them will be told.
    pub fn file(&self, draft: Draft, result: &impl Serialize) -> Result<Filed> {
        let Draft { record, keys, unstored } = draft;
        let result = serde_json::to_string(result)?;
        let key = self.actor(&*self.principals()?)?.key;
        let envelope = record.sign(key);
        let signed = SignedRecord {
            signer: Some(key.public().id()),
            record_id: record.record_id.clone(),
            envelope: serde_json::to_string(&envelope)?,
            artifacts: unstored,
        };
        let receipt = match self.storage.shared() {
            Some(shared) => self.file_on_server(shared, signed, keys, result)?,
            None => self.file_in_folder(&signed, &record.task.task_id, &keys, &result)?,
        };
        Ok(Filed { record_id: record.record_id, record_sha256: envelope.digest(), receipt })
    }

    fn file_on_server(
        &self,
        shared: &SharedStorage,
        record: SignedRecord,
        keys: Vec<String>,
        result: String,
    ) -> Result<Option<String>> {
        let (record_id, envelope) = (record.record_id.clone(), record.envelope.clone());
        let filing = Pending::Filing { owner: self.storage.own_id().into(), record, keys, result };
        match self.deliver(shared, &filing)? {
            Delivery::Stored { receipt } => return Ok(Some(receipt)),
            Delivery::SetAside(reason) => return Err(not_stored(&record_id, reason)),
            Delivery::Done | Delivery::Kept => {}
        }
        // A CI job's folder may not outlive it.
        let stored = self.outlasting_a_restart(|| {
            self.deliver_kept(shared)?;
            self.storage.read_store(|store| store.receipt_of(EntryKind::Record, &record_id, &envelope))
        });
        match stored {
            Ok(Some(receipt)) => Ok(Some(receipt)),
            Err(error) if error.code != ErrorCode::ReviewRefused => Ok(None),
            _ => Err(not_stored(&record_id, "it was set aside; see `readyproof evidence events`")),
        }
    }

    fn file_in_folder(
        &self,
        signed: &SignedRecord,
        task_id: &str,
        keys: &[String],
        result: &str,
    ) -> Result<Option<String>> {
        let record_id = &signed.record_id;
        // A journal that cannot be read must not keep the record from the store.
        let is_withdrawn = self.storage.read(|journal| journal.is_withdrawn(signed.signer)).unwrap_or(false);
        let stored = if is_withdrawn { Err(Error::refused(KEY_WITHDRAWN)) } else { self.put_in_store(signed) };

        let is_kept = self.storage.write(|journal| {
            let receipt = stored.as_deref().ok();
            let of_claim = RecordOfClaim { record_id: Some(record_id), receipt };
            for key in keys {
                journal.complete_claim(key, self.storage.own_id(), &of_claim, result)?;
            }
            if let Some(receipt) = receipt {
                mark_stored(journal, record_id, receipt)?;
                return Ok(true);
            }
            if !is_withdrawn && fits_in_outbox(signed) && self.has_outbox_room(journal, Some(record_id))? {
                journal.put_in_outbox(signed)?;
                return Ok(true);
            }
            journal.remove_from_outbox(record_id)?;
            journal.add_event(self.gate_time(journal)?, NewEvent::RecordLost { task_id: Some(task_id), record_id })?;
            Ok(false)
        })?;
        match stored {
            Err(cause) if !is_kept => Err(not_stored(record_id, cause)),
            stored => Ok(stored.ok()),
        }
    }

    pub(crate) fn has_outbox_room(&self, journal: &Journal, record_id: Option<&str>) -> Result<bool> {
        Ok(journal.others_in_outbox(record_id)? < self.config.outbox)
    }

    /// Gives the receipt. Artifacts go first, since a receipt says that all of the record is durable.
    pub(crate) fn put_in_store(&self, record: &SignedRecord) -> Result<String> {
        self.storage.write_store(|store| {
            for bytes in &record.artifacts {
                store.put_artifact(bytes)?;
            }
            store.append(EntryKind::Record, &record.record_id, &record.envelope)
        })
    }
}

fn not_stored(record_id: &str, cause: impl fmt::Display) -> Error {
    Error::unavailable(format_args!(
        "the action ran, but {record_id} could not be stored, so it cannot be reviewed: {cause}"
    ))
}

/// The journal keeps the last receipt, so that an audit notices if the store loses its last entries.
pub fn mark_stored(journal: &Journal, record_id: &str, receipt: &str) -> Result<()> {
    journal.remove_from_outbox(record_id)?;
    journal.set_fact(Fact::LastReceipt, receipt)
}
