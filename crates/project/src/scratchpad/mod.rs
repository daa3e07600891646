//! The scratchpad: each scenario's approval and observations, and nothing else.
//!
//! A scenario has one file for each, so that git can merge the work of two branches, and so that a verification
//! never rewrites an approval. Reading takes no lock and writes nothing.

mod by_batch;
mod files;
mod migration;
mod records;
mod writer;

use std::sync::OnceLock;

use readyproof_readiness::ReviewId;

pub use self::{
    by_batch::Scratchpad,
    records::{ApprovalRecord, VerificationRecord},
    writer::Writer,
};
use self::{
    files::{FINGERPRINTS, Head, read_head, read_lines, read_records},
    migration::{BatchEntry, Migration},
    records::FingerprintRecord,
};
use crate::{
    error::Result,
    fingerprint::{ScenarioFingerprint, SharedFingerprint},
    project::Project,
};

/// Reads each scenario's files as they are asked for.
pub struct Reader<'p> {
    project: &'p Project,
    head: Option<Head>,
    migration: Migration,
    fingerprints: OnceLock<Vec<FingerprintRecord>>,
}

/// What is stored about one scenario, each list from the oldest.
#[derive(Clone)]
pub struct Records {
    pub approvals: Vec<ApprovalRecord>,
    pub verifications: Vec<VerificationRecord>,
}

/// What a scenario was like when it was last approved.
pub struct LastApproved {
    /// Leads to the shared fingerprint.
    pub project: ReviewId,
    pub base_url_pattern: Option<String>,
    pub fingerprint: ScenarioFingerprint,
}

impl<'p> Reader<'p> {
    pub fn open(project: &'p Project) -> Result<Self> {
        let head = read_head(&project.state)?;
        let migration = match &head {
            Some(head) => Migration::of(&head.batches, project)?,
            None => Migration::default(),
        };
        Ok(Self { project, head, migration, fingerprints: OnceLock::new() })
    }

    pub fn records(&self, test_id: &str) -> Result<Records> {
        let mut approvals = read_records::<ApprovalRecord>(&self.project.state, test_id)?;
        let mut verifications = read_records::<VerificationRecord>(&self.project.state, test_id)?;
        if approvals.is_empty()
            && let Some(migrated) = self.migration.records.get(test_id)
        {
            return Ok(migrated.clone());
        }
        approvals.sort_by_key(|record| record.approved_at);
        verifications.sort_by_key(|record| record.observed_at);
        Ok(Records { approvals, verifications })
    }

    /// `approvals` are the scenario's own.
    pub fn last_approved(&self, test_id: &str, mut approvals: Vec<ApprovalRecord>) -> Option<LastApproved> {
        if let Some(ApprovalRecord { inputs, base_url_pattern, fingerprint, .. }) = approvals.pop() {
            return Some(LastApproved { project: inputs.project, base_url_pattern, fingerprint });
        }
        let entry = self.head.as_ref()?.batches.get(self.migration.sources.get(test_id)?)?;
        Some(LastApproved {
            project: entry.approval.review_id.clone(),
            base_url_pattern: None,
            fingerprint: entry.scenario_fingerprint(test_id),
        })
    }

    /// Only the latest are kept.
    pub fn shared_fingerprint(&self, project: &ReviewId) -> Result<Option<SharedFingerprint>> {
        if let Some((_, entry)) = self.unmigrated().find(|(_, entry)| entry.approval.review_id == *project) {
            return Ok(Some(entry.shared_fingerprint()));
        }
        if self.fingerprints.get().is_none() {
            self.fingerprints.set(read_lines(&self.project.state.path(FINGERPRINTS))?).ok();
        }
        let mut known = self.fingerprints.get().into_iter().flatten();
        Ok(known.find(|record| record.project == *project).map(|record| record.fingerprint.clone()))
    }

    fn unmigrated(&self) -> impl Iterator<Item = (&String, &BatchEntry)> {
        self.head.iter().flat_map(|head| &head.batches)
    }
}
