//! Gathers what the HTML report shows. The template names these types' fields.

use std::path::{Path, PathBuf};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use readyproof_evidence_ledger::{ReportEntry, Waiting};
use readyproof_files::read_at_most;
use readyproof_readiness::{Reason, ReviewId, ScenarioReview, Status};
use readyproof_runner::{AttemptReport, EvidenceRecord};
use serde::Serialize;

use crate::{
    batch::Batch,
    error::{Error, ProjectErrorCode, Result},
    file::{Binding, Scenario},
    inputs::Inputs,
    project::Project,
    results::{Results, ScenarioRun, ScenarioStatus, ScenarioVerification, VerificationAttempt},
    scratchpad::Reader,
    state::{writable, write_private},
    status::{BatchStatus, Decision},
};

/// Of verifications, and as many again of runs. A browser could not open a page that had them all.
const MAX_IMAGE_MEBIBYTES: u64 = 64;

#[derive(Serialize)]
struct Page<'p> {
    target: &'p str,
    environment: &'p str,
    at: String,
    counts: Counts,
    batches: Vec<ShownBatch<'p>>,
    records: Option<Vec<ReportEntry>>,
}

#[derive(Default, Serialize)]
struct Counts {
    scenarios: usize,
    ready: usize,
    passed: usize,
    failed: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ShownBatch<'p> {
    name: String,
    review_id: ReviewId,
    decisions: Vec<ShownDecision>,
    unapproved: Vec<String>,
    changes: Vec<String>,
    scenarios: Vec<ShownScenario<'p>>,
}

#[derive(Serialize)]
struct ShownDecision {
    #[serde(flatten)]
    decision: Decision,
    at: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ShownScenario<'p> {
    test_id: &'p str,
    title: &'p str,
    status: Status,
    reasons: Vec<Reason>,
    bindings: Vec<ShownBinding<'p>>,
    verification: Option<ShownVerification>,
    run: Option<ShownRun>,
}

#[derive(Serialize)]
struct ShownBinding<'p> {
    #[serde(flatten)]
    binding: &'p Binding,
    state: BindingState,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum BindingState {
    Observed,
    Missing,
    AtFault,
    NotEstablished,
}

#[derive(Serialize)]
struct ShownVerification {
    at: String,
    attempts: Vec<WithImages<VerificationAttempt>>,
}

#[derive(Serialize)]
struct ShownRun {
    at: String,
    status: ScenarioStatus,
    message: Option<String>,
    problems: Vec<String>,
    attempts: Vec<WithImages<AttemptReport>>,
}

#[derive(Serialize)]
struct WithImages<A> {
    #[serde(flatten)]
    attempt: A,
    #[serde(flatten)]
    images: Images,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Images {
    /// As data URLs.
    images: Vec<String>,
    left_out: usize,
}

impl Project {
    /// Returns the page's path.
    pub fn report(&self, batch: Option<&str>, output: Option<&Path>, trust_root: Option<&Path>) -> Result<PathBuf> {
        let mut verifications = ResultReader::new(Results::of_verifications(&self.state));
        let mut runs = ResultReader::new(Results::of_runs(&self.state));
        let mut batches = Vec::new();
        let reader = Reader::open(self)?;
        for batch in self.each_batch(batch)? {
            batches.push(self.show_batch(&batch, &reader, &mut verifications, &mut runs)?);
        }
        let records = match &self.file.evidence {
            Some(config) => Some(self.open_ledger(config, Waiting::briefly())?.records(trust_root)?),
            None => None,
        };
        let page = Page {
            target: &self.file.target.value,
            environment: &self.file.environment.value,
            at: readable(Timestamp::now()),
            counts: Counts::of(&batches),
            batches,
            records,
        };
        let html = readyproof_report::html(&page).map_err(|error| Error::new(ProjectErrorCode::WriteFailed, error))?;
        let path = match output {
            Some(path) => path.into(),
            None => writable(&self.state, "report.html")?,
        };
        write_private(&path, html.as_bytes())?;
        Ok(path)
    }

