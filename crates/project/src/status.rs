//! Where each batch stands: its review, given what the scratchpad remembers.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use readyproof_readiness::{Reason, Review, Status, check_approval};
use serde::Serialize;
use serde_json::json;

use crate::{
    Project,
    batch::Batch,
    error::{Error, Result},
    fingerprint::Fingerprint,
    scratchpad::{Approval, Entry, Scratchpad},
};

/// How far ahead of ours another machine's clock may be.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

pub const FINE: u8 = 0;
pub const APPLICATION_FAILED: u8 = 1;
pub const NOT_READY: u8 = 3;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub batches: Vec<BatchStanding>,
    /// Catalog tests that no scenario lists, and that therefore never run.
    unlisted: Vec<String>,
    exit_code: u8,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BatchStanding {
    pub name: String,
    pub review: Review,
    /// Only a current one.
    pub approval: Option<Approval>,
    pub approved_at: Option<Timestamp>,
    /// Only of observations that still count.
    pub observed_at: Option<Timestamp>,
    /// Since the last approval.
    pub changes: Vec<String>,
}

impl Project {
    pub fn inspect(&self, batch: Option<&str>) -> Result<Standing> {
        let scratchpad = Scratchpad::read(&self.state)?;
        let batches: Vec<_> =
            self.batches(batch)?.iter().map(|batch| batch.standing(&scratchpad)).collect::<Result<_>>()?;
        let is_ready = batches.iter().all(|batch| batch.review.ready.len() == batch.review.scenarios.len());
        let listed: HashSet<_> = self.file.scenarios.iter().map(|scenario| scenario.id()).collect();
        let unlisted = self.catalog.tests().iter().filter(|test| !listed.contains(test.id.as_str()));
        Ok(Standing {
            batches,
            unlisted: unlisted.map(|test| test.id.clone()).collect(),
            exit_code: if is_ready { FINE } else { NOT_READY },
        })
    }

    pub fn scratchpad(&self) -> Result<impl Serialize> {
        Scratchpad::read(&self.state)
    }
}

impl Batch<'_> {
    pub fn standing(&self, scratchpad: &Scratchpad) -> Result<BatchStanding> {
        let stored = scratchpad.batches.get(self.name);
        let approved = stored.filter(|entry| self.check(&entry.approval).is_ok());
        let is_recent =
            |at: Timestamp| (-CLOCK_SKEW..=self.project.file.max_age()).contains(&Timestamp::now().duration_since(at));
        let observed = approved.filter(|entry| entry.observed_at.is_some_and(is_recent));
        let mut review = self.review(observed.map_or(&[], |entry| &entry.observations))?;

        for scenario in &mut review.scenarios {
            match (scenario.reasons.first().map(|reason| reason.code.as_str()), approved) {
                (Some("OBSERVATION_FAILED"), Some(entry)) => {
                    let verified = entry.review.scenarios.iter().find(|each| each.test_id == scenario.test_id);
                    if let Some(verified) = verified.filter(|each| each.status == Status::Blocked) {
                        scenario.reasons = verified.reasons.clone();
                    }
                }
                (Some("NOT_OBSERVED"), _) if observed.is_none() => scenario.reasons = vec![next_step(approved)],
                _ => {}
            }
        }
        let stale = stored.filter(|entry| entry.approval.review_id != review.review_id.0);
        Ok(BatchStanding {
            name: self.name.into(),
            approval: approved.map(|entry| entry.approval.clone()),
            approved_at: approved.map(|entry| entry.approved_at),
            observed_at: observed.and_then(|entry| entry.observed_at),
            changes: stale.map(|entry| Fingerprint::of(self).changes_since(&entry.fingerprint)).unwrap_or_default(),
            review,
        })
    }

    pub fn check(&self, approval: &Approval) -> Result<()> {
        Ok(check_approval(&self.request_json, &self.host_json(&[]), &json!(approval).to_string())?)
    }

    /// Also gives the approval, or says why there is no current one.
    pub fn approved_standing(&self, scratchpad: &Scratchpad) -> Result<(BatchStanding, Approval)> {
        let standing = self.standing(scratchpad)?;
        if let Some(approval) = standing.approval.clone() {
            return Ok((standing, approval));
        }
        let stored = scratchpad.batches.get(self.name).map(|entry| entry.approval.clone());
        let refusal =
            self.check(&stored.unwrap_or_default()).err().unwrap_or_else(|| Error::usage("the approval was refused"));
        let problem = match refusal.code.as_str() {
            "APPROVAL_REQUIRED" => "has not been approved".into(),
            "STALE_REVIEW" => format!("has changed since it was approved ({})", standing.changes.join("; ")),
            _ => return Err(refusal),
        };
        Err(Error::new(
            &refusal.code,
            format_args!("batch `{}` {problem}; have a person run `readyproof approve`", self.name),
        ))
    }
}

fn next_step(approved: Option<&Entry>) -> Reason {
    let (code, message) = match approved.map(|entry| entry.observed_at) {
        None => ("NOT_OBSERVED", "have a person run `readyproof approve`, then run `readyproof verify`"),
        Some(None) => ("NOT_OBSERVED", "run `readyproof verify`"),
        Some(Some(_)) => ("OBSERVATIONS_EXPIRED", "its observations are not within `maxAge`; run `readyproof verify`"),
    };
    Reason::new(Status::Pending, code, message)
}
