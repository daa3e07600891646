//! A whole ledger, in what tests through the package cannot arrange: a clock that can be set, and
//! records that the package would never draft.

use std::{fs, path::PathBuf, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use readyproof_evidence_model::{Denial, Kind, Role, Status, Task};
use readyproof_json::Digest;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{authority::DECISION_LIFETIME, *};

const NANOSECOND: SignedDuration = SignedDuration::from_nanos(1);
const RECORD_ID: &str = "REC-R-pay-1";

struct World {
    ledger: Ledger,
    time: Arc<Mutex<Timestamp>>,
    keys: TempDir,
    project: TempDir,
}

fn task() -> Task {
    let task = json!({
        "task_id": "T", "run_id": "R", "kind": "k", "resource": "shop", "contract_sha256": Digest::of_bytes(b""),
        "context_refs": [], "deadline": "2020-06-01T00:00:00Z", "budget_usd": 0, "configuration": "c",
    });
    serde_json::from_value(task).unwrap()
}

fn payment(sequence: u64) -> Action {
    Action::new(task(), "pay", sequence, Value::Null)
}

impl World {
    /// Its clock stands in 2020, years before any run of this test.
    fn new() -> Self {
        let keys = TempDir::new().unwrap();
        let project = TempDir::new().unwrap();
        let new_key = |name: &str| generate_key(&KeyOptions { name: name.into(), folder: keys.path().into() }).unwrap();
        let owner = new_key("owner");
        let policy = r#"{"version":1,"grants":[{"identity":"actor","action":"pay","resource":"shop"}]}"#;
        fs::write(project.path().join("policy.json"), policy).unwrap();
        let config = json!({
            "policy": "policy.json", "principals": "principals.json", "trustRoot": owner.public_key,
            "key": keys.path().join("actor.pem"), "authority": { "key": keys.path().join("authority.pem") },
        });
        let config = serde_json::from_value(config).unwrap();
        let mut ledger =
            Ledger::with_config(config, project.path().into(), Default::default(), Waiting::briefly()).unwrap();
        for (name, role) in [("authority", Role::Authority), ("actor", Role::Actor), ("reviewer", Role::Reviewer)] {
            let public_key = new_key(name).public_key;
            let owner_key = owner.private_key.clone();
            ledger.enrol(EnrolOptions { name: name.into(), role, public_key, owner_key }).unwrap();
        }
        let time = Arc::new(Mutex::new("2020-01-01T00:00:00Z".parse().unwrap()));
        let clock = Arc::clone(&time);
        ledger.clock = Box::new(move || *clock.lock());
        Self { ledger, time, keys, project }
    }

    fn trust_root(&self) -> PathBuf {
        self.keys.path().join("owner.pub.pem")
    }

    async fn decided(&self, sequence: u64) -> Action {
        Action { decision: self.ledger.decide(&payment(sequence)).await.unwrap(), ..payment(sequence) }
    }

    async fn denial_after(&self, wait: SignedDuration, action: &Action) -> Option<Denial> {
        *self.time.lock() += wait;
        match self.ledger.admit(action, None).await.unwrap() {
            Outcome::Denied(denial) => Some(denial),
            _ => None,
        }
    }

    /// Gives the key of the first payment.
    async fn started(&self) -> String {
        match self.ledger.start(payment(1)).await.unwrap() {
            Start::Admitted { idempotency_key } => idempotency_key,
            Start::Refused(_) => panic!("it was not admitted"),
        }
    }

    async fn pay(&self) {
        self.ledger.complete(&self.started().await, Ok(Value::Null)).unwrap();
    }

    /// Files a record for the first payment that is never concluded, and so says that it failed.
    async fn file_unconcluded(&self, kind: Kind) {
        let Outcome::Admitted(admitted) = self.ledger.admit(&payment(1), Some(RECORD_ID)).await.unwrap() else {
            panic!("it was not admitted")
        };
        let mut draft = Draft::new(kind, RECORD_ID.into(), task());
        draft.admit(*admitted);
        self.ledger.file(draft, &Value::Null).unwrap();
    }

    fn review(&self, status: Status) {
        let digest = self.ledger.reader().records(&self.trust_root()).unwrap()[0].verified.record_sha256;
        let key = self.keys.path().join("reviewer.pem");
        let trust_root = self.trust_root();
        self.ledger
            .reader()
            .review(&ReviewOptions { record_id: RECORD_ID.into(), status, digest, note: None, key, trust_root })
            .unwrap();
    }

    fn export(&self) -> Result<String> {
        let options = ExportOptions { record_id: RECORD_ID.into(), trust_root: self.trust_root(), for_review: None };
        self.ledger.reader().export(&options)
    }

    fn exported(&self) -> VerifiedRecord {
        let export = self.project.path().join("export.jsonl");
        fs::write(&export, self.export().unwrap()).unwrap();
        verify_export(&ExportFiles {
            export,
            trust_root: self.trust_root(),
            artifact: None,
            principals: None,
            files: None,
        })
        .unwrap()
    }

    /// With and without `--allow-held`.
    fn exit_codes(&self) -> [ExitCode; 2] {
        let record = self.exported();
        [ExitCode::of_record_that_may_be_held(&record), ExitCode::of_record(&record)]
    }
}

#[tokio::test]
async fn a_decision_is_denied_at_the_instant_of_expiry_and_stays_so() {
    let world = World::new();
    let first = world.decided(1).await;
    let second = world.decided(2).await;
    assert_eq!(world.denial_after(DECISION_LIFETIME - NANOSECOND, &first).await, None);
    assert_eq!(world.denial_after(NANOSECOND, &second).await, Some(Denial::Expired));
    let after_turning_back = world.denial_after(-DECISION_LIFETIME, &second).await;
    assert_eq!(after_turning_back, Some(Denial::Expired));
}

#[tokio::test]
async fn a_backdated_request_does_not_revive_an_expired_decision() {
    let world = World::new();
    let issued = *world.time.lock();
    let action = Action { request_time: Some(issued), ..world.decided(1).await };
    assert_eq!(world.denial_after(DECISION_LIFETIME / 2, &action).await, Some(Denial::Backdated));
    assert_eq!(world.denial_after(DECISION_LIFETIME, &action).await, Some(Denial::Expired));
}

#[tokio::test]
async fn a_clock_that_ran_far_ahead_can_be_corrected_but_revives_no_decision() {
    let world = World::new();
    let year = SignedDuration::from_hours(24 * 365);
    let earlier = world.decided(1).await;
    assert_eq!(world.denial_after(year, &earlier).await, Some(Denial::Expired));
    assert_eq!(world.denial_after(-year, &earlier).await, Some(Denial::PolicyChanged));
    assert_eq!(world.denial_after(NANOSECOND, &world.decided(1).await).await, None);
}

#[tokio::test]
async fn a_record_from_years_ago_still_verifies() {
    let world = World::new();
    world.pay().await;
    let record = world.exported();
    assert!(record.decisions[0].issued_at + SignedDuration::from_hours(24 * 366) < Timestamp::now());
    assert_eq!((record.status, record.failures.len()), (RecordStatus::HeldForHumanReview, 0));
}

#[tokio::test]
async fn a_decision_for_one_action_does_not_support_a_scenario_run() {
    let world = World::new();
    world.file_unconcluded(Kind::ScenarioRun).await;
    assert_eq!(world.export().unwrap_err().code, ErrorCode::NotAuthentic);
}

#[tokio::test]
async fn verifying_succeeds_only_for_a_passing_record_that_nobody_rejected() {
    let approved = World::new();
    approved.pay().await;
    assert_eq!(approved.exit_codes(), [ExitCode::Fine, ExitCode::NeedsAttention]);
    approved.review(Status::Approved);
    assert_eq!(approved.exit_codes(), [ExitCode::Fine; 2]);

    let rejected = World::new();
    rejected.pay().await;
    rejected.review(Status::Rejected);
    assert_eq!(rejected.exit_codes(), [ExitCode::Failed; 2]);

    let failed = World::new();
    failed.file_unconcluded(Kind::Action).await;
    assert_eq!(failed.exit_codes(), [ExitCode::Failed; 2]);
}

#[tokio::test]
async fn no_review_counts_unless_the_reader_names_a_trust_root() {
    let world = World::new();
    world.pay().await;
    world.review(Status::Approved);
    let ReportEntry::Record(record) = world.ledger.records(None).unwrap().remove(0) else {
        panic!("it is not authentic")
    };
    let record = record.verified;
    assert_eq!((record.status, record.review.is_none()), (RecordStatus::ReviewNotVerified, true));
}

#[tokio::test]
async fn an_action_that_cannot_be_filed_is_unknown() {
    let world = World::new();
    let key = world.started().await;
    fs::write(world.project.path().join("principals.json"), "{").unwrap();
    let outcome = world.ledger.complete(&key, Ok(Value::Null)).unwrap();
    assert!(matches!(outcome, ActionOutcome::Unknown(Unfinished { error: Some(_), .. })));
    assert_eq!(ExitCode::of_key(&world.ledger.status(&key).unwrap()), ExitCode::NeedsAttention);
}

#[tokio::test]
async fn a_status_query_must_exit_0_with_a_clear_answer() {
    let world = World::new();
    let key = world.started().await;
    world.ledger.abandon(&key).unwrap();
    let ask = async |script: &str| {
        let argv = ["sh", "-c", script].map(String::from);
        world.ledger.resolve_by_command(&key, &argv).await.ok().map(|status| status.state)
    };
    for script in ["true", "echo perhaps", "echo executed; exit 1", "echo executed; echo not-executed", "yes executed"]
    {
        assert_eq!(ask(script).await, None, "{script}");
    }
    let with_key = r#"test "${READYPROOF_IDEMPOTENCY_KEY}" = R:pay:1 && echo not-executed"#;
    assert_eq!(ask(with_key).await, Some(State::NotExecuted));
    assert_eq!(ask("echo executed").await, Some(State::NotExecuted), "only an unknown outcome is resolved");
}

#[tokio::test]
async fn a_read_s_timeout_ends_at_the_deadline_and_fits_a_timer() {
    let world = World::new();
    let in_a_second = *world.time.lock() + SignedDuration::from_secs(1);
    let cases = [(task().deadline, None, 30_000), (in_a_second, None, 1000), (task().deadline, Some(1e15), i32::MAX)];
    for (deadline, timeout_ms, expected) in cases {
        let task = Task { deadline, ..task() };
        let options = ReadOptions { task, name: expected.to_string(), cost_usd: None, timeout_ms };
        let ReadTurn::Attempt { timeout_ms } = world.ledger.begin_read(&options).await.unwrap() else {
            panic!("it was queued")
        };
        assert_eq!(timeout_ms, f64::from(expected));
    }
}