    fn show_batch<'p>(
        &'p self,
        batch: &Batch<'p>,
        reader: &Reader,
        verifications: &mut ResultReader,
        runs: &mut ResultReader,
    ) -> Result<ShownBatch<'p>> {
        let states = batch.states(reader)?;
        let BatchStatus { name, review, decisions, unapproved, changes, .. } = batch.status(reader, &states)?;
        let review_id = review.review_id;
        let mut scenarios = Vec::new();
        for (state, review) in states.iter().zip(review.scenarios) {
            let scenario = state.scenario;
            let current = Current { inputs: &state.inputs, review_id: &review_id };
            let test_id = scenario.id();
            let title = self.catalog.test(test_id).and_then(|test| test.description.title.as_deref());
            scenarios.push(ShownScenario {
                test_id,
                title: title.unwrap_or(test_id),
                bindings: show_bindings(scenario, &review),
                status: review.status,
                reasons: review.reasons,
                verification: state.verification().and_then(|_| verifications.verification(test_id, &current)),
                run: runs.run(test_id, &current),
            });
        }
        let decisions =
            decisions.into_iter().map(|decision| ShownDecision { at: readable(decision.approved_at), decision });
        Ok(ShownBatch { name, review_id, decisions: decisions.collect(), unapproved, changes, scenarios })
    }
}

impl Counts {
    fn of(batches: &[ShownBatch]) -> Self {
        let mut counts = Self::default();
        for scenario in batches.iter().flat_map(|batch| &batch.scenarios) {
            counts.scenarios += 1;
            if scenario.status == Status::ObservedReady {
                counts.ready += 1;
            }
            match scenario.run.as_ref().map(|run| run.status) {
                Some(ScenarioStatus::Passed) => counts.passed += 1,
                Some(ScenarioStatus::Failed) => counts.failed += 1,
                _ => {}
            }
        }
        counts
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
    image_bytes_left: u64,
}

impl ResultReader {
    fn new(results: Results) -> Self {
        Self { results, image_bytes_left: MAX_IMAGE_MEBIBYTES << 20 }
    }

    fn verification(&mut self, test_id: &str, current: &Current) -> Option<ShownVerification> {
        let stored: ScenarioVerification = self.results.load(test_id)?;
        if !current.owns(stored.inputs.as_ref(), &stored.review_id) {
            return None;
        }
        let attempts = stored.attempts.into_iter();
        let attempts = attempts.map(|attempt| WithImages { images: self.images(test_id, &attempt.evidence), attempt });
        Some(ShownVerification { at: readable(stored.at), attempts: attempts.collect() })
    }

    fn run(&mut self, test_id: &str, current: &Current) -> Option<ShownRun> {
        let stored: ScenarioRun = self.results.load(test_id)?;
        if !current.owns(stored.inputs.as_ref(), &stored.review_id) {
            return None;
        }
        let ScenarioRun { at, status, message, problems, attempts, .. } = stored;
        let attempts = attempts.into_iter();
        let attempts = attempts.map(|attempt| WithImages { images: self.images(test_id, &attempt.evidence), attempt });
        Some(ShownRun { at: readable(at), status, message, problems, attempts: attempts.collect() })
    }

    fn images(&mut self, test_id: &str, evidence: &[EvidenceRecord]) -> Images {
        let mut shown = Images::default();
        for record in evidence {
            let Some(path) = self.results.image_path(test_id, record) else { continue };
            match self.read_image(&path) {
                Some(bytes) => {
                    shown.images.push(format!("data:{};base64,{}", record.media_type, BASE64_STANDARD.encode(bytes)));
                }
                None => shown.left_out += 1,
            }
        }
        shown
    }

    fn read_image(&mut self, path: &Path) -> Option<Vec<u8>> {
        self.image_bytes_left = self.image_bytes_left.checked_sub(path.metadata().ok()?.len())?;
        let (bytes, _) = read_at_most(path, MAX_IMAGE_MEBIBYTES).ok()?;
        Some(bytes)
    }
}

fn readable(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
