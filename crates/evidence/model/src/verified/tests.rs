use proptest::prelude::*;

use super::*;
use crate::{
    bundle::Evaluation,
    examples::{LIFETIME, approval_of, cases, decided_by, evaluation_of, key_of, principals, record, request, task},
};

fn signed(record: &Record) -> Envelope {
    record.sign(&key_of("agent"))
}

fn verify(record: &Envelope, review: Option<Envelope>) -> Result<Verified, String> {
    Verified::new(record, review.as_ref(), &principals())
}

#[test]
fn a_record_is_held_until_a_reviewer_signs() {
    let record = signed(&record());
    let held = verify(&record, None).unwrap();
    assert_eq!((held.status, held.failures.len()), (Status::HeldForHumanReview, 0));
    assert_eq!([held.actor, held.authority], ["agent", "authority"]);
    for status in [Status::Approved, Status::Rejected] {
        let review = Review { status, ..approval_of(&record) };
        assert_eq!(verify(&record, Some(review.sign(&key_of("dana")))).unwrap().status, status);
    }
}

#[test]
fn only_an_actor_signs_a_record() {
    for name in ["owner", "authority", "dana", "stranger"] {
        assert!(verify(&record().sign(&key_of(name)), None).is_err(), "{name}");
    }
}

#[test]
fn a_record_that_its_decision_does_not_cover_is_not_authentic() {
    type Change = fn(&mut Record);
    let cases: [(Change, &str); 10] = [
        (|record| record.admissions.clear(), "has no decision"),
        (|record| record.admissions[0].decision = decided_by("agent", request()), "enrolled authority"),
        (|record| record.admissions[0].request_time += LIFETIME, r#"did not admit its action: "expired""#),
        (|record| record.task.task_id = "PAY-2".into(), "invalid-decision"),
        (|record| record.policies[0].push('\n'), "policy is not in the record"),
        (|record| record.kind = Kind::ScenarioRun, "another kind of action"),
        (|record| record.kind = Kind::Replay, "another kind of action"),
        (|record| record.artifacts[0].sha256 = Digest::of_bytes(b"decoy"), "inputs are not those"),
        (|record| record.artifacts.truncate(1), "inputs are not those"),
        (|record| record.evaluation = None, "lacks its evaluation"),
    ];
    for (change, expected) in cases {
        let mut record = record();
        change(&mut record);
        let problem = verify(&signed(&record), None).err().unwrap_or_default();
        assert!(problem.contains(expected), "{expected}: {problem}");
    }
}

#[test]
fn a_review_counts_only_from_its_reviewer_and_for_its_record() {
    let record = signed(&record());
    let approval = approval_of(&record);
    let cases = [
        (Review { reviewer: "agent".into(), ..approval.clone() }, "agent"),
        (Review { reviewer: "authority".into(), ..approval.clone() }, "authority"),
        (approval.clone(), "stranger"),
        (Review { reviewer: "erin".into(), ..approval.clone() }, "dana"),
        (Review { record_id: "REC-2".into(), ..approval.clone() }, "dana"),
        (Review { record_sha256: Digest::of_bytes(b"other"), ..approval.clone() }, "dana"),
    ];
    for (index, (review, signer)) in cases.into_iter().enumerate() {
        assert!(verify(&record, Some(review.sign(&key_of(signer)))).is_err(), "case {index}");
    }
}

#[test]
fn a_failed_run_can_be_rejected_but_not_approved() {
    let record = signed(&Record { passed: false, ..record() });
    let rejection = Review { status: Status::Rejected, ..approval_of(&record) };
    let rejected = verify(&record, Some(rejection.sign(&key_of("dana")))).unwrap();
    assert_eq!(rejected.failures[0].code, FailureCode::RunFailed);
    assert!(verify(&record, Some(approval_of(&record).sign(&key_of("dana")))).is_err());
}

proptest! {
    #![proptest_config(cases(16))]

    /// The record always says that it passed, so only its measurements can give it away.
    #[test]
    fn an_approval_stands_only_if_every_check_passed(
        checks in proptest::array::uniform4(proptest::bool::weighted(0.75)),
    ) {
        let [original_pass, has_repeats, mutant_killed, security_pass] = checks;
        let repeat_runs = if has_repeats { 3 } else { 2 };
        let evaluation = Evaluation { original_pass, repeat_runs, mutant_killed, security_pass, ..evaluation_of(&task()) };
        let record = signed(&Record { evaluation: Some(evaluation), ..record() });
        let approved = verify(&record, Some(approval_of(&record).sign(&key_of("dana"))));
        prop_assert_eq!(approved.is_ok(), checks == [true; 4]);
    }
}
