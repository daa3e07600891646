//! A person approves or rejects a record, once.

use std::path::PathBuf;

use readyproof_evidence_model::{Review, Role, Status};
use readyproof_json::Digest;
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    error::{Error, Result},
    ledger::Ledger,
    storage::{EntryKind, Fact},
    summary::StoredRecord,
};

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ReviewOptions {
    pub record_id: String,
    #[ts(type = "'approved' | 'rejected'")]
    pub status: Status,
    /// The `record_sha256` of what the reviewer looked at.
    pub digest: Digest,
    /// Signed with the review.
    #[ts(optional)]
    pub note: Option<String>,
    /// The path of the reviewer's private key.
    pub key: PathBuf,
    /// The path of the owner's public key.
    pub trust_root: PathBuf,
}

impl Ledger {
    pub fn review(&self, options: ReviewOptions) -> Result<StoredRecord> {
        let ReviewOptions { record_id, status, digest, note, key, trust_root } = options;
        if status == Status::HeldForHumanReview {
            return Err(Error::invalid("a review approves or rejects"));
        }
        let principals = self.principals_under(&trust_root)?;
        let key = self.read_personal_key(&key)?;
        let Some(reviewer) = principals.holder(&key.public(), Role::Reviewer) else {
            return Err(Error::refused("this key is not that of an enrolled reviewer"));
        };
        self.audit()?;
        let verified = self.read_chain(&record_id, &principals)?.verified;
        if verified.record_sha256 != digest {
            return Err(Error::refused(format_args!(
                "that is not the digest of {record_id}; look at the record again"
            )));
        }
        let obstacles = self.obstacles_to_approval(&verified, &principals)?;
        if status == Status::Approved && !obstacles.is_empty() {
            return Err(Error::refused(format_args!("{record_id} cannot be approved: {}", obstacles.join("; "))));
        }

        let review = Review {
            record_id: record_id.clone(),
            record_sha256: digest,
            status,
            reviewer: reviewer.name.clone(),
            reviewed_at: (self.clock)(),
            note,
        };
        let envelope = serde_json::to_string(&review.sign(&key))?;
        let receipt = self.with_store(|store| store.append(EntryKind::Review, &record_id, &envelope))?;
        self.journal.write(|journal| journal.set_fact(Fact::LastReceipt, &receipt))?;
        self.stored_record(&record_id, &principals)
    }
}
