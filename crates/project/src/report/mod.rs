//! Gathers a project's report from its scratchpad and its results.

mod images;
mod merge;
mod page;
mod run;
mod shard;
mod trace_links;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use readyproof_evidence_ledger::Waiting;
use readyproof_readiness::{ReviewId, ScenarioReview, Status};

pub use self::{
    images::{Image, ImageBudget},
    merge::{MergeOptions, MergedRun, merge_shards},
    shard::ShardFile,
};
use self::{
    page::{
        BindingState, Page, ShownBatch, ShownBinding, ShownDecision, ShownReadiness, ShownScenario, ShownVerification,
        ShownVerificationAttempt,
    },
    run::{PicturedRun, ShownRun},
    trace_links::TraceFolder,
};
use crate::{
    batch::Batch,
    error::Result,
    file::{Binding, Scenario},
    inputs::Inputs,
    project::Project,
    results::{Results, ScenarioRun, ScenarioVerification, VerificationAttempt},
    scratchpad::Reader,
    state::writable,
    status::BatchStatus,
};

/// What the batches of one report share.
struct Sources {
    verifications: ResultReader,
    runs: ResultReader,
    traces: TraceFolder,
    trace_images: ImageBudget,
}

impl Project {
    /// Returns the page's path.
    pub fn report(&self, batch: Option<&str>, output: Option<&Path>, trust_root: Option<&Path>) -> Result<PathBuf> {
        let reader = Reader::open(self)?;
        let selected = self.each_batch(batch)?;
        let records = match &self.file.evidence {
            Some(config) => Some(self.open_ledger(config, Waiting::briefly())?.records(trust_root)?),
            None => None,
        };
        let path = match output {
            Some(path) => path.into(),
            None => writable(&self.state, "report.html")?,
        };
        let mut sources = Sources {
            verifications: ResultReader::new(Results::of_verifications(&self.state)),
            runs: ResultReader::new(Results::of_runs(&self.state)),
            traces: TraceFolder::beside(&path)?,
            trace_images: ImageBudget::default(),
        };
        let batches = selected.map(|batch| self.show_batch(&batch, &reader, &mut sources)).collect::<Result<_>>()?;
        let (target, environment) = (&self.file.target.value, &self.file.environment.value);
        Page { target, environment, shards: None, problems: &[], batches, records }.write(&path)?;
        Ok(path)
    }

    pub(crate) fn title<'p>(&'p self, test_id: &'p str) -> &'p str {
        self.catalog.test(test_id).and_then(|test| test.description.title.as_deref()).unwrap_or(test_id)
    }

    fn show_batch<'p>(&'p self, batch: &Batch<'p>, reader: &Reader, sources: &mut Sources) -> Result<ShownBatch<'p>> {
        let states = batch.states(reader)?;
        let BatchStatus { name, review, decisions, unapproved, changes, .. } = batch.status(reader, &states)?;
        let review_id = review.review_id;
        let mut scenarios = Vec::new();
        for (state, review) in states.iter().zip(review.scenarios) {
            let current = Current { inputs: &state.inputs, review_id: &review_id };
            let test_id = state.scenario.id();
            let verification = state.verification().and_then(|_| sources.verifications.verification(test_id, &current));
            let run = sources.runs.run(test_id, &current);
            let has_results = verification.is_some() || run.is_some();
            let bindings = show_bindings(state.scenario, &review);
            let readiness = ShownReadiness { bindings, status: review.status, reasons: review.reasons, verification };
            let mut shown = ShownScenario::new(test_id, self.title(test_id), Some(readiness), run);
            if shown.went_wrong
                && has_results
                && let Some(page) = self.trace_page(test_id, None, &mut sources.trace_images)
            {
                shown.trace = Some(sources.traces.add(test_id, &page)?);
            }
            scenarios.push(shown);
        }
        let decisions =
            decisions.into_iter().map(|decision| ShownDecision { at: readable(decision.approved_at), decision });
        Ok(ShownBatch { name, review_id, decisions: decisions.collect(), unapproved, changes, scenarios })
    }
}

/// A failure fails every binding of its scenario, but only some are its cause.
fn show_bindings<'p>(scenario: &'p Scenario, review: &ScenarioReview) -> Vec<ShownBinding<'p>> {
    let show = |binding: &'p Binding| {
        let is_named = review.reasons.iter().any(|reason| reason.binding_id.as_ref() == Some(&binding.id));
        let state = match review.status {
            Status::ObservedReady => BindingState::Observed,
            Status::Missing if is_named => BindingState::Missing,
            Status::Blocked if is_named => BindingState::AtFault,
            _ => BindingState::NotEstablished,
        };
        ShownBinding { binding, state }
    };
    scenario.bindings.iter().map(show).collect()
}

/// A scenario as it is now. A result of other inputs is not its own.
struct Current<'a> {
    inputs: &'a Inputs,
    review_id: &'a ReviewId,
}

impl Current<'_> {
    /// An earlier release stored only the batch's review ID.
    fn owns(&self, inputs: Option<&Inputs>, review_id: &ReviewId) -> bool {
        inputs.map_or(review_id == self.review_id, |inputs| inputs == self.inputs)
    }
}

/// Reads one command's results, with their images while there is room.
struct ResultReader {
    results: Results,
    budget: ImageBudget,
}

impl ResultReader {
    fn new(results: Results) -> Self {
        Self { results, budget: ImageBudget::default() }
    }

    fn verification(&mut self, test_id: &str, current: &Current) -> Option<ShownVerification> {
        let stored: ScenarioVerification = self.results.load(test_id)?;
        if !current.owns(stored.inputs.as_ref(), &stored.review_id) {
            return None;
        }
        let show = |attempt: VerificationAttempt| {
            let images = attempt.evidence.iter().filter_map(|record| self.budget.read(&self.results, test_id, record));
            ShownVerificationAttempt { images: images.collect(), attempt }
        };
        Some(ShownVerification { at: readable(stored.at), attempts: stored.attempts.into_iter().map(show).collect() })
    }

    fn run(&mut self, test_id: &str, current: &Current) -> Option<ShownRun> {
        let stored: ScenarioRun = self.results.load(test_id)?;
        if !current.owns(stored.inputs.as_ref(), &stored.review_id) {
            return None;
        }
        Some(PicturedRun::new(stored, &self.results, &mut self.budget).into())
    }
}

pub fn readable(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
