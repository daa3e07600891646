//! What the tests start from: a task, a policy that grants it, and the people around it.

use jiff::{SignedDuration, Timestamp};
use proptest::test_runner::{Config, RngSeed};
use readyproof_json::Digest;
use serde_json::json;

use crate::{
    bundle::{Evaluation, Label, Status, Task},
    decision::Request,
    envelope::Envelope,
    keys::PrivateKey,
    policy::Policy,
    principals::{Principal, Principals, Role},
    record::{Admission, Artifact, EVALUATE, Kind, Record, Review, evaluation_arguments},
};

pub const LIFETIME: SignedDuration = SignedDuration::from_mins(5);

/// Property tests try the same cases on every run.
pub fn cases(count: u32) -> Config {
    Config { cases: count, rng_seed: RngSeed::Fixed(42), failure_persistence: None, ..Config::default() }
}

/// The same name always has the same key.
pub fn key_of(name: &str) -> PrivateKey {
    let mut seed = [0; 32];
    seed[..name.len()].copy_from_slice(name.as_bytes());
    PrivateKey::from_seed(seed)
}

pub fn principal(name: &str, role: Role) -> Principal {
    Principal { name: name.into(), role, public_key: key_of(name).public() }
}

pub fn principals() -> Principals {
    let mut principals = Principals::verify(Vec::new(), key_of("owner").public()).unwrap();
    for (name, role) in [("authority", Role::Authority), ("agent", Role::Actor), ("dana", Role::Reviewer)] {
        principals.enrol(principal(name, role), &key_of("owner")).unwrap();
    }
    principals
}

/// Years ago, so a test that passes cannot have read the real clock.
pub fn start() -> Timestamp {
    "2020-01-01T00:00:00Z".parse().unwrap()
}

pub fn policy() -> Policy {
    let grant = json!({ "identity": "agent", "action": EVALUATE, "resource": "shop" });
    Policy::parse(&json!({ "version": 1, "grants": [grant] }).to_string()).unwrap()
}

pub fn task() -> Task {
    Task {
        task_id: "PAY-1".into(),
        run_id: "RUN-1".into(),
        kind: "payment-test".into(),
        resource: "shop".into(),
        contract_sha256: Digest::of_bytes(b"contract"),
        context_refs: Vec::new(),
        deadline: start() + SignedDuration::from_hours(1),
        budget_usd: 1.0,
        configuration: Label("configuration".into()),
    }
}

fn inputs() -> Vec<Artifact> {
    let input = |name: &str| Artifact { name: name.into(), sha256: Digest::of_bytes(name.as_bytes()), path: None };
    vec![input("artifact"), input("contract")]
}

pub fn request() -> Request {
    Request {
        task: task(),
        identity: "agent".into(),
        action: EVALUATE.into(),
        sequence: 1,
        arguments_sha256: Request::digest_of(&evaluation_arguments(&inputs())),
        policy_epoch: 1,
    }
}

pub fn decided_by(name: &str, request: Request) -> Envelope {
    request.decide(&policy(), start(), LIFETIME, &key_of(name))
}

pub fn evaluation_of(task: &Task) -> Evaluation {
    Evaluation {
        task_id: task.task_id.clone(),
        run_id: task.run_id.clone(),
        evaluation_id: task.id_for("EVAL"),
        artifact_sha256: Digest::of_bytes(b"artifact"),
        contract_sha256: task.contract_sha256,
        configuration: task.configuration.clone(),
        corpus: Label("corpus".into()),
        runner: Label("runner".into()),
        original_pass: true,
        repeat_runs: 3,
        mutant_killed: true,
        security_pass: true,
        tests_executed: Some(2),
        security_check: None,
    }
}

/// Of an evaluation that passed.
pub fn record() -> Record {
    Record {
        kind: Kind::Evaluation,
        record_id: "REC-1".into(),
        task: task(),
        passed: true,
        admissions: vec![Admission { request_time: start(), decision: decided_by("authority", request()) }],
        policies: vec![policy().text],
        artifacts: inputs(),
        evaluation: Some(evaluation_of(&task())),
        outcomes: None,
    }
}

pub fn approval_of(record: &Envelope) -> Review {
    Review {
        record_id: "REC-1".into(),
        record_sha256: record.digest(),
        status: Status::Approved,
        reviewer: "dana".into(),
        reviewed_at: start(),
        note: None,
    }
}
