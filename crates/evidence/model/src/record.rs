//! What an actor signs about a run, and what a reviewer signs about that record.

use jiff::Timestamp;
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{
    bundle::{Evaluation, Status, Task},
    envelope::{Envelope, Subject},
    keys::{PrivateKey, PublicKey},
    principals::{Principal, Principals, Role},
};

const TEST_RESULT: &str = "https://in-toto.io/attestation/test-result/v0.1";
const ACTION: &str = "urn:readyproof:action:v1";
pub const REVIEW: &str = "urn:readyproof:review:v1";

pub const EVALUATE: &str = "evaluate";
/// The only action that a revoked task may take.
pub const REPLAY: &str = "replay";
pub const RUN_SCENARIO: &str = "run-scenario";

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub kind: Kind,
    pub record_id: String,
    pub task: Task,
    pub passed: bool,
    pub admissions: Vec<Admission>,
    /// The text of each policy that a decision was made under.
    pub policies: Vec<String>,
    pub artifacts: Vec<Artifact>,
    /// Only for an evaluation or a replay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evaluation: Option<Evaluation>,
    /// Only for a scenario run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcomes: Option<Outcomes>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(rename = "RecordKind")]
pub enum Kind {
    Evaluation,
    /// An evaluation after an incident.
    Replay,
    ScenarioRun,
    Action,
}

/// The decision under which the gate let one action start, and when it did.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Admission {
    pub request_time: Timestamp,
    pub decision: Envelope,
}

#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Artifact {
    pub name: String,
    pub sha256: Digest,
    /// For an input: where it was, from the project's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub path: Option<String>,
}

/// What became of the scenarios of a gated run.
#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Outcomes {
    pub reported_by: Reporter,
    pub review_ids: Vec<String>,
    pub scenarios: Vec<ScenarioOutcome>,
}

/// On whose word the outcomes rest.
#[derive(Clone, Copy, Deserialize, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Reporter {
    Worker,
    /// Each pass rests on checks that readyproof saw hold.
    Readyproof,
}

#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(rename = "RecordedScenario")]
pub struct ScenarioOutcome {
    pub test_id: String,
    pub status: ScenarioStatus,
    pub review_id: String,
    /// One for each attempt that the gate admitted.
    pub idempotency_keys: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(rename = "RecordedStatus")]
pub enum ScenarioStatus {
    Passed,
    Failed,
    Blocked,
    Skipped,
    NotReady,
}

/// What a reviewer signed about a record.
#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub record_id: String,
    pub record_sha256: Digest,
    pub status: Status,
    pub reviewer: String,
    #[ts(type = "string")]
    pub reviewed_at: Timestamp,
    pub note: Option<String>,
}

/// in-toto's test result, with the record as an extension.
#[derive(Deserialize, Serialize)]
struct Predicate<R> {
    result: String,
    configuration: Vec<Subject>,
    readyproof: R,
}

/// The arguments of an evaluation are the digests of its inputs, so its decision covers those bytes alone.
pub fn evaluation_arguments(inputs: &[Artifact]) -> Value {
    inputs.iter().map(|input| (input.name.clone(), input.sha256.to_string())).collect()
}

impl Record {
    pub fn sign(&self, actor: &PrivateKey) -> Envelope {
        let configuration = vec![Subject::new(&self.task.task_id, self.task.digest())];
        let predicate = Predicate { result: self.result().into(), configuration, readyproof: self };
        Envelope::sign(self.predicate_type(), self.subjects(), &predicate, actor)
    }

