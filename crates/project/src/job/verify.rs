//! `verify`: withdraw the old observations, make new ones, and store them whole.

use std::{
    fs::{File, TryLockError},
    mem,
    time::Instant,
};

use jiff::Timestamp;
use readyproof_readiness::{Approval, Observation, Review, Verification};
use readyproof_report::Case;
use readyproof_runner::{AttemptReport, RunSetup, new_id};

use super::{context::JobContext, junit::verified_case, probes::BatchProber, progress::Progress};
use crate::{
    batch::Batch,
    error::{Error, ProjectErrorCode, Result},
    project::Project,
    results::{Results, ScenarioVerification, VerificationAttempt},
    state::lock_file,
    status::ProjectStatus,
};

/// A save rewrites the whole file, so saves are spaced by this many times their own length.
const SAVE_SPACING: u32 = 10;

pub(super) struct PlannedVerification {
    only_batch: Option<String>,
    /// One for each batch, in their order.
    approvals: Vec<Approval>,
    /// They keep another verification of those batches out.
    _locks: Vec<File>,
}

/// What a batch's verification found, until the scratchpad has it.
struct Unsaved<'p> {
    batch: &'p str,
    started_at: Timestamp,
    review: Review,
    observations: Vec<Observation>,
}

impl PlannedVerification {
    /// Withdraws the batches' observations on disk, so that a killed verification leaves nothing ready.
    pub fn new(project: &Project, only_batch: Option<String>) -> Result<Self> {
        let batches = project.batches(only_batch.as_deref())?;
        let locks = batches.iter().map(lock).collect::<Result<_>>()?;
        let approvals = project.scratchpad.update(|entries| {
            let mut approvals = Vec::new();
            for batch in &batches {
                let stored = entries.get(batch.name);
                approvals.push(batch.require_approval(stored.as_ref())?);
                if let Some(mut entry) = stored {
                    entry.review = batch.inspection()?.review(&[]);
                    entry.observed_at = None;
                    entry.observations.clear();
                    entries.set(batch.name, &entry);
                }
            }
            Ok(approvals)
        })?;
        let results = Results::of_verifications(&project.state);
        for scenario in batches.iter().flat_map(|batch| &batch.scenarios) {
            results.forget(scenario.id())?;
        }
        Ok(Self { only_batch, approvals, _locks: locks })
    }

    pub async fn perform(&self, context: &JobContext<'_>) -> Result<(ProjectStatus, Vec<Case>)> {
        let project = context.project;
        let batches = project.batches(self.only_batch.as_deref())?;
        let results = Results::of_verifications(&project.state);
        let total = batches.iter().map(|batch| batch.scenarios.len()).sum();
        let progress = Progress::of_verification(&context.imported.progress, total);

        let mut cases = Vec::new();
        let mut unsaved = Vec::new();
        let mut next_save = Instant::now();
        for (batch, approval) in batches.iter().zip(&self.approvals) {
            let started_at = Timestamp::now();
            let setup = RunSetup {
                run_id: &new_id(),
                host: context.host,
                workers: context.workers,
                cancellation: &context.imported.cancellation,
                gate: None,
                listeners: &[&results, &progress],
                redact: &|text| project.redact(text),
            };
            let prober = BatchProber::new(context, batch);
            let Verification { review, observations, tests } =
                batch.inspection()?.verify(approval, &prober, setup).await?;

            for scenario in &review.scenarios {
                let test = tests.iter().find(|test| test.test_id == scenario.test_id);
                if test.is_none() {
                    let reason = scenario.reasons.first().map_or("", |reason| &reason.message);
                    progress.pass_over(&scenario.test_id, scenario.status, reason);
                }
                let attempts = test.iter().flat_map(|test| &test.attempts).map(without_status).collect();
                let result = ScenarioVerification { review_id: review.review_id.clone(), at: started_at, attempts };
                results.save(&scenario.test_id, &result)?;
                cases.push(verified_case(batch.name, scenario, &result));
            }
            unsaved.push(Unsaved { batch: batch.name, started_at, review, observations });
            let now = Instant::now();
            if now >= next_save {
                save(project, mem::take(&mut unsaved))?;
                next_save = now + now.elapsed() * SAVE_SPACING;
            }
        }
        save(project, unsaved)?;
        Ok((project.inspect(self.only_batch.as_deref())?, cases))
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

fn save(project: &Project, unsaved: Vec<Unsaved>) -> Result<()> {
    if unsaved.is_empty() {
        return Ok(());
    }
    project.scratchpad.update(|entries| {
        for Unsaved { batch, started_at, review, observations } in unsaved {
            let Some(mut entry) = entries.get(batch).filter(|entry| entry.approval.review_id == review.review_id)
            else {
                let problem = format_args!("another review of batch `{batch}` was approved meanwhile; verify again");
                return Err(Error::stale(problem));
            };
            entry.review = review;
            entry.observed_at = Some(started_at);
            entry.observations = observations;
            entries.set(batch, &entry);
        }
        Ok(())
    })
}

fn without_status(attempt: &AttemptReport) -> VerificationAttempt {
    VerificationAttempt {
        duration_ms: attempt.duration_ms,
        evidence: attempt.evidence.clone(),
        refused_origins: attempt.refused_origins.clone(),
    }
}
