//! Records a person's decision.

use jiff::Timestamp;
use readyproof_json::parse;

use crate::{
    Project,
    error::{Error, Result},
    fingerprint::Fingerprint,
    scratchpad::{Approval, Entry, Scratchpad},
    status::BatchStanding,
};

impl Project {
    /// The approval's review ID says which batch it is for.
    pub fn approve(&self, approval_json: &str, batch: Option<&str>) -> Result<BatchStanding> {
        let approval: Approval = parse("approval", approval_json)?;
        for batch in self.batches(batch)? {
            let review = batch.review(&[])?;
            if review.review_id.0 != approval.review_id {
                continue;
            }
            batch.check(&approval)?;
            return Scratchpad::update(&self.state, |scratchpad| {
                let approved_at = Timestamp::now();
                let entry = match scratchpad.batches.remove(batch.name) {
                    Some(same) if same.approval.review_id == approval.review_id => {
                        Entry { approval, approved_at, ..same }
                    }
                    _ => Entry {
                        approval,
                        approved_at,
                        review,
                        observed_at: None,
                        observations: Vec::new(),
                        fingerprint: Fingerprint::of(&batch),
                    },
                };
                scratchpad.batches.insert(batch.name.into(), entry);
                batch.standing(scratchpad)
            });
        }
        Err(Error::new(
            "STALE_REVIEW",
            "that is not a current review ID; run `readyproof inspect`, and review what it shows",
        ))
    }
}
