//! Each batch's status: its review, given what the scratchpad remembers.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use readyproof_json::MisuseCode;
use readyproof_readiness::{Approval, Reason, ReasonCode, Review, ReviewCode, ScenarioReview, Status};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    batch::Batch,
    error::{Error, Result},
    project::Project,
    scratchpad::{Entry, Scratchpad},
};

/// How far ahead of ours another machine's clock may be.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Copy, Serialize)]
#[serde(into = "u8")]
pub enum ExitCode {
    Fine = 0,
    ApplicationFailed = 1,
    NotReady = 3,
}

impl From<ExitCode> for u8 {
    fn from(code: ExitCode) -> Self {
        code as u8
    }
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProjectStatus {
    pub(crate) batches: Vec<BatchStatus>,
    /// Catalog tests that no scenario lists, and that therefore never run.
    unlisted: Vec<String>,
    #[ts(type = "0 | 3")]
    exit_code: ExitCode,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BatchStatus {
    pub name: String,
    pub review: Review,
    /// Null unless it is for this very review.
    pub approval: Option<Approval>,
    #[ts(as = "Option<String>")]
    pub approved_at: Option<Timestamp>,
    /// Null unless the observations still count.
    #[ts(as = "Option<String>")]
    pub observed_at: Option<Timestamp>,
    /// What has changed since the last approval, such as `refund-order: steps`.
    pub changes: Vec<String>,
}

impl Project {
    pub fn inspect(&self, batch: Option<&str>) -> Result<ProjectStatus> {
        let mut scratchpad = self.scratchpad()?;
        let mut batches = Vec::new();
        for batch in self.batches(batch)? {
            batches.push(batch.status(scratchpad.batches.remove(batch.name).as_ref())?);
        }
        let is_ready = batches.iter().all(|batch| batch.review.ready.len() == batch.review.scenarios.len());
        let listed: HashSet<_> = self.file.scenarios.iter().map(|scenario| scenario.id()).collect();
        let unlisted = self.catalog.tests().iter().filter(|test| !listed.contains(test.id.as_str()));
        Ok(ProjectStatus {
            batches,
            unlisted: unlisted.map(|test| test.id.clone()).collect(),
            exit_code: if is_ready { ExitCode::Fine } else { ExitCode::NotReady },
        })
    }

    pub fn scratchpad(&self) -> Result<Scratchpad> {
        self.scratchpad.read()
    }
}

impl Batch<'_> {
    /// `stored` is what the scratchpad has under this batch's name.
    pub(crate) fn status(&self, stored: Option<&Entry>) -> Result<BatchStatus> {
        let inspection = self.inspection()?;
        let approved = stored.filter(|entry| inspection.check_approval(&entry.approval).is_ok());
        let observed = approved.filter(|entry| entry.observed_at.is_some_and(|at| self.is_recent(at)));
        let mut review = inspection.review(observed.map_or(&[], |entry| &entry.observations));
        for scenario in &mut review.scenarios {
            match observed {
                Some(entry) => restore_causes(scenario, &entry.review),
                None if scenario.status == Status::Pending => scenario.reasons = vec![next_step(approved)],
                None => {}
            }
        }
        Ok(BatchStatus {
            name: self.name.into(),
            review,
            approval: approved.map(|entry| entry.approval.clone()),
            approved_at: approved.map(|entry| entry.approved_at),
            observed_at: observed.and_then(|entry| entry.observed_at),
            changes: self.changes(stored)?,
        })
    }

    /// Gives the stored approval if it is current, and otherwise says why it is not.
    pub(crate) fn require_approval(&self, stored: Option<&Entry>) -> Result<Approval> {
        let approval = stored.map(|entry| entry.approval.clone()).unwrap_or_default();
        let Err(refusal) = self.inspection()?.check_approval(&approval) else { return Ok(approval) };
        let problem = match refusal.code {
            MisuseCode::ApprovalRequired => "has not been approved".into(),
            MisuseCode::StaleReview => {
                format!("has changed since it was approved ({})", self.changes(stored)?.join("; "))
            }
            _ => return Err(refusal.into()),
        };
        let message = format_args!("batch `{}` {problem}; have a person run `readyproof approve`", self.name);
        Err(Error::misuse(refusal.code, message))
    }

    fn changes(&self, stored: Option<&Entry>) -> Result<Vec<String>> {
        match stored {
            Some(entry) if entry.approval.review_id != *self.inspection()?.review_id() => {
                Ok(self.fingerprint()?.changes_since(&entry.fingerprint))
            }
            _ => Ok(Vec::new()),
        }
    }

    fn is_recent(&self, at: Timestamp) -> bool {
        (-CLOCK_SKEW..=self.project.file.max_age()).contains(&Timestamp::now().duration_since(at))
    }
}

/// Observations say only that a verification failed. The review that it stored says why.
fn restore_causes(scenario: &mut ScenarioReview, verified: &Review) {
    let first_code = scenario.reasons.first().map(|reason| reason.code);
    if first_code == Some(ReasonCode::Review(ReviewCode::ObservationFailed))
        && let Some(verified) = verified.scenarios.iter().find(|each| each.test_id == scenario.test_id)
        && verified.status == Status::Blocked
    {
        scenario.reasons = verified.reasons.clone();
    }
}

/// For a scenario that has no observations that count.
fn next_step(approved: Option<&Entry>) -> Reason {
    let Some(entry) = approved else {
        let message = "have a person run `readyproof approve`, then run `readyproof verify`";
        return Reason::new(ReviewCode::NotObserved, message);
    };
    if entry.observed_at.is_none() {
        return Reason::new(ReviewCode::NotObserved, "run `readyproof verify`");
    }
    Reason::new(ReviewCode::ObservationsExpired, "its observations are not within `maxAge`; run `readyproof verify`")
}
