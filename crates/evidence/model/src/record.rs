//! A signed record, its review, and the verification of the whole chain behind them.
//!
//! Every time in it is compared with another in it, so a record verifies the same on any later day.

use jiff::Timestamp;
use readyproof_json::{Digest, parse_strict};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    bundle::{Bundle, Evaluation, EvidenceRecord, PolicyDecision, Status, Task},
    check::{Failure, Files, check},
    decision::{DECISION, Decision, Request},
    envelope::{Envelope, Subject},
    keys::{PrivateKey, PublicKey},
    policy::Policy,
    principals::{ENROLMENT, Principals, Role},
};

const TEST_RESULT: &str = "https://in-toto.io/attestation/test-result/v0.1";
const ACTION: &str = "urn:readyproof:action:v1";
const REVIEW: &str = "urn:readyproof:review:v1";

pub const EVALUATE: &str = "evaluate";
/// The only action that a revoked task may take.
pub const REPLAY: &str = "replay";
pub const RUN_SCENARIO: &str = "run-scenario";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Evaluation,
    /// An evaluation after an incident.
    Replay,
    ScenarioRun,
    Action,
}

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
    /// Only where it was measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evaluation: Option<Evaluation>,
    /// For a scenario run: its review IDs, and what the worker reported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcomes: Option<Value>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Admission {
    pub request_time: Timestamp,
    pub decision: Envelope,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Artifact {
    pub name: String,
    pub sha256: Digest,
    /// For an input: where it was, from the project's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// in-toto's test result, with the record as an extension.
#[derive(Deserialize, Serialize)]
struct Predicate<R> {
    result: String,
    configuration: Vec<Subject>,
    readyproof: R,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub record_id: String,
    pub record_sha256: Digest,
    pub status: Status,
    pub reviewer: String,
    pub reviewed_at: Timestamp,
    pub note: Option<String>,
}

/// Made only by `Verified::new`, so every signature behind it has been checked.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Verified {
    pub record_sha256: Digest,
    pub status: Status,
    /// What keeps it from being approved.
    pub failures: Vec<Failure>,
    pub actor: String,
    pub authority: String,
    pub decisions: Vec<Decision>,
    pub review: Option<Review>,
    pub record: Record,
}

impl Kind {
    /// A grant for one action must not yield another's kind of record.
    fn follows_from(self, action: &str) -> bool {
        match self {
            Self::Evaluation => action == EVALUATE,
            Self::Replay => action == REPLAY,
            Self::ScenarioRun => action == RUN_SCENARIO,
            Self::Action => true,
        }
    }
}

impl Record {
    pub fn sign(&self, actor: &PrivateKey) -> Envelope {
        let configuration = vec![Subject::new(&self.task.task_id, self.task.digest())];
        let predicate = Predicate { result: self.result().into(), configuration, readyproof: self };
        Envelope::sign(self.predicate_type(), self.subjects(), &predicate, actor)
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

    fn artifact(&self, name: &str) -> Option<Digest> {
        self.artifacts.iter().find(|artifact| artifact.name == name).map(|artifact| artifact.sha256)
    }
}

impl Review {
    pub fn sign(&self, reviewer: &PrivateKey) -> Envelope {
        Envelope::sign(REVIEW, vec![Subject::new(&self.record_id, self.record_sha256)], self, reviewer)
    }
}

impl Verified {
    /// An error means that it is not authentic. An authentic record of a failed run has `failures`.
    pub fn new(envelope: &Envelope, review: Option<&Envelope>, principals: &Principals) -> Result<Self, String> {
        let opened = [TEST_RESULT, ACTION]
            .iter()
            .find_map(|kind| principals.open::<Predicate<Record>>(envelope, kind, Role::Actor));
        let (statement, actor) = opened.ok_or("the record was not signed by an enrolled actor")?;
        let record = statement.predicate.readyproof;
        if (statement.subject, &*statement.predicate.result, &*statement.predicate_type)
            != (record.subjects(), record.result(), record.predicate_type())
        {
            return Err("the statement contradicts its own record".into());
        }
        let policies: Vec<_> = record.policies.iter().map(|text| Policy::parse(text)).collect::<Result<_, _>>()?;
        let (mut decisions, mut authority) = (Vec::new(), None);
        for Admission { request_time, decision } in &record.admissions {
            let (decision, signer) =
                Decision::open(decision, principals).ok_or("a decision was not signed by an enrolled authority")?;
            let policy = policies
                .iter()
                .find(|policy| policy.digest == decision.policy_sha256)
                .ok_or("a decision's policy is not in the record")?;
            let request =
                Request { task: record.task.clone(), identity: actor.name.clone(), ..decision.request.clone() };
            decision
                .admits(&request, policy, *request_time)
                .map_err(|denial| format!("a decision did not admit its action: {}", json!(denial)))?;
            decisions.push(decision);
            authority = Some(signer.into());
        }
        let authority = authority.ok_or("the record has no decision")?;
        let mut verified = Self {
            record_sha256: envelope.digest(),
            status: Status::HeldForHumanReview,
            failures: Vec::new(),
            actor: actor.name.clone(),
            authority,
            decisions,
            review: None,
            record,
        };
        verified.failures = verified.judge(&policies)?;
        review.map_or(Ok(()), |review| verified.apply(review, principals))?;
        Ok(verified)
    }

