//! `verify`: withdraw the old observations, make new ones, and store them whole.

use std::{fs::TryLockError, mem, time::Instant};

use jiff::Timestamp;
use readyproof_readiness::{Verification, VerifyInput};
use readyproof_report::{Case, junit};
use serde_json::{Value, json};

use crate::{
    Project,
    error::{Error, Result},
    host::ProjectHost,
    job::{Imported, Job, JobOptions, Work},
    results::{Results, ScenarioResult, word},
    scratchpad::{Approval, Scratchpad},
    state::{lock_file, write_private},
};

/// A save rewrites every batch, so saves are spaced by this many times their own length.
const SAVE_SPACING: u32 = 10;

impl Project {
    pub(crate) fn begin_verify(&self, options: &JobOptions) -> Result<Work> {
        let batches = self.batches(options.batch.as_deref())?;
        let mut locks = Vec::new();
        for batch in &batches {
            let lock = lock_file(&self.state, &format!("verify {}", batch.name))?;
            lock.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => {
                    Error::new("BUSY", format_args!("another command is verifying batch `{}`", batch.name))
                }
                TryLockError::Error(error) => Error::writing(&self.state.path("locks"))(error),
            })?;
            locks.push(lock);
        }
        let approvals = Scratchpad::update(&self.state, |scratchpad| {
            let mut approvals = Vec::new();
            for batch in &batches {
                approvals.push((batch.name.to_owned(), batch.approved_standing(scratchpad)?.1));
                if let Some(entry) = scratchpad.batches.get_mut(batch.name) {
                    (entry.review, entry.observed_at, entry.observations) = (batch.review(&[])?, None, Vec::new());
                }
            }
            Ok(approvals)
        })?;
        let results = Results::of(&self.state, "verify");
        batches.iter().flat_map(|batch| &batch.scenarios).try_for_each(|scenario| results.forget(scenario.id()))?;
        Ok(Work::Verify { approvals, _locks: locks })
    }
}

impl Job {
    pub(crate) async fn verify(
        &self,
        approvals: &[(String, Approval)],
        methods: &[String],
        imported: &Imported<'_>,
    ) -> Result<Value> {
        let results = Results::of(&self.project.state, "verify");
        let host = ProjectHost::new(self, imported, &results, None);
        let only_batch = if let [(name, _)] = approvals { Some(name.as_str()) } else { None };
        let (mut cases, mut unsaved, mut next_save) = (Vec::new(), Vec::new(), Instant::now());
        for (batch, (name, approval)) in self.project.batches(only_batch)?.iter().zip(approvals) {
            let started = Timestamp::now();
            let input = VerifyInput {
                request: &batch.request_json,
                host: &batch.host_json(methods),
                approval: &json!(approval).to_string(),
                options: &json!({ "workers": self.workers.count() }).to_string(),
            };
            let verification = readyproof_readiness::verify(input, &host, &imported.cancellation).await?;
            for result in results_of(name, &verification, started) {
                results.save(&result)?;
                cases.push(Case::from(&result));
            }
            unsaved.push((name.as_str(), started, verification));
            let now = Instant::now();
            if now >= next_save {
                self.save(mem::take(&mut unsaved))?;
                next_save = now + now.elapsed() * SAVE_SPACING;
            }
        }
        self.save(unsaved)?;
        write_private(&self.junit, junit("readyproof verify", cases).as_bytes())?;
        Ok(json!(self.project.inspect(only_batch)?))
    }

    /// Each is a batch's name, when its verification began, and what that found.
    fn save(&self, verified: Vec<(&str, Timestamp, Verification)>) -> Result<()> {
        if verified.is_empty() {
            return Ok(());
        }
        Scratchpad::update(&self.project.state, |scratchpad| {
            verified.into_iter().try_for_each(|(name, started, Verification { review, observations, .. })| {
                let entry =
                    scratchpad.batches.get_mut(name).filter(|entry| entry.approval.review_id == review.review_id.0);
                let superseded = format_args!("another review of batch `{name}` was approved meanwhile; verify again");
                let entry = entry.ok_or_else(|| Error::new("STALE_REVIEW", superseded))?;
                (entry.review, entry.observed_at, entry.observations) = (review, Some(started), observations);
                Ok(())
            })
        })
    }
}

fn results_of(batch: &str, verification: &Verification, at: Timestamp) -> Vec<ScenarioResult> {
    let Verification { review, attempts, .. } = verification;
    let results = review.scenarios.iter().map(|scenario| {
        let own = attempts.tests.iter().filter(|test| test.test_id == scenario.test_id).flat_map(|test| &test.attempts);
        ScenarioResult {
            test_id: scenario.test_id.clone(),
            batch: batch.into(),
            review_id: review.review_id.0.clone(),
            at,
            status: word(scenario.status),
            flaky: false,
            message: scenario.reasons.first().map(|reason| reason.message.clone()),
            problems: scenario.reasons.iter().skip(1).map(|reason| reason.message.clone()).collect(),
            // Not their statuses: the scenario's own is the verdict.
            attempts: own.map(|attempt| json!({ "durationMs": attempt.duration_ms, "evidence": attempt.evidence, "refusedOrigins": attempt.refused_origins })).collect(),
        }
    });
    results.collect()
}
