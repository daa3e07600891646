//! Lists records a page at a time, and audits the whole chain. A bad entry is a finding, and hides no other.

use std::path::{Path, PathBuf};

use readyproof_evidence_model::Status;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    error::{Error, ErrorCode, Result},
    ledger::Ledger,
    reader::{Reader, Trusted},
    storage::{Entry, EntryKind, Selection},
    summary::StoredRecord,
};

const DEFAULT_PAGE: u32 = 50;
const LARGEST_PAGE: u32 = 1000;
/// How many entries are read at once when all are wanted.
pub(crate) const BATCH: u32 = 1000;

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ListOptions {
    /// The path of the owner's public key.
    pub trust_root: PathBuf,
    pub task_id: Option<String>,
    pub status: Option<Status>,
    /// The `next` of the page before. Without it, the page ends with the latest record.
    pub before: Option<i64>,
    /// At most 1000. @default 50
    pub limit: Option<u32>,
}

#[derive(Serialize, TS)]
pub struct RecordPage {
    /// The oldest first.
    pub records: Vec<StoredRecord>,
    pub problems: Vec<Problem>,
    /// The `before` for the page of older records. Null if there are none.
    pub next: Option<i64>,
}

/// Something in the ledger or the registry that is not authentic.
#[derive(Serialize, TS)]
#[ts(rename = "LedgerProblem")]
pub struct Problem {
    /// Null unless it is about one record.
    pub record_id: Option<String>,
    pub problem: String,
}

/// What an audit found in one stretch of the chain.
#[derive(Serialize, TS)]
pub struct AuditStep {
    /// The number of the last entry that it checked. The next step starts after it.
    pub checked: i64,
    pub entries: i64,
    pub problems: Vec<Problem>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum ReportEntry {
    Record(Box<StoredRecord>),
    Problem(Problem),
}

impl Reader<'_> {
    pub fn list(&self, options: &ListOptions) -> Result<RecordPage> {
        let limit = options.limit.unwrap_or(DEFAULT_PAGE);
        if !(1..=LARGEST_PAGE).contains(&limit) {
            return Err(Error::invalid(format_args!("a page holds from 1 to {LARGEST_PAGE} records")));
        }
        let trusted = self.trust(&options.trust_root)?;
        let selection = Selection {
            task_id: options.task_id.as_deref(),
            status: options.status,
            before: options.before.unwrap_or(i64::MAX),
            // One more shows whether there is another page.
            limit: limit + 1,
        };
        let mut entries = self.storage.read_store(|store| store.select(&selection))?;
        let has_more = entries.len() > limit as usize;
        entries.truncate(limit as usize);
        let next = entries.last().filter(|_| has_more).map(|oldest| oldest.number);
        let mut page = RecordPage { records: Vec::new(), problems: general_problems(&trusted), next };
        for entry in entries.iter().rev() {
            match self.listed(entry, &trusted)? {
                ReportEntry::Record(record) => page.records.push(*record),
                ReportEntry::Problem(problem) => page.problems.push(problem),
            }
        }
        Ok(page)
    }

    /// Checks the receipts, signatures and artifacts of the next entries after the one numbered `after`.
    pub fn audit(&self, trust_root: &Path, after: i64) -> Result<AuditStep> {
        let trusted = self.trust(trust_root)?;
        let mut problems = if after == 0 { general_problems(&trusted) } else { Vec::new() };
        let ((last, _), entries) =
            self.storage.read_store(|store| Ok((store.last()?, store.entries_after(after, BATCH)?)))?;
        for entry in &entries {
            let checked = match entry.kind() {
                EntryKind::Record => self.chain_of(entry, &trusted).map(drop),
                EntryKind::Review => self.check_review(entry),
            };
            if let Err(error) = checked {
                problems.push(problem_of(entry, error)?);
            }
        }
        let checked = entries.last().map_or(last, |entry| entry.number);
        Ok(AuditStep { checked, entries: last.max(checked), problems })
    }

    /// Every record, the oldest first. It fails if anything in the ledger is not authentic.
    pub fn records(&self, trust_root: &Path) -> Result<Vec<StoredRecord>> {
        let as_record = |entry| match entry {
            ReportEntry::Record(record) => Ok(*record),
            ReportEntry::Problem(Problem { problem, .. }) => Err(Error::not_authentic(problem)),
        };
        self.report_entries(trust_root)?.into_iter().map(as_record).collect()
    }

    /// Every record and every problem, the oldest first.
    pub(crate) fn report_entries(&self, trust_root: &Path) -> Result<Vec<ReportEntry>> {
        let trusted = self.trust(trust_root)?;
        let mut listed = Vec::new();
        self.each_entry_after(0, |entry| {
            if entry.kind() == EntryKind::Record {
                listed.push(self.listed(entry, &trusted)?);
            } else if let Err(error) = self.check_review(entry) {
                listed.push(ReportEntry::Problem(problem_of(entry, error)?));
            }
            Ok(())
        })?;
        listed.extend(general_problems(&trusted).into_iter().map(ReportEntry::Problem));
        Ok(listed)
    }

    pub(crate) fn each_entry_after(&self, mut number: i64, mut visit: impl FnMut(&Entry) -> Result<()>) -> Result<()> {
        loop {
            let entries = self.storage.read_store(|store| store.entries_after(number, BATCH))?;
            let Some(last) = entries.last() else { return Ok(()) };
            number = last.number;
            entries.iter().try_for_each(&mut visit)?;
        }
    }

    fn listed(&self, entry: &Entry, trusted: &Trusted) -> Result<ReportEntry> {
        match self.chain_of(entry, trusted).and_then(|chain| self.stored_record(chain, &trusted.principals)) {
            Ok(record) => Ok(ReportEntry::Record(record.into())),
            Err(error) => problem_of(entry, error).map(ReportEntry::Problem),
        }
    }

    /// Its signature is checked with its record.
    fn check_review(&self, entry: &Entry) -> Result<()> {
        entry.envelope()?;
        if self.storage.read_store(|store| store.has_record(&entry.record_id))? {
            return Ok(());
        }
        Err(Error::not_authentic(format_args!("{} has a review, and no record", entry.record_id)))
    }
}

impl Ledger {
    /// For a project's report. Without a trust root the configured one is used, and since the acting
    /// identity can change that, no review counts.
    pub fn records(&self, trust_root: Option<&Path>) -> Result<Vec<ReportEntry>> {
        if let Some(trust_root) = trust_root {
            return self.reader().report_entries(trust_root);
        }
        let mut entries = self.reader().report_entries(&self.configured_trust_root()?)?;
        for entry in &mut entries {
            if let ReportEntry::Record(record) = entry {
                record.withhold_review();
            }
        }
        Ok(entries)
    }
}

fn general_problems(trusted: &Trusted) -> Vec<Problem> {
    trusted.problems.iter().map(|problem| Problem { record_id: None, problem: problem.clone() }).collect()
}

/// Any other error, such as a lost connection, says nothing about the entry.
fn problem_of(entry: &Entry, error: Error) -> Result<Problem> {
    if error.code != ErrorCode::NotAuthentic {
        return Err(error);
    }
    Ok(Problem { record_id: Some(entry.record_id.clone()), problem: error.message })
}
