//! A person approves or rejects a record, once: in the ledger, or from an export, to be imported later.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use readyproof_evidence_model::{Envelope, Principals, PrivateKey, Review, Role, Status, Verified};
use readyproof_json::{Digest, parse_strict};
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    error::{Error, Result},
    files::read_file,
    reader::{Reader, Trusted},
    records::Chain,
    storage::{EntryKind, Fact},
    summary::StoredRecord,
};

const MAX_REVIEW_MEBIBYTES: u64 = 1;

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

impl Reader<'_> {
    pub fn review(&self, options: &ReviewOptions) -> Result<StoredRecord> {
        let trusted = self.trust(&options.trust_root)?;
        let key = self.read_personal_key(&options.key)?;
        let chain = self.read_chain(&options.record_id, &trusted)?;
        let review = options.sign(&chain.verified, &trusted.principals, &key, self.now()?)?;
        self.add_review(&review, chain, &trusted)
    }

    /// Takes a review that was signed from an export. It must pass all that one made here would.
    pub fn import_review(&self, file: &Path, trust_root: &Path) -> Result<StoredRecord> {
        let json = parse_strict(read_file(file, MAX_REVIEW_MEBIBYTES)?.as_bytes());
        let envelope: Envelope = json.and_then(serde_json::from_value).map_err(Error::at(file))?;
        let review = envelope.claimed_review().ok_or_else(|| Error::at(file)("it is not a signed review"))?;
        let trusted = self.trust(trust_root)?;
        let chain = self.read_chain(&review.record_id, &trusted)?;
        self.add_review(&envelope, chain, &trusted)
    }

    fn add_review(&self, envelope: &Envelope, chain: Chain, trusted: &Trusted) -> Result<StoredRecord> {
        let Chain { mut verified, number, .. } = chain;
        let record_id = verified.record.record_id.clone();
        verified.add_review(envelope, &trusted.principals).map_err(Error::refused)?;
        match verified.status {
            Status::HeldForHumanReview => return Err(Error::invalid("a review approves or rejects")),
            Status::Rejected => {}
            Status::Approved => {
                refuse_approval(&record_id, &self.obstacles_to_approval(&verified, &trusted.principals)?)?;
                // A rejection could be hiding in any later entry that has been changed.
                self.each_entry_after(number, |entry| entry.envelope().map(drop))?;
            }
        }
        // The gate learns of a withdrawal before its statement has been signed.
        let signer = trusted.principals.all().find(|principal| envelope.is_review_by(&principal.public_key));
        if self.storage.read(|journal| journal.is_withdrawn(signer.map(|signer| signer.public_key.id())))? {
            return Err(Error::refused("the reviewer's key has been withdrawn"));
        }
        let text = serde_json::to_string(envelope)?;
        let receipt = self.storage.write_store(|store| store.append(EntryKind::Review, &record_id, &text))?;
        self.storage.write(|journal| journal.set_fact(Fact::LastReceipt, &receipt))?;
        self.stored_record(self.read_chain(&record_id, trusted)?, &trusted.principals)
    }
}

impl ReviewOptions {
    pub(crate) fn sign(
        &self,
        verified: &Verified,
        principals: &Principals,
        key: &PrivateKey,
        now: Timestamp,
    ) -> Result<Envelope> {
        let Self { record_id, status, digest, note, .. } = self;
        if *status == Status::HeldForHumanReview {
            return Err(Error::invalid("a review approves or rejects"));
        }
        let Some(reviewer) = principals.holder(&key.public(), Role::Reviewer) else {
            return Err(Error::refused("this key is not that of an enrolled reviewer"));
        };
        if principals.withdrawal_of(key.public().id()).is_some() {
            return Err(Error::refused("the reviewer's key has been withdrawn"));
        }
        if verified.record_sha256 != *digest || verified.record.record_id != *record_id {
            return Err(Error::refused(format_args!(
                "that is not the digest of {record_id}; look at the record again"
            )));
        }
        if *status == Status::Approved {
            let failures: Vec<_> = verified.failures.iter().map(|failure| failure.message.clone()).collect();
            refuse_approval(record_id, &failures)?;
        }
        let review = Review {
            record_id: record_id.clone(),
            record_sha256: *digest,
            status: *status,
            reviewer: reviewer.name.clone(),
            reviewed_at: now,
            note: note.clone(),
        };
        Ok(review.sign(key))
    }
}

fn refuse_approval(record_id: &str, obstacles: &[String]) -> Result<()> {
    if obstacles.is_empty() {
        return Ok(());
    }
    Err(Error::refused(format_args!("{record_id} cannot be approved: {}", obstacles.join("; "))))
}
