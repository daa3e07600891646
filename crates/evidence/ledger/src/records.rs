//! Reads records from the store. Every read verifies what it shows, so nothing tampered with is shown.

use std::path::{Path, PathBuf};

use readyproof_evidence_model::{Envelope, ExportedFile, Principals, Record, Verified};
use readyproof_files::{Readers, write_whole};
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    artifacts::write_artifacts,
    error::{Error, ErrorCode, Result},
    files::digest_of_file,
    incident::open_incident,
    ledger::Ledger,
    listing::ReportEntry,
    offline::MAX_EXPORT_MEBIBYTES,
    reader::{Reader, Trusted},
    storage::{Entry, EntryKind, Store},
    summary::StoredRecord,
};

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct RecordOptions {
    pub record_id: String,
    /// The path of the owner's public key.
    pub trust_root: PathBuf,
    /// A new folder, to write the record's artifacts in.
    pub files: Option<PathBuf>,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ExportOptions {
    pub record_id: String,
    /// The path of the owner's public key.
    pub trust_root: PathBuf,
    /// Adds the artifacts, so that the record can be reviewed from the export alone.
    pub for_review: Option<bool>,
}

/// A record's entries in the store, once their receipts, their signatures and its artifacts have been checked.
pub(crate) struct Chain {
    pub verified: Verified,
    pub number: i64,
    receipt: String,
    record: Envelope,
    review: Option<Envelope>,
}

#[derive(Serialize)]
struct ReportPage {
    records: Vec<ReportEntry>,
}

impl Reader<'_> {
    pub fn record(&self, options: &RecordOptions) -> Result<StoredRecord> {
        let trusted = self.trust(&options.trust_root)?;
        let chain = self.read_chain(&options.record_id, &trusted)?;
        if let Some(folder) = &options.files {
            write_artifacts(folder, &chain.verified.record.artifacts, |digest| self.artifact(digest))?;
        }
        self.stored_record(chain, &trusted.principals)
    }

    /// One DSSE envelope to a line, with all that `verify_export` needs but the trust root.
    pub fn export(&self, options: &ExportOptions) -> Result<String> {
        let trusted = self.trust(&options.trust_root)?;
        let chain = self.read_chain(&options.record_id, &trusted)?;
        let record = &chain.verified.record;
        let mut envelopes = trusted.principals.statements();
        envelopes.extend(record.admissions.iter().map(|admission| &admission.decision));
        envelopes.push(&chain.record);
        envelopes.extend(&chain.review);
        let mut text = String::new();
        for envelope in envelopes {
            text += &(serde_json::to_string(envelope)? + "\n");
        }
        if options.for_review != Some(true) {
            return Ok(text);
        }
        for artifact in &record.artifacts {
            text += &(serde_json::to_string(&ExportedFile::new(&self.artifact(artifact.sha256)?))? + "\n");
            if text.len() as u64 > MAX_EXPORT_MEBIBYTES << 20 {
                let problem =
                    format_args!("an export holds at most {MAX_EXPORT_MEBIBYTES} MiB; review it in the store");
                return Err(Error::new(ErrorCode::LimitExceeded, problem));
            }
        }
        Ok(text)
    }

    /// Writes an HTML page of every record, and gives its path.
    pub fn report(&self, trust_root: &Path, output: Option<PathBuf>) -> Result<PathBuf> {
        let Some(path) = output.or(self.project.map(|project| project.state.path("evidence.html"))) else {
            return Err(Error::invalid("name the report's file, since there is no project to keep it in"));
        };
        let page = ReportPage { records: self.report_entries(trust_root)? };
        let html = readyproof_report::html(&page).map_err(Error::invalid)?;
        write_whole(&path, html.as_bytes(), Readers::Owner).map_err(Error::at(&path))?;
        Ok(path)
    }

    pub(crate) fn read_chain(&self, record_id: &str, trusted: &Trusted) -> Result<Chain> {
        match self.storage.read_store(|store| store.entry(EntryKind::Record, record_id))? {
            Some(entry) => self.chain_of(&entry, trusted),
            None if trusted.missing_up_to > 0 => Err(Error::not_authentic(format_args!(
                "the store has no record {record_id}, and entries have been removed from it"
            ))),
            None => Err(Error::invalid(format_args!("the store has no record {record_id}"))),
        }
    }

    pub(crate) fn chain_of(&self, entry: &Entry, trusted: &Trusted) -> Result<Chain> {
        let record_id = &entry.record_id;
        let not_authentic = |problem: &str| Error::not_authentic(format_args!("{record_id}: {problem}"));
        let record = entry.envelope()?;
        self.storage.read_store(|store| {
            let review = store.entry(EntryKind::Review, record_id)?.map(|review| review.envelope()).transpose()?;
            if review.is_none() && entry.number < trusted.missing_up_to {
                return Err(not_authentic("a later entry has been changed or removed, which may have been its review"));
            }
            let verified = Verified::new(&record, review.as_ref(), &trusted.principals)
                .map_err(|problem| not_authentic(&problem))?;
            if verified.record.record_id != *record_id {
                return Err(not_authentic("another record is stored under its name"));
            }
            if !is_before_any_withdrawal(store, entry, verified.actor_key_id, &trusted.principals)? {
                return Err(not_authentic("it was not in the ledger when its actor's key was withdrawn"));
            }
            for artifact in &verified.record.artifacts {
                if let Err(error) = store.artifact(artifact.sha256)? {
                    return Err(not_authentic(&format!("its stored `{}`: {error}", artifact.name)));
                }
            }
            Ok(Chain { verified, number: entry.number, receipt: entry.receipt.clone(), record, review })
        })
    }

    pub(crate) fn stored_record(&self, chain: Chain, principals: &Principals) -> Result<StoredRecord> {
        let Chain { verified, receipt, .. } = chain;
        let obstacles = self.obstacles_to_approval(&verified, principals)?;
        Ok(StoredRecord {
            review_ready: obstacles.is_empty() && verified.review.is_none(),
            obstacles,
            bundle: verified.bundle(&receipt),
            receipt,
            verified: verified.into(),
        })
    }

    /// What keeps an authentic record from being approved now.
    pub(crate) fn obstacles_to_approval(&self, verified: &Verified, principals: &Principals) -> Result<Vec<String>> {
        let mut obstacles: Vec<_> = verified.failures.iter().map(|failure| failure.message.clone()).collect();
        for path in self.project.map(|project| project.changed_inputs(&verified.record)).unwrap_or_default() {
            obstacles.push(format!("{path} is no longer what was evaluated"));
        }
        self.storage.read(|journal| {
            let task_id = &verified.record.task.task_id;
            journal.expect_last_incident(task_id);
            let claim = journal.claim_number(&verified.first_decision().idempotency_key)?;
            if open_incident(journal, task_id, principals)?.is_some() {
                obstacles.push(format!("its task is revoked; see {}", self.runbook()));
            }
            if claim.is_none() {
                obstacles.push(
                    "the gate in this folder did not admit it, so a breach would not show here; review where it ran"
                        .into(),
                );
            }
            Ok(obstacles)
        })
    }

    fn artifact(&self, digest: Digest) -> Result<Vec<u8>> {
        self.storage.read_store(|store| store.artifact(digest))?.map_err(Error::not_authentic)
    }
}

/// The times in a record are its actor's word, so its place in the ledger decides.
fn is_before_any_withdrawal(store: &Store, entry: &Entry, key_id: Digest, principals: &Principals) -> Result<bool> {
    let Some(withdrawal) = principals.withdrawal_of(key_id) else { return Ok(true) };
    if entry.number > withdrawal.last_entry {
        return Ok(false);
    }
    let last = store.entries_after(withdrawal.last_entry - 1, 1)?;
    Ok(last.first().is_some_and(|last| last.receipt == withdrawal.last_receipt))
}

impl Ledger {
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
