//! `verify`: withdraw the old observations, make new ones, and store them whole.

use std::{
    collections::HashSet,
    fs::{File, TryLockError},
    mem,
    time::Instant,
};

use jiff::Timestamp;
use readyproof_readiness::{Approval, Prober, Status, Verification};
use readyproof_report::Case;
use readyproof_runner::{AttemptReport, Host, RunSetup, new_id};

use super::{context::JobContext, junit::verified_case, probes::BatchProber, progress::Progress, selection::Selection};
use crate::{
    batch::Batch,
    error::{Error, ProjectErrorCode, Result},
    project::Project,
    results::{Results, ScenarioVerification, VerificationAttempt},
    scratchpad::{ApprovalRecord, VerificationRecord, Writer},
    state::lock_file,
    status::{ProjectStatus, latest_approval},
    trace::Tracer,
};

/// A save waits for the disk, so saves are spaced by this many times their own length.
const SAVE_SPACING: u32 = 10;

pub(super) struct PlannedVerification {
    only_batch: Option<String>,
    /// The exit code is about these, also where `changed` passes over some.
    selected: HashSet<String>,
    groups: Vec<Group>,
    /// They keep another verification of those batches out.
    _locks: Vec<File>,
}

/// The scenarios of one batch that are verified together, each with its current approval.
struct Group {
    batch: String,
    approvals: Vec<ApprovalRecord>,
}

impl PlannedVerification {
    /// Withdraws the scenarios' observations on disk, so that a killed verification leaves none of them ready.
    pub fn new(project: &Project, only_batch: Option<String>, selection: &Selection, changed: bool) -> Result<Self> {
        let (selected, batches) = selection.of(project, only_batch.as_deref())?;
        let locks = batches.iter().map(lock).collect::<Result<_>>()?;
        let mut writer = Writer::open(project)?;
        let mut groups = Vec::new();
        for batch in &batches {
            let states = batch.states(&writer.reader)?;
            batch.require_approval(&writer.reader, &states, &selected)?;
            let review = batch.review(&states)?;
            let mut approvals = Vec::new();
            for (state, readiness) in states.into_iter().zip(review.scenarios) {
                let is_passed_over = changed && readiness.status == Status::ObservedReady;
                if selected.contains(state.scenario.id()) && !is_passed_over {
                    approvals.extend(state.approval);
                }
            }
            if !approvals.is_empty() {
                groups.push(Group { batch: batch.name.into(), approvals });
            }
        }

        let test_ids: Vec<_> = groups.iter().flat_map(Group::test_ids).collect();
        writer.withdraw_observations(&test_ids)?;
        let results = Results::of_verifications(&project.state);
        for test_id in test_ids {
            results.forget(test_id)?;
        }
        Ok(Self { only_batch, selected: selected.into_iter().map(String::from).collect(), groups, _locks: locks })
    }

    pub fn has_scenarios(&self) -> bool {
        !self.groups.is_empty()
    }

    pub async fn perform(&self, context: &JobContext<'_>) -> Result<(ProjectStatus, Vec<Case>)> {
        let project = context.project;
        let results = Results::of_verifications(&project.state);
        let total = self.groups.iter().map(|group| group.approvals.len()).sum();
        let progress = Progress::of_verification(&context.imported.progress, total);

        let mut cases = Vec::new();
        let mut unsaved = Vec::new();
        let mut next_save = Instant::now();
        for group in &self.groups {
            let batch = &group.as_batch(project);
            let started_at = Timestamp::now();
            let written = BatchProber::new(context, batch);
            let needs = context.needs_host(&written);
            let (host, prober): (&dyn Host, &dyn Prober) = match &needs {
                Some(needs) => (needs, needs),
                None => (context.host, &written),
            };
            let tracer = Tracer::new(&results, project.redactor(), needs.as_ref());
            let setup = RunSetup {
                run_id: &new_id(),
                host,
                workers: context.workers,
                cancellation: &context.imported.cancellation,
                gate: None,
                listeners: &[&results, &tracer, &progress],
                redact: &|text| project.redact(text),
            };
            let approval = &group.approval_of(batch)?;
            let Verification { review, observations, tests } =
                batch.inspection()?.verify(approval, prober, setup).await?;

            for ((scenario, inputs), approved) in review.scenarios.iter().zip(batch.inputs()?).zip(&group.approvals) {
                let test = tests.iter().find(|test| test.test_id == scenario.test_id);
                if test.is_none() {
                    let reason = scenario.reasons.first().map_or("", |reason| &reason.message);
                    progress.pass_over(&scenario.test_id, scenario.status, reason);
                }
                let result = ScenarioVerification {
                    review_id: review.review_id.clone(),
                    inputs: Some(inputs.clone()),
                    at: started_at,
                    attempts: test.iter().flat_map(|test| &test.attempts).map(without_status).collect(),
                };
                results.save(&scenario.test_id, &result)?;
                cases.push(verified_case(batch.name, scenario, &result));

                let mut record = VerificationRecord::new(scenario, &observations, inputs, started_at);
                for observation in &mut record.observations {
                    observation.evidence.clone_from(&approved.approval.evidence);
                }
                unsaved.push(record);
            }
            let now = Instant::now();
            if now >= next_save {
                save(project, mem::take(&mut unsaved))?;
                next_save = now + now.elapsed() * SAVE_SPACING;
            }
        }
        save(project, unsaved)?;
        Ok((project.status(self.only_batch.as_deref(), |test_id| self.selected.contains(test_id))?, cases))
    }
}

impl Group {
    fn test_ids(&self) -> impl Iterator<Item = &str> {
        self.approvals.iter().map(|record| record.test_id.as_str())
    }

    fn as_batch<'p>(&'p self, project: &'p Project) -> Batch<'p> {
        let scenarios = self.test_ids().map(|id| project.scenario(id).expect("it was selected from this project"));
        project.batch_of(&self.batch, scenarios.collect())
    }

    /// Every scenario is approved as it is now, and so is the review of them together.
    fn approval_of(&self, batch: &Batch) -> Result<Approval> {
        let (latest, _) = latest_approval(&Vec::from_iter(&self.approvals)).expect("a group has a scenario");
        Ok(Approval { review_id: batch.inspection()?.review_id().clone(), ..latest })
    }
}

fn lock(batch: &Batch) -> Result<File> {
    let state = &batch.project.state;
    let file = lock_file(state, &format!("verify {}", batch.name))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(Error::new(ProjectErrorCode::Busy, format_args!("another command is verifying batch `{}`", batch.name)))
        }
        Err(TryLockError::Error(error)) => Err(Error::writing(&state.path("locks"))(error)),
    }
}

fn save(project: &Project, records: Vec<VerificationRecord>) -> Result<()> {
    if records.is_empty() { Ok(()) } else { Writer::open(project)?.save_verifications(records) }
}

fn without_status(attempt: &AttemptReport) -> VerificationAttempt {
    VerificationAttempt {
        duration_ms: attempt.duration_ms,
        evidence: attempt.evidence.clone(),
        refused_origins: attempt.refused_origins.clone(),
    }
}
