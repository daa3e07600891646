//! What needs a clock that can be set, which no caller of the package is given.

use std::{fs, sync::Arc};

use parking_lot::Mutex;
use readyproof_evidence_model::{Kind, Status, verify_export};
use tempfile::TempDir;

use super::*;
use crate::{Draft, Waiting, authority::DECISION_LIFETIME, key_files, operation::perform_offline};

const NANOSECOND: SignedDuration = SignedDuration::from_nanos(1);

struct World {
    ledger: Ledger,
    time: Arc<Mutex<Timestamp>>,
    keys: TempDir,
    _project: TempDir,
}

/// Its clock stands in 2020, years before any run of this test.
async fn world() -> World {
    let (keys, project) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let key = |name: &str| keys.path().join(name);
    for name in ["owner", "authority", "actor"] {
        perform_offline(&json!({ "keygen": { "name": name, "folder": keys.path() } }).to_string()).unwrap();
    }
    fs::write(
        project.path().join("policy.json"),
        r#"{"version":1,"grants":[{"identity":"actor","action":"pay","resource":"shop"}]}"#,
    )
    .unwrap();
    let config = json!({
        "policy": "policy.json", "principals": "principals.json", "trustRoot": key("owner.pub.pem"), "key": key("actor.pem"),
        "authority": { "key": key("authority.pem") },
    });
    let mut ledger = Ledger::with_config(
        serde_json::from_value(config).unwrap(),
        project.path().into(),
        Default::default(),
        Waiting::briefly(),
    )
    .unwrap();
    for role in ["authority", "actor"] {
        let enrol = json!({ "enrol": { "name": role, "role": role, "public_key": key(&format!("{role}.pub.pem")), "owner_key": key("owner.pem") } });
        ledger.perform(&enrol.to_string()).await.unwrap();
    }
    let time = Arc::new(Mutex::new("2020-01-01T00:00:00Z".parse().unwrap()));
    let clock = Arc::clone(&time);
    ledger.clock = Box::new(move || *clock.lock());
    World { ledger, time, keys, _project: project }
}

impl World {
    async fn decided(&self, sequence: u64) -> Action {
        let task = json!({
            "task_id": "T", "run_id": "R", "kind": "k", "resource": "shop", "contract_sha256": Digest::of_bytes(b""),
            "context_refs": [], "deadline": "2020-01-02T00:00:00Z", "budget_usd": 0, "configuration": "c",
        });
        let action = Action::new(serde_json::from_value(task).unwrap(), "pay", sequence, Value::Null);
        Action { decision: self.ledger.decide(&action).await.unwrap(), ..action }
    }

    async fn admitted(&self, record_id: &str) -> (Task, Admitted) {
        let action = self.decided(1).await;
        let Outcome::Admitted(admitted) = self.ledger.admit(&action, Some(record_id)).await.unwrap() else {
            panic!("it was not admitted")
        };
        (action.task, *admitted)
    }

    async fn denial_after(&self, wait: SignedDuration, action: &Action) -> Option<Denial> {
        *self.time.lock() += wait;
        if let Outcome::Denied(denial) = self.ledger.admit(action, None).await.unwrap() { Some(denial) } else { None }
    }
}

#[tokio::test]
async fn a_decision_is_denied_at_the_instant_of_expiry_and_stays_so() {
    let world = world().await;
    let (first, second) = (world.decided(1).await, world.decided(2).await);
    assert_eq!(world.denial_after(DECISION_LIFETIME - NANOSECOND, &first).await, None);
    assert_eq!(world.denial_after(NANOSECOND, &second).await, Some(Denial::Expired));
    assert_eq!(
        world.denial_after(-DECISION_LIFETIME, &second).await,
        Some(Denial::Expired),
        "after the clock is turned back"
    );
}

#[tokio::test]
async fn a_backdated_request_does_not_revive_an_expired_decision() {
    let world = world().await;
    let issued = *world.time.lock();
    let action = Action { request_time: Some(issued), ..world.decided(1).await };
    assert_eq!(world.denial_after(DECISION_LIFETIME / 2, &action).await, Some(Denial::Backdated));
    assert_eq!(world.denial_after(DECISION_LIFETIME, &action).await, Some(Denial::Expired));
}

#[tokio::test]
async fn a_record_from_years_ago_still_verifies() {
    let world = world().await;
    let (task, admitted) = world.admitted("REC-1").await;
    world.ledger.complete("REC-1".into(), task, admitted, &Value::Null).unwrap();
    let trust_root = world.keys.path().join("owner.pub.pem");
    let export = world.ledger.export("REC-1", &trust_root).unwrap();
    let verified = verify_export(&export, key_files::public_key(&trust_root).unwrap()).unwrap();
    assert!(verified.decisions[0].expires_at + SignedDuration::from_hours(24 * 366) < Timestamp::now());
    assert_eq!((verified.status, verified.failures.len()), (Status::HeldForHumanReview, 0));
}

#[tokio::test]
async fn a_clock_that_ran_far_ahead_can_be_corrected_but_revives_no_decision() {
    let (world, year) = (world().await, SignedDuration::from_hours(24 * 365));
    let earlier = world.decided(1).await;
    assert_eq!(world.denial_after(year, &earlier).await, Some(Denial::Expired));
    assert_eq!(world.denial_after(-year, &earlier).await, Some(Denial::PolicyChanged));
    assert_eq!(world.denial_after(NANOSECOND, &world.decided(1).await).await, None);
}

#[tokio::test]
async fn a_decision_for_one_action_does_not_support_a_scenario_run() {
    let world = world().await;
    let (task, admitted) = world.admitted("REC-1").await;
    let mut draft = Draft::new(Kind::ScenarioRun, "REC-1".into(), task);
    draft.admit(admitted);
    world.ledger.file(draft, &Value::Null).unwrap();
    let refusal = world.ledger.export("REC-1", &world.keys.path().join("owner.pub.pem")).unwrap_err();
    assert!(refusal.message.contains("another kind of action"), "{}", refusal.message);
}
