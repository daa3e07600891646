//! What a run recorded, and the report derived from that.

use readyproof_catalog::{HookPhase, PlannedTest};
use readyproof_json::Digest;
use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};

use crate::{
    attempt::Attempt,
    cause::{Cause, Interruption},
};

pub struct RunRecord<'p> {
    pub run_id: String,
    pub interruption: Option<Interruption>,
    pub failures: Vec<HookFailure>,
    /// In execution order.
    pub tests: Vec<TestRecord<'p>>,
}

pub struct TestRecord<'p> {
    pub test: &'p PlannedTest<'p>,
    pub attempts: Vec<Attempt<'p>>,
    /// Why there are no attempts.
    pub never_began: Option<Cause>,
}

impl<'p> TestRecord<'p> {
    pub(crate) fn never_began(test: &'p PlannedTest<'p>, cause: Cause) -> Self {
        Self { test, attempts: Vec::new(), never_began: Some(cause) }
    }

    /// Why the test did not pass.
    pub fn cause(&self) -> Option<&Cause> {
        self.attempts.last().map_or(&self.never_began, |attempt| &attempt.cause).as_ref()
    }
}

/// A run or section hook that failed.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HookFailure {
    pub phase: HookPhase,
    pub hook_id: String,
    pub section_id: Option<String>,
    #[serde(flatten)]
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Blocked,
    #[serde(skip_deserializing)]
    Skipped,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceRecord {
    pub kind: String,
    pub media_type: String,
    pub sha256: Digest,
}

/// What a command worker said about an attempt.
#[derive(Clone, Debug, Default, Serialize)]
pub struct WorkerReport {
    pub verdicts: Vec<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Why, in our own words, what it said does not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub expectation: String,
    pub passed: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunReport {
    pub run_id: String,
    /// Always `worker-reported`: nothing here checks a worker's word.
    pub outcomes: &'static str,
    pub ok: bool,
    pub cancelled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interruption: Option<Cause>,
    pub failures: Vec<HookFailure>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undelivered: Vec<String>,
    pub tests: Vec<TestReport>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestReport {
    pub test_id: String,
    pub status: Status,
    pub flaky: bool,
    #[serde(flatten)]
    pub never_began: Option<Cause>,
    pub attempts: Vec<AttemptReport>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AttemptReport {
    pub attempt_id: String,
    pub status: Status,
    #[serde(flatten)]
    pub cause: Option<Cause>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cleanup_failed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cleanup_failures: Vec<Cause>,
    pub duration_ms: u128,
    pub evidence: Vec<EvidenceRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused_origins: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<WorkerReport>,
}

impl RunRecord<'_> {
    pub fn report(&self, undelivered: Vec<String>) -> RunReport {
        // A retry that passes makes up for a failure, but not for data that an attempt left behind.
        let is_clean_pass = |test: &TestRecord| {
            test.cause().is_none() && test.attempts.iter().all(|attempt| attempt.cleanup_failures.is_empty())
        };
        RunReport {
            run_id: self.run_id.clone(),
            outcomes: "worker-reported",
            ok: self.interruption.is_none()
                && self.failures.is_empty()
                && undelivered.is_empty()
                && self.tests.iter().all(is_clean_pass),
            cancelled: self.interruption.is_some(),
            interruption: self.interruption.map(Cause::Interrupted),
            failures: self.failures.clone(),
            undelivered,
            tests: self.tests.iter().map(TestReport::from).collect(),
        }
    }
}

impl From<&TestRecord<'_>> for TestReport {
    fn from(record: &TestRecord) -> Self {
        let status = match record.never_began {
            Some(Cause::Stopped | Cause::Interrupted(_)) => Status::Skipped,
            _ => record.cause().map_or(Status::Passed, Cause::status),
        };
        Self {
            test_id: record.test.id.into(),
            status,
            flaky: status == Status::Passed && record.attempts.len() > 1,
            never_began: record.never_began.clone(),
            attempts: record.attempts.iter().map(AttemptReport::from).collect(),
        }
    }
}

impl From<&Attempt<'_>> for AttemptReport {
    fn from(attempt: &Attempt) -> Self {
        Self {
            attempt_id: attempt.packet.attempt_id.clone(),
            status: attempt.cause.as_ref().map_or(Status::Passed, Cause::status),
            cause: attempt.cause.clone(),
            cleanup_failed: !attempt.cleanup_failures.is_empty(),
            cleanup_failures: attempt.cleanup_failures.clone(),
            duration_ms: attempt.duration.as_millis(),
            evidence: attempt.evidence.clone(),
            refused_origins: attempt.refused_origins.clone(),
            worker: attempt.worker.get().cloned(),
        }
    }
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("code", self.code())?;
        map.serialize_entry("message", &self.to_string())?;
        map.end()
    }
}
