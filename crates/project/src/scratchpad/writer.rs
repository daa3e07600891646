//! Changes the scratchpad, under a lock. Each file is replaced in one step, and the files are written in an
//! order that is sound wherever a kill stops it.

use std::{collections::BTreeMap, fs::File, mem};

use readyproof_files::{Readers, StateFolder, remove_many, write_many, write_whole};

use super::{
    Reader,
    files::{FINGERPRINTS, FOLDER, FORMAT_VERSION, HEAD, Head, as_line, file_name, read_lines, read_records},
    records::{ApprovalRecord, FingerprintRecord, Record, VerificationRecord},
};
use crate::{
    error::{Error, Result},
    inputs::SharedInputs,
    project::Project,
    state::{lock_file, writable},
};

/// They only explain changes, so an old one can go.
const MAX_FINGERPRINTS: usize = 20;
const MERGE_RULES: &str = "# When two branches rewrite a line, keep both. readyproof reads the latest that applies.\n\
                           *.jsonl merge=union\n";

pub struct Writer<'p> {
    pub reader: Reader<'p>,
    _lock: File,
}

impl<'p> Writer<'p> {
    /// Waits for other writers, and changes nothing yet.
    pub fn open(project: &'p Project) -> Result<Self> {
        let lock = lock_file(&project.state, HEAD)?;
        lock.lock().map_err(Error::writing(&project.state.path(HEAD)))?;
        Ok(Self { reader: Reader::open(project)?, _lock: lock })
    }

    pub fn save_approvals(&mut self, records: &[ApprovalRecord], shared: &SharedInputs) -> Result<()> {
        self.prepare()?;
        self.add_fingerprint(shared)?;
        self.write(records)?;
        self.drop_replaced_entries()
    }

    /// Once this returns, not even a power cut brings the observations back.
    pub fn withdraw_observations(&mut self, test_ids: &[&str]) -> Result<()> {
        self.prepare()?;
        let folder = self.state().path(VerificationRecord::FOLDER);
        remove_many(&folder, test_ids.iter().map(|test_id| file_name(test_id))).map_err(Error::writing(&folder))
    }

    /// A verification that began later, under another batch's lock, keeps its place.
    pub fn save_verifications(&mut self, records: Vec<VerificationRecord>) -> Result<()> {
        self.prepare()?;
        let mut latest = Vec::new();
        for record in records {
            let stored = read_records::<VerificationRecord>(self.state(), &record.test_id)?;
            if stored.iter().all(|stored| stored.observed_at <= record.observed_at) {
                latest.push(record);
            }
        }
        self.write(&latest)
    }

    /// Brings the scratchpad to this format, and has git track and merge it.
    fn prepare(&mut self) -> Result<()> {
        let state = self.state();
        state.track_scratchpad_folder().map_err(Error::writing(&state.path(".gitignore")))?;
        // From here on an older release refuses to write, so the entries cannot change while they are copied.
        if self.reader.head.as_ref().is_none_or(|head| head.format_version != FORMAT_VERSION) {
            let batches = self.reader.head.take().map_or_else(BTreeMap::new, |head| head.batches);
            self.reader.head = Some(Head { format_version: FORMAT_VERSION, batches });
            self.write_head()?;
        }
        let merge_rules = format!("{FOLDER}/.gitattributes");
        if !state.path(&merge_rules).exists() {
            self.write_file(&merge_rules, MERGE_RULES)?;
        }
        self.migrate()
    }

    fn migrate(&mut self) -> Result<()> {
        let mut approvals = Vec::new();
        let mut verifications = Vec::new();
        for (test_id, records) in mem::take(&mut self.reader.migration.records) {
            // A damaged file is an error, and must not be written over.
            read_records::<VerificationRecord>(self.state(), &test_id)?;
            approvals.extend(records.approvals);
            verifications.extend(records.verifications);
        }
        if !approvals.is_empty() {
            self.add_fingerprint(&*self.reader.project.shared_inputs(None)?)?;
            // An entry stops speaking for a scenario once that has an approval file, so those come last.
            self.write(&verifications)?;
            self.write(&approvals)?;
        }
        self.drop_replaced_entries()
    }

    fn drop_replaced_entries(&mut self) -> Result<()> {
        let Some(head) = &mut self.reader.head else { return Ok(()) };
        let count = head.batches.len();
        head.batches.retain(|_, entry| !entry.is_replaced(self.reader.project));
        if head.batches.len() < count { self.write_head() } else { Ok(()) }
    }

    fn add_fingerprint(&self, shared: &SharedInputs) -> Result<()> {
        let mut records = read_lines::<FingerprintRecord>(&self.state().path(FINGERPRINTS))?;
        if records.iter().any(|record| record.project == shared.id) {
            return Ok(());
        }
        records.push(FingerprintRecord { project: shared.id.clone(), fingerprint: shared.fingerprint.clone() });
        let latest = &records[records.len().saturating_sub(MAX_FINGERPRINTS)..];
        self.write_file(FINGERPRINTS, &latest.iter().map(as_line).collect::<String>())
    }

    fn write<R: Record>(&self, records: &[R]) -> Result<()> {
        let folder = self.state().path(R::FOLDER);
        let files = records.iter().map(|record| (file_name(record.test_id()), as_line(record))).collect();
        write_many(&folder, &files, &self.state().path("staging")).map_err(Error::writing(&folder))
    }

    fn write_head(&self) -> Result<()> {
        let json = serde_json::to_string_pretty(&self.reader.head).expect("an entry has only string keys");
        self.write_file(HEAD, &(json + "\n"))
    }

    fn write_file(&self, name: &str, text: &str) -> Result<()> {
        let path = writable(self.state(), name)?;
        write_whole(&path, text.as_bytes(), Readers::Anyone).map_err(Error::writing(&path))
    }

    fn state(&self) -> &'p StateFolder {
        &self.reader.project.state
    }
}
