//! The report that callers get, made from a run's record.

use readyproof_catalog::HookPhase;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    cause::{Cause, CauseCode},
    outcome::{AttemptRecord, EvidenceRecord, Status},
    record::{FailedHook, RunRecord, TestRecord},
    worker_report::WorkerReport,
};

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RunReport {
    pub run_id: String,
    #[ts(as = "Option<_>")]
    pub outcomes: OutcomeSource,
    /// Each selected test passed, and no run hook, section hook, cleanup or delivery failed.
    pub ok: bool,
    pub cancelled: bool,
    /// Why the run was cancelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interruption: Option<Problem>,
    /// Run and section hooks that failed.
    pub failures: Vec<HookFailure>,
    /// Destinations that could not be written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>")]
    pub undelivered: Vec<String>,
    /// In the order of the catalog, whichever ended first.
    pub tests: Vec<TestReport>,
}

/// Whose word `passed` and `failed` are.
#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum OutcomeSource {
    WorkerReported,
    /// readyproof saw a check of every expectation hold, for each pass.
    Checked,
}

/// Something that went wrong. The message never quotes a callback's error.
#[derive(Clone, Deserialize, Serialize, TS)]
pub struct Problem {
    #[ts(type = "string")]
    pub code: CauseCode,
    pub message: String,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HookFailure {
    pub phase: HookPhase,
    pub hook_id: String,
    pub section_id: Option<String>,
    #[ts(type = "string")]
    pub code: CauseCode,
    #[ts(as = "Option<_>", optional)]
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum TestStatus {
    Passed,
    Failed,
    Blocked,
    Skipped,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TestReport {
    pub test_id: String,
    pub status: TestStatus,
    pub flaky: bool,
    /// Why it has no attempts.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(as = "Option<String>")]
    pub code: Option<CauseCode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub attempts: Vec<AttemptReport>,
}

#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AttemptReport {
    pub attempt_id: String,
    pub status: Status,
    /// The first thing that went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(as = "Option<String>")]
    pub code: Option<CauseCode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// An `afterEach` or the closing of the context failed, so data may have been left behind.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(type = "true")]
    pub cleanup_failed: bool,
    /// Each of those failures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>")]
    pub cleanup_failures: Vec<Problem>,
    pub duration_ms: u64,
    pub evidence: Vec<EvidenceRecord>,
    /// Origins that `chromiumRuntime` kept the attempt from reaching.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>")]
    pub refused_origins: Vec<String>,
    /// What the project file's worker said. Its summary is capped and redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<WorkerReport>,
}

impl RunReport {
    pub(crate) fn new(record: &RunRecord, undelivered: Vec<String>) -> Self {
        Self {
            run_id: record.run_id.clone(),
            outcomes: if is_checked(record) { OutcomeSource::Checked } else { OutcomeSource::WorkerReported },
            ok: record.interruption.is_none()
                && record.hook_failures.is_empty()
                && undelivered.is_empty()
                && record.tests.iter().all(is_clean_pass),
            cancelled: record.interruption.is_some(),
            interruption: record.interruption.map(|interruption| Problem::from(&Cause::Interrupted(interruption))),
            failures: record.hook_failures.iter().map(HookFailure::from).collect(),
            undelivered,
            tests: record.tests.iter().map(TestReport::from).collect(),
        }
    }
}

/// An attempt has a worker's report only in a project, whose worker says whether it was trusted.
fn is_checked(record: &RunRecord) -> bool {
    let attempts = || record.tests.iter().flat_map(|test| &test.attempts);
    let is_on_trust = |attempt: &AttemptRecord| match &attempt.worker {
        Some(worker) => worker.is_trusted,
        None => attempt.cause.is_none(),
    };
    attempts().any(|attempt| attempt.worker.is_some()) && !attempts().any(is_on_trust)
}

/// A retry that passes makes up for a failure, but not for data that an attempt left behind.
fn is_clean_pass(test: &TestRecord) -> bool {
    test.cause.is_none()
        && test.late_failures.is_empty()
        && test.attempts.iter().all(|attempt| attempt.cleanup_failures.is_empty())
}

impl TestStatus {
    pub fn of(cause: Option<&Cause>, attempts: usize) -> Self {
        if attempts == 0 && matches!(cause, Some(Cause::Stopped | Cause::Interrupted(_))) {
            return Self::Skipped;
        }
        match Status::of(cause) {
            Status::Passed => Self::Passed,
            Status::Failed => Self::Failed,
            Status::Blocked => Self::Blocked,
        }
    }
}

impl TestReport {
    /// Why it did not pass.
    pub fn cause(&self) -> Option<&str> {
        match self.attempts.last() {
            Some(attempt) => attempt.message.as_deref(),
            None => self.message.as_deref(),
        }
    }
}

impl From<&TestRecord<'_>> for TestReport {
    fn from(record: &TestRecord) -> Self {
        let status = TestStatus::of(record.cause.as_ref(), record.attempts.len());
        let never_began = if record.attempts.is_empty() { record.cause.as_ref() } else { None };
        Self {
            test_id: record.test.id.into(),
            status,
            flaky: status == TestStatus::Passed && record.retries > 0,
            code: never_began.map(Cause::code),
            message: never_began.map(Cause::to_string),
            attempts: record.attempts.iter().map(AttemptReport::from).collect(),
        }
    }
}

impl From<&AttemptRecord> for AttemptReport {
    fn from(attempt: &AttemptRecord) -> Self {
        let cause = attempt.cause.as_ref();
        Self {
            attempt_id: attempt.packet.attempt_id.clone(),
            status: Status::of(cause),
            code: cause.map(Cause::code),
            message: cause.map(Cause::to_string),
            cleanup_failed: !attempt.cleanup_failures.is_empty(),
            cleanup_failures: attempt.cleanup_failures.iter().map(Problem::from).collect(),
            duration_ms: attempt.duration.as_millis() as u64,
            evidence: attempt.evidence.clone(),
            refused_origins: attempt.refused_origins.clone(),
            worker: attempt.worker.clone(),
        }
    }
}

impl From<&FailedHook> for HookFailure {
    fn from(failed: &FailedHook) -> Self {
        Self {
            phase: failed.phase,
            hook_id: failed.hook_id.clone(),
            section_id: failed.section_id.clone(),
            code: failed.cause.code(),
            message: failed.cause.to_string(),
        }
    }
}

impl From<&Cause> for Problem {
    fn from(cause: &Cause) -> Self {
        Self { code: cause.code(), message: cause.to_string() }
    }
}
