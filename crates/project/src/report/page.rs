//! What the HTML report shows. The template names these types' fields.

use std::path::Path;

use jiff::Timestamp;
use readyproof_evidence_ledger::ReportEntry;
use readyproof_readiness::{Reason, ReviewId, Status};
use serde::Serialize;

use super::{
    images::Image,
    readable,
    run::{Basis, ShownRun},
};
use crate::{
    error::{Error, ProjectErrorCode, Result},
    file::Binding,
    results::{ScenarioStatus, VerificationAttempt},
    state::write_private,
    status::Decision,
};

#[derive(Serialize)]
pub struct Page<'p> {
    pub target: &'p str,
    pub environment: &'p str,
    /// Set in a merged report, which shows runs alone.
    pub shards: Option<usize>,
    /// What is wrong beyond any one scenario.
    pub problems: &'p [String],
    pub batches: Vec<ShownBatch<'p>>,
    pub records: Option<Vec<ReportEntry>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    scenarios: usize,
    ready: usize,
    passed: usize,
    /// Of those that passed.
    on_word: usize,
    failed: usize,
    blocked: usize,
    not_run: usize,
    went_wrong: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownBatch<'p> {
    pub name: String,
    pub review_id: ReviewId,
    pub decisions: Vec<ShownDecision>,
    pub unapproved: Vec<String>,
    pub changes: Vec<String>,
    pub scenarios: Vec<ShownScenario<'p>>,
}

#[derive(Serialize)]
pub struct ShownDecision {
    #[serde(flatten)]
    pub decision: Decision,
    pub at: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownScenario<'p> {
    test_id: String,
    title: String,
    group: Group,
    pub went_wrong: bool,
    readiness: Option<ShownReadiness<'p>>,
    run: Option<ShownRun>,
    /// The link to its page.
    pub trace: Option<String>,
}

/// What the report can be filtered by.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Group {
    Failed,
    Blocked,
    Passed,
    NotRun,
}

#[derive(Serialize)]
pub struct ShownReadiness<'p> {
    pub status: Status,
    pub reasons: Vec<Reason>,
    pub bindings: Vec<ShownBinding<'p>>,
    pub verification: Option<ShownVerification>,
}

#[derive(Serialize)]
pub struct ShownBinding<'p> {
    #[serde(flatten)]
    pub binding: &'p Binding,
    pub state: BindingState,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum BindingState {
    Observed,
    Missing,
    AtFault,
    NotEstablished,
}

#[derive(Serialize)]
pub struct ShownVerification {
    pub at: String,
    pub attempts: Vec<ShownVerificationAttempt>,
}

#[derive(Serialize)]
pub struct ShownVerificationAttempt {
    #[serde(flatten)]
    pub attempt: VerificationAttempt,
    pub images: Vec<Image>,
}

impl Page<'_> {
    pub fn write(&self, path: &Path) -> Result<()> {
        #[derive(Serialize)]
        struct Whole<'w> {
            #[serde(flatten)]
            page: &'w Page<'w>,
            at: String,
            counts: Counts,
        }
        let whole = Whole { page: self, at: readable(Timestamp::now()), counts: Counts::of(&self.batches) };
        let html = readyproof_report::html(&whole).map_err(|error| Error::new(ProjectErrorCode::WriteFailed, error))?;
        write_private(path, html.as_bytes())
    }
}

impl<'p> ShownScenario<'p> {
    pub fn new(test_id: &str, title: &str, readiness: Option<ShownReadiness<'p>>, run: Option<ShownRun>) -> Self {
        let result = run.as_ref().map(|shown| &shown.run.result);
        let is_kept_back = readiness.as_ref().is_some_and(|readiness| readiness.status < Status::Pending);
        let group = match result.map(|result| result.status) {
            Some(ScenarioStatus::Failed) => Group::Failed,
            _ if is_kept_back => Group::Blocked,
            Some(ScenarioStatus::Passed) => Group::Passed,
            Some(_) => Group::Blocked,
            None => Group::NotRun,
        };
        let went_wrong = is_kept_back || result.is_some_and(|result| result.went_wrong());
        Self { test_id: test_id.into(), title: title.into(), group, went_wrong, readiness, run, trace: None }
    }
}

impl Counts {
    fn of(batches: &[ShownBatch]) -> Self {
        let mut counts = Self::default();
        for scenario in batches.iter().flat_map(|batch| &batch.scenarios) {
            counts.scenarios += 1;
            counts.went_wrong += usize::from(scenario.went_wrong);
            if scenario.readiness.as_ref().is_some_and(|readiness| readiness.status == Status::ObservedReady) {
                counts.ready += 1;
            }
            match scenario.group {
                Group::Failed => counts.failed += 1,
                Group::Blocked => counts.blocked += 1,
                Group::Passed => counts.passed += 1,
                Group::NotRun => counts.not_run += 1,
            }
            let basis = scenario.run.as_ref().and_then(|run| run.basis);
            if scenario.group == Group::Passed && basis != Some(Basis::Checked) {
                counts.on_word += 1;
            }
        }
        counts
    }
}
