//! Records a person's decisions.

use std::collections::HashMap;

use jiff::Timestamp;
use readyproof_readiness::Approval;

use crate::{
    batch::Batch,
    error::{Error, Result},
    project::Project,
    scratchpad::Entry,
    status::BatchStatus,
};

impl Project {
    /// Each approval's review ID says which batch it is for. All are recorded in one write, or none is.
    pub fn approve(&self, approvals: Vec<Approval>, only_batch: Option<&str>) -> Result<Vec<BatchStatus>> {
        let candidates = self.batches(only_batch)?;
        let mut unseen = candidates.iter();
        let mut by_review_id = HashMap::new();
        let mut approved = Vec::new();
        for approval in approvals {
            // Batches are inspected only as far as needed, so a fault in a later one does not stand in the way.
            while !by_review_id.contains_key(&approval.review_id) {
                let batch = unseen.next().ok_or_else(|| {
                    Error::stale("that is not a current review ID; run `readyproof inspect`, and review what it shows")
                })?;
                by_review_id.insert(batch.inspection()?.review_id(), batch);
            }
            let batch = by_review_id[&approval.review_id];
            batch.inspection()?.check_approval(&approval)?;
            approved.push((batch, approval));
        }

        self.scratchpad.update(|entries| {
            let mut statuses = Vec::new();
            for (batch, approval) in approved {
                let entry = approved_entry(batch, approval, entries.get(batch.name))?;
                entries.set(batch.name, &entry);
                statuses.push(batch.status(Some(&entry))?);
            }
            Ok(statuses)
        })
    }
}

/// Approving the same review again keeps its observations.
fn approved_entry(batch: &Batch, approval: Approval, stored: Option<Entry>) -> Result<Entry> {
    let approved_at = Timestamp::now();
    if let Some(stored) = stored
        && stored.approval.review_id == approval.review_id
    {
        return Ok(Entry { approval, approved_at, ..stored });
    }
    Ok(Entry {
        approval,
        approved_at,
        review: batch.inspection()?.review(&[]),
        observed_at: None,
        observations: Vec::new(),
        fingerprint: batch.fingerprint()?,
    })
}
