//! One scenario's run, as a report shows it.

use readyproof_runner::{AttemptReport, EvidenceRecord};
use serde::{Deserialize, Serialize};

use super::images::{Image, ImageBudget};
use crate::results::{Results, ScenarioRun, ScenarioStatus};

/// A result with its images, so that it can be shown on another machine.
#[derive(Deserialize, Serialize)]
pub struct PicturedRun {
    pub result: ScenarioRun,
    /// For each attempt.
    images: Vec<AttemptImages>,
}

#[derive(Deserialize, Serialize)]
struct AttemptImages {
    evidence: Vec<Image>,
    /// For each check of each verdict.
    checks: Vec<Vec<Option<Image>>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownRun {
    #[serde(flatten)]
    pub run: PicturedRun,
    at: String,
    /// The index of the attempt whose verdicts are the scenario's.
    deciding: Option<usize>,
    /// `None` unless it passed or failed.
    pub basis: Option<Basis>,
}

/// What a pass or a failure rests on.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Checked,
    Word,
}

impl PicturedRun {
    pub fn new(result: ScenarioRun, results: &Results, budget: &mut ImageBudget) -> Self {
        let read = if result.went_wrong() { ImageBudget::read } else { ImageBudget::read_sparingly };
        let mut image = |record: &EvidenceRecord| read(budget, results, &result.test_id, record);
        let images_of = |attempt: &AttemptReport| {
            let mut checks = Vec::new();
            for verdict in attempt.worker.iter().flat_map(|worker| &worker.verdicts) {
                checks
                    .push(verdict.checks.iter().map(|check| check.screenshot.as_ref().and_then(&mut image)).collect());
            }
            AttemptImages { evidence: attempt.evidence.iter().filter_map(&mut image).collect(), checks }
        };
        Self { images: result.attempts.iter().map(images_of).collect(), result }
    }
}

impl From<PicturedRun> for ShownRun {
    fn from(run: PicturedRun) -> Self {
        let result = &run.result;
        Self { at: super::readable(result.at), deciding: result.deciding_attempt(), basis: basis(result), run }
    }
}

fn basis(result: &ScenarioRun) -> Option<Basis> {
    if !matches!(result.status, ScenarioStatus::Passed | ScenarioStatus::Failed) {
        return None;
    }
    // The host's own runtime leaves no worker's report.
    let Some(worker) = &result.attempts[result.deciding_attempt()?].worker else { return Some(Basis::Word) };
    // An earlier release checked nothing, and its results do not say so.
    let is_unchecked = result.inputs.is_none()
        || result.status == ScenarioStatus::Passed && worker.verdicts.iter().any(|verdict| verdict.checks.is_empty());
    Some(if worker.is_trusted || is_unchecked { Basis::Word } else { Basis::Checked })
}
