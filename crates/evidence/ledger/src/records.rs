//! Reads records from the store. Every read verifies, so nothing tampered with is shown.

use std::path::{Path, PathBuf};

use readyproof_evidence_model::{Principals, Record, Verified};
use readyproof_files::{Readers, write_whole};
use serde::Serialize;

use crate::{
    error::{Error, Result},
    files::digest_of_file,
    incident::open_incident,
    ledger::Ledger,
    storage::{Entry, EntryKind, Fact},
    summary::StoredRecord,
};

/// A record's entries in the store, once their signatures and its artifacts have been checked.
pub(crate) struct Chain {
    pub verified: Verified,
    record: Entry,
    review: Option<Entry>,
}

#[derive(Serialize)]
struct ReportPage {
    records: Vec<StoredRecord>,
}

impl Ledger {
    /// Every record, oldest first. Without a trust root the configured one is used, and since the acting
    /// identity can change that, no review counts.
    pub fn records(&self, trust_root: Option<&Path>) -> Result<Vec<StoredRecord>> {
        let principals = match trust_root {
            Some(trust_root) => self.principals_under(trust_root)?,
            None => self.principals_under(&self.configured_trust_root()?)?,
        };
        let mut records = Vec::new();
        for record_id in self.audit()? {
            let mut record = self.stored_record(&record_id, &principals)?;
            if trust_root.is_none() {
                record.withhold_review();
            }
            records.push(record);
        }
        Ok(records)
    }

    pub fn record(&self, record_id: &str, trust_root: &Path) -> Result<StoredRecord> {
        self.audit()?;
        self.stored_record(record_id, &self.principals_under(trust_root)?)
    }

    /// One DSSE envelope to a line, with all that `verify_export` needs but the trust root.
    pub fn export(&self, record_id: &str, trust_root: &Path) -> Result<String> {
        let principals = self.principals_under(trust_root)?;
        self.audit()?;
        let chain = self.read_chain(record_id, &principals)?;
        let mut envelopes = principals.enrolments();
        envelopes.extend(chain.verified.record.admissions.iter().map(|admission| &admission.decision));
        envelopes.push(&chain.record.envelope);
        envelopes.extend(chain.review.as_ref().map(|review| &review.envelope));
        envelopes.into_iter().map(|envelope| Ok(serde_json::to_string(envelope)? + "\n")).collect()
    }

    /// Writes an HTML page of every record, and gives its path.
    pub fn report(&self, trust_root: &Path, output: Option<PathBuf>) -> Result<PathBuf> {
        let page = ReportPage { records: self.records(Some(trust_root))? };
        let html = readyproof_report::html(&page).map_err(Error::invalid)?;
        let path = output.unwrap_or_else(|| self.state.path("evidence.html"));
        write_whole(&path, html.as_bytes(), Readers::Owner).map_err(Error::at(&path))?;
        Ok(path)
    }

    /// Checks every receipt in the store, and gives the records' ids. Call it before reading even one
    /// record, since a removed review would not show in that record alone.
    pub(crate) fn audit(&self) -> Result<Vec<String>> {
        let last_known = self.journal.read(|journal| journal.fact(Fact::LastReceipt))?;
        self.with_store(|store| store.audit(last_known.as_deref()))
    }

    pub(crate) fn read_chain(&self, record_id: &str, principals: &Principals) -> Result<Chain> {
        let not_authentic = |problem: String| Error::not_authentic(format_args!("{record_id}: {problem}"));
        self.with_store(|store| {
            let Some(record) = store.entry(EntryKind::Record, record_id)? else {
                return Err(Error::invalid(format_args!("the store has no record {record_id}")));
            };
            let review = store.entry(EntryKind::Review, record_id)?;
            let review_envelope = review.as_ref().map(|review| &review.envelope);
            let verified = Verified::new(&record.envelope, review_envelope, principals).map_err(not_authentic)?;
            if verified.record.record_id != record_id {
                return Err(not_authentic("another record is stored under its name".into()));
            }
            for artifact in &verified.record.artifacts {
                if let Err(error) = store.content.read(artifact.sha256) {
                    return Err(not_authentic(format!("its stored `{}`: {error}", artifact.name)));
                }
            }
            Ok(Chain { verified, record, review })
        })
    }

    pub(crate) fn stored_record(&self, record_id: &str, principals: &Principals) -> Result<StoredRecord> {
        let Chain { verified, record, .. } = self.read_chain(record_id, principals)?;
        let obstacles = self.obstacles_to_approval(&verified, principals)?;
        Ok(StoredRecord {
            review_ready: obstacles.is_empty() && verified.review.is_none(),
            obstacles,
            bundle: verified.bundle(&record.receipt),
            receipt: record.receipt,
            verified: verified.into(),
        })
    }

    /// What keeps an authentic record from being approved now.
    pub(crate) fn obstacles_to_approval(&self, verified: &Verified, principals: &Principals) -> Result<Vec<String>> {
        let mut obstacles: Vec<_> = verified.failures.iter().map(|failure| failure.message.clone()).collect();
        for path in self.changed_inputs(&verified.record) {
            obstacles.push(format!("{path} is no longer what was evaluated"));
        }
        self.journal.read(|journal| {
            if open_incident(journal, &verified.record.task.task_id, principals)?.is_some() {
                obstacles.push(format!("its task is revoked; see {}", self.runbook()));
            }
            if journal.claim_number(&verified.first_decision().idempotency_key)?.is_none() {
                obstacles.push(
                    "the gate in this folder did not admit it, so a breach would not show here; review where it ran"
                        .into(),
                );
            }
            Ok(obstacles)
        })
    }

    /// The paths of a record's inputs that are no longer what was evaluated.
    pub(crate) fn changed_inputs<'r>(&self, record: &'r Record) -> Vec<&'r str> {
        let mut changed = Vec::new();
        for artifact in &record.artifacts {
            if let Some(path) = &artifact.path
                && digest_of_file(&self.root.join(path)).ok() != Some(artifact.sha256)
            {
                changed.push(path.as_str());
            }
        }
        changed
    }
}