    /// What an evaluation's decision is bound to: the very inputs that ran.
    pub fn arguments_of(artifacts: &[Artifact]) -> Value {
        artifacts.iter().map(|artifact| (artifact.name.clone(), json!(artifact.sha256))).collect()
    }

    /// The unsigned form of an evaluation's record.
    pub fn bundle(&self, receipt: Option<String>) -> Option<Bundle> {
        let (record, decision) = (&self.record, self.decisions.first()?);
        let (task, evaluation, request) = (&record.task, record.evaluation.clone()?, &decision.request);
        Some(Bundle {
            request_time: record.admissions.first()?.request_time,
            task: task.clone(),
            policy: PolicyDecision {
                task_id: task.task_id.clone(),
                run_id: task.run_id.clone(),
                decision_id: decision.decision_id.clone(),
                identity: request.identity.clone(),
                policy_version: decision.policy_version.clone(),
                decision: decision.decision,
                action: request.action.clone(),
                resource: task.resource.clone(),
                issued_at: decision.issued_at,
                expires_at: decision.expires_at,
                idempotency_key: decision.idempotency_key.clone(),
            },
            evidence: EvidenceRecord {
                task_id: task.task_id.clone(),
                run_id: task.run_id.clone(),
                record_id: record.record_id.clone(),
                decision_id: decision.decision_id.clone(),
                evaluation_id: evaluation.evaluation_id.clone(),
                artifact_sha256: record.artifact("artifact")?,
                durable_receipt: receipt,
                status: self.status,
                reviewer: self.review.as_ref().map(|review| review.reviewer.clone()),
            },
            evaluation,
        })
    }

    fn judge(&self, policies: &[Policy]) -> Result<Vec<Failure>, String> {
        let (record, decision) = (&self.record, &self.decisions[0]);
        if !self.decisions.iter().all(|decision| record.kind.follows_from(&decision.request.action)) {
            return Err("the record's decision was for another kind of action".into());
        }
        let mut failures = Vec::new();
        if matches!(record.kind, Kind::Evaluation | Kind::Replay) {
            if decision.request.arguments_sha256 != Request::digest_of(&Self::arguments_of(&record.artifacts)) {
                return Err("the record's inputs are not those that its decision was for".into());
            }
            // Whether it is stored is the ledger's to say, and no signature can.
            let bundle =
                self.bundle(Some("unchecked".into())).zip(record.artifact("artifact").zip(record.artifact("contract")));
            let (bundle, (artifact, contract)) = bundle.ok_or("the record lacks its evaluation")?;
            failures = check(
                &json!(bundle),
                policies.iter().find(|policy| policy.digest == decision.policy_sha256),
                &Files { artifact, contract },
            );
        }
        if failures.is_empty() && !record.passed {
            failures.push(Failure { code: "RUN_FAILED", message: "the run did not pass".into() });
        }
        Ok(failures)
    }

    fn apply(&mut self, envelope: &Envelope, principals: &Principals) -> Result<(), String> {
        let (statement, reviewer) = principals
            .open::<Review>(envelope, REVIEW, Role::Reviewer)
            .ok_or("the review was not signed by an enrolled reviewer")?;
        let review = statement.predicate;
        if (review.record_sha256, &review.record_id, &review.reviewer)
            != (self.record_sha256, &self.record.record_id, &reviewer.name)
        {
            return Err("the review is of another record, or in another's name".into());
        }
        if review.status == Status::Approved && !self.failures.is_empty() {
            return Err("the review approves a record that failed its checks".into());
        }
        (self.status, self.review) = (review.status, Some(review));
        Ok(())
    }
}

/// An export is one envelope to a line: enrolments, decisions, one record and at most one review.
pub fn verify_export(text: &str, root: PublicKey) -> Result<Verified, String> {
    let (mut enrolments, mut decisions, mut records, mut reviews) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let envelope = parse_strict(line.as_bytes()).and_then(serde_json::from_value::<Envelope>);
        let envelope = envelope.map_err(|error| format!("line {number} is not a DSSE envelope: {error}"))?;
        match envelope.claimed_type().as_str() {
            ENROLMENT => enrolments.push(envelope),
            DECISION => decisions.push(envelope),
            REVIEW => reviews.push(envelope),
            _ => records.push(envelope),
        }
    }
    let ([record], [] | [_]) = (&records[..], &reviews[..]) else {
        return Err("an export has one record, and at most one review".into());
    };
    let principals = Principals::verify(enrolments, root)?;
    let verified = Verified::new(record, reviews.first(), &principals)?;
    let own: std::collections::HashSet<_> =
        verified.record.admissions.iter().map(|admission| admission.decision.digest()).collect();
    let is_own =
        |decision: &Envelope| own.contains(&decision.digest()) && Decision::open(decision, &principals).is_some();
    if decisions.iter().all(is_own) {
        Ok(verified)
    } else {
        Err("a decision in the export is not one of the record's".into())
    }
}