    /// The record and its actor, if an enrolled actor signed it.
    pub(crate) fn open<'p>(envelope: &Envelope, principals: &'p Principals) -> Result<(Self, &'p Principal), String> {
        let open_as = |predicate_type| principals.open::<Predicate<Self>>(envelope, predicate_type, Role::Actor);
        let Some((statement, actor)) = open_as(TEST_RESULT).or_else(|| open_as(ACTION)) else {
            return Err("the record was not signed by an enrolled actor".into());
        };
        // Other verifiers read only the in-toto fields, so those must say the same as the record.
        let record = statement.predicate.readyproof;
        if statement.subject != record.subjects()
            || statement.predicate.result != record.result()
            || statement.predicate_type != record.predicate_type()
        {
            return Err("the statement contradicts its own record".into());
        }
        Ok((record, actor))
    }

    /// Whether the record is about a file with this digest. An evaluation is about its candidate
    /// alone, and not about its other inputs.
    pub fn is_about(&self, file: Digest) -> bool {
        let mut same = self.artifacts.iter().filter(|artifact| artifact.sha256 == file);
        same.any(|artifact| self.evaluation.is_none() || artifact.name == "artifact")
    }

    pub(crate) fn digest_of(&self, artifact_name: &str) -> Option<Digest> {
        let artifact = self.artifacts.iter().find(|artifact| artifact.name == artifact_name)?;
        Some(artifact.sha256)
    }

    fn predicate_type(&self) -> &'static str {
        if self.kind == Kind::Action { ACTION } else { TEST_RESULT }
    }

    fn result(&self) -> &'static str {
        if self.passed { "PASSED" } else { "FAILED" }
    }

    fn subjects(&self) -> Vec<Subject> {
        self.artifacts.iter().map(|artifact| Subject::new(&artifact.name, artifact.sha256)).collect()
    }
}

impl Kind {
    /// A grant for one action must not yield another's kind of record.
    pub(crate) fn can_record(self, action: &str) -> bool {
        match self {
            Self::Evaluation => action == EVALUATE,
            Self::Replay => action == REPLAY,
            Self::ScenarioRun => action == RUN_SCENARIO,
            Self::Action => true,
        }
    }
}

impl Envelope {
    /// The task of the record that it claims to be. No signature is checked.
    pub fn claimed_task_id(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct WithTask {
            task: WithId,
        }
        #[derive(Deserialize)]
        struct WithId {
            task_id: String,
        }
        Some(self.claimed::<Predicate<WithTask>>()?.predicate.readyproof.task.task_id)
    }

    /// The review that it claims to be. No signature is checked.
    pub fn claimed_review(&self) -> Option<Review> {
        Some(self.claimed()?.predicate)
    }

    pub fn is_review_by(&self, key: &PublicKey) -> bool {
        self.open::<Review>(REVIEW, key).is_some()
    }
}

impl Review {
    pub fn sign(&self, reviewer: &PrivateKey) -> Envelope {
        Envelope::sign(REVIEW, vec![Subject::new(&self.record_id, self.record_sha256)], self, reviewer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples::{key_of, principals, record};

    #[test]
    fn the_in_toto_fields_must_agree_with_the_record() {
        let principals = principals();
        let failed = Record { passed: false, ..record() };
        let opens = |predicate_type, subjects, result: &str| {
            let predicate = Predicate { result: result.into(), configuration: Vec::new(), readyproof: &failed };
            Record::open(&Envelope::sign(predicate_type, subjects, &predicate, &key_of("agent")), &principals).is_ok()
        };
        assert!(opens(TEST_RESULT, failed.subjects(), "FAILED"));
        assert!(!opens(TEST_RESULT, failed.subjects(), "PASSED"));
        assert!(!opens(TEST_RESULT, Vec::new(), "FAILED"));
        assert!(!opens(ACTION, failed.subjects(), "FAILED"));
    }

    #[test]
    fn an_evaluation_is_about_its_candidate_and_any_other_record_about_all_its_artifacts() {
        let is_about = |record: &Record| {
            [b"artifact", b"contract", b"stranger"].map(|bytes| record.is_about(Digest::of_bytes(bytes)))
        };
        assert_eq!(is_about(&record()), [true, false, false]);
        assert_eq!(is_about(&Record { evaluation: None, ..record() }), [true, true, false]);
    }

    #[test]
    fn outcomes_are_signed_in_their_released_form() {
        let text = r#"{"reported_by":"worker","review_ids":["v1:a"],"scenarios":[{"test_id":"a","status":"not-ready","review_id":"v1:a","idempotency_keys":[]}]}"#;
        assert_eq!(serde_json::to_string(&serde_json::from_str::<Outcomes>(text).unwrap()).unwrap(), text);
    }
}
