//! Each batch's status: its review, given what the scratchpad remembers.

use std::{collections::HashSet, panic::resume_unwind, thread};

use jiff::Timestamp;
use readyproof_readiness::{Approval, Observation, Reason, ReasonCode, Review, ReviewCode, ScenarioReview, Status};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    batch::Batch,
    error::Result,
    project::Project,
    scenario_state::ScenarioState,
    scratchpad::{ApprovalRecord, Reader},
};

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
    /// Null unless every scenario is approved. It is the latest of `decisions`, with the custom integrations of all.
    pub approval: Option<Approval>,
    #[ts(as = "Option<String>")]
    pub approved_at: Option<Timestamp>,
    /// The approvals that still stand, from the oldest.
    pub decisions: Vec<Decision>,
    /// The ids of the scenarios that have no current approval.
    pub unapproved: Vec<String>,
    /// When the oldest observations that still count were begun.
    #[ts(as = "Option<String>")]
    pub observed_at: Option<Timestamp>,
    /// What has changed for the unapproved scenarios since their last approval, such as `refund-order: steps`.
    pub changes: Vec<String>,
}

/// One approval, and the scenarios of a batch that it still covers.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ApprovalDecision")]
pub struct Decision {
    /// As it was given, with the review ID that the batch had then.
    pub approval: Approval,
    #[ts(as = "String")]
    pub approved_at: Timestamp,
    pub base_url_pattern: Option<String>,
    pub test_ids: Vec<String>,
}

impl Project {
    pub fn inspect(&self, batch: Option<&str>) -> Result<ProjectStatus> {
        self.status(batch, |_| true)
    }

    /// The exit code is about the selected scenarios alone.
    pub(crate) fn status(&self, batch: Option<&str>, is_selected: impl Fn(&str) -> bool) -> Result<ProjectStatus> {
        let batches = statuses(&self.batches(batch)?, &Reader::open(self)?)?;
        let scenarios = batches.iter().flat_map(|batch| &batch.review.scenarios);
        let is_ready =
            scenarios.filter(|each| is_selected(&each.test_id)).all(|each| each.status == Status::ObservedReady);
        let unlisted = self.catalog.tests().iter().filter(|test| self.scenario(&test.id).is_none());
        Ok(ProjectStatus {
            batches,
            unlisted: unlisted.map(|test| test.id.clone()).collect(),
            exit_code: if is_ready { ExitCode::Fine } else { ExitCode::NotReady },
        })
    }
}

/// Shared among the cores, since a large project has thousands of files to read and scenarios to hash.
fn statuses(batches: &[Batch], reader: &Reader) -> Result<Vec<BatchStatus>> {
    let status_of = |batch: &Batch| batch.status(reader, &batch.states(reader)?);
    if let [only] = batches {
        return Ok(vec![status_of(only)?]);
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for share in batches.chunks(batches.len().div_ceil(cores)) {
            threads.push(scope.spawn(|| share.iter().map(status_of).collect::<Vec<_>>()));
        }
        threads.into_iter().flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

impl Batch<'_> {
    pub(crate) fn status(&self, reader: &Reader, states: &[ScenarioState]) -> Result<BatchStatus> {
        let approvals: Vec<_> = states.iter().filter_map(|state| state.approval.as_ref()).collect();
        let unapproved = states.iter().filter(|state| state.approval.is_none());
        let (approval, approved_at) = latest_approval(&approvals).filter(|_| approvals.len() == states.len()).unzip();
        Ok(BatchStatus {
            name: self.name.into(),
            review: self.review(states)?,
            approval,
            approved_at,
            decisions: decisions(&approvals),
            unapproved: unapproved.map(|state| state.scenario.id().into()).collect(),
            observed_at: states.iter().filter_map(ScenarioState::verification).map(|each| each.observed_at).min(),
            changes: self.changes(reader, states, |_| true)?,
        })
    }

    pub(crate) fn review(&self, states: &[ScenarioState]) -> Result<Review> {
        let inspection = self.inspection()?;
        let mut observations = Vec::new();
        for record in states.iter().filter_map(ScenarioState::verification) {
            // They were made of the same inputs, though perhaps beside other scenarios and so under another ID.
            let own = record.observations.iter().filter(|each| each.test_id == record.test_id);
            observations
                .extend(own.map(|each| Observation { review_id: inspection.review_id().clone(), ..each.clone() }));
        }
        let mut review = inspection.review(&observations);
        for (scenario, state) in review.scenarios.iter_mut().zip(states) {
            match state.verification() {
                Some(record) => restore_causes(scenario, &record.causes),
                None if scenario.status == Status::Pending => scenario.reasons = vec![next_step(state)],
                None => {}
            }
        }
        Ok(review)
    }
}

/// The latest, with the custom integrations of all.
pub fn latest_approval(records: &[&ApprovalRecord]) -> Option<(Approval, Timestamp)> {
    let latest = records.iter().max_by_key(|record| record.approved_at)?;
    let mut approval = latest.approval.clone();
    let mut known = HashSet::new();
    let all = [latest].into_iter().chain(records).flat_map(|record| &record.approval.custom_integrations);
    let distinct = all.filter(|each| known.insert((&each.id, &each.consent, &each.final_approval)));
    approval.custom_integrations = distinct.cloned().collect();
    Some((approval, latest.approved_at))
}

fn decisions(records: &[&ApprovalRecord]) -> Vec<Decision> {
    let mut decisions = Vec::<Decision>::new();
    for record in records {
        let is_the_same = |known: &&mut Decision| {
            known.approved_at == record.approved_at && known.approval.review_id == record.approval.review_id
        };
        match decisions.iter_mut().find(is_the_same) {
            Some(known) => known.test_ids.push(record.test_id.clone()),
            None => decisions.push(Decision {
                approval: record.approval.clone(),
                approved_at: record.approved_at,
                base_url_pattern: record.base_url_pattern.clone(),
                test_ids: vec![record.test_id.clone()],
            }),
        }
    }
    decisions.sort_by_key(|decision| decision.approved_at);
    decisions
}

fn restore_causes(scenario: &mut ScenarioReview, causes: &[Reason]) {
    let first_code = scenario.reasons.first().map(|reason| reason.code);
    if first_code == Some(ReasonCode::Review(ReviewCode::ObservationFailed)) && !causes.is_empty() {
        scenario.reasons = causes.into();
    }
}

/// For a scenario that has no observations that count.
fn next_step(state: &ScenarioState) -> Reason {
    if state.approval.is_none() {
        let message = "have a person run `readyproof approve`, then run `readyproof verify`";
        return Reason::new(ReviewCode::NotObserved, message);
    }
    if !state.has_expired {
        return Reason::new(ReviewCode::NotObserved, "run `readyproof verify`");
    }
    Reason::new(ReviewCode::ObservationsExpired, "its observations are not within `maxAge`; run `readyproof verify`")
}
