//! What is stored, gathered by batch for scripts.

use std::collections::BTreeMap;

use jiff::Timestamp;
use readyproof_readiness::{Approval, Observation, Review};
use serde::Serialize;
use ts_rs::TS;

use super::{Reader, files::FORMAT_VERSION, migration::BatchEntry};
use crate::{batch::Batch, error::Result, project::Project, status::latest_approval};

/// What is stored, whether or not it still counts. `inspect` says what does.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Scratchpad {
    #[ts(type = "2")]
    format_version: u64,
    batches: BTreeMap<String, Entry>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ScratchpadEntry")]
struct Entry {
    /// The latest that one of its scenarios has.
    approval: Approval,
    #[ts(as = "String")]
    approved_at: Timestamp,
    review: Review,
    /// When the oldest observations were begun. Null while the batch is unverified.
    #[ts(as = "Option<String>")]
    observed_at: Option<Timestamp>,
    observations: Vec<Observation>,
}

impl Project {
    pub fn scratchpad(&self) -> Result<Scratchpad> {
        let reader = Reader::open(self)?;
        let mut batches: BTreeMap<_, _> = reader.unmigrated().map(|(name, old)| (name.clone(), old.into())).collect();
        for batch in self.batches(None)? {
            if let Some(entry) = Entry::of(&batch, &reader)? {
                batches.insert(batch.name.into(), entry);
            }
        }
        Ok(Scratchpad { format_version: FORMAT_VERSION, batches })
    }
}

impl Entry {
    /// `None` if none of its scenarios was ever approved.
    fn of(batch: &Batch, reader: &Reader) -> Result<Option<Self>> {
        let mut approvals = Vec::new();
        let mut verifications = Vec::new();
        for scenario in &batch.scenarios {
            let mut records = reader.records(scenario.id())?;
            approvals.extend(records.approvals.pop());
            verifications.extend(records.verifications.pop());
        }
        let Some((approval, approved_at)) = latest_approval(&Vec::from_iter(&approvals)) else { return Ok(None) };
        Ok(Some(Self {
            approval,
            approved_at,
            review: batch.review(&batch.states(reader)?)?,
            observed_at: verifications.iter().map(|record| record.observed_at).min(),
            observations: verifications.into_iter().flat_map(|record| record.observations).collect(),
        }))
    }
}

impl From<&BatchEntry> for Entry {
    fn from(entry: &BatchEntry) -> Self {
        Self {
            approval: entry.approval.clone(),
            approved_at: entry.approved_at,
            review: entry.review.clone(),
            observed_at: entry.observed_at,
            observations: entry.observations.clone(),
        }
    }
}
