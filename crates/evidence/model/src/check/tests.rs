use proptest::{prelude::*, sample::select};
use serde_json::json;

use super::*;
use crate::examples::cases;

const BUNDLE: &str = include_str!("../../../../../fixtures/payment/bundle.json");
const POLICY: &str = include_str!("../../../../../fixtures/payment/policy.json");

fn codes_of(bundle: &str, policy: &str) -> Vec<Code> {
    let digests = FileDigests {
        artifact: Digest::of_bytes(include_bytes!("../../../../../fixtures/payment/candidate.mjs")),
        contract: Digest::of_bytes(include_bytes!("../../../../../fixtures/payment/contract.md")),
    };
    let checked = check_files(bundle, policy, &digests).unwrap();
    assert_eq!(checked.ok, checked.failures.is_empty());
    checked.failures.iter().map(|failure| failure.code).collect()
}

fn bundle() -> Value {
    serde_json::from_str(BUNDLE).unwrap()
}

/// Each change is a JSON pointer and its new value.
fn codes_after(changes: &[(&str, Value)]) -> Vec<Code> {
    let mut bundle = bundle();
    for (pointer, value) in changes {
        *bundle.pointer_mut(pointer).unwrap() = value.clone();
    }
    codes_of(&bundle.to_string(), POLICY)
}

#[test]
fn each_broken_link_has_its_own_failure() {
    let other_digest = json!(Digest::of_bytes(b"other"));
    let cases = [
        ("/policy/task_id", json!("other"), Code::TaskMismatch),
        ("/evaluation/task_id", json!("other"), Code::TaskMismatch),
        ("/evidence/run_id", json!("other"), Code::RunMismatch),
        ("/evidence/decision_id", json!("other"), Code::DecisionMismatch),
        ("/evidence/evaluation_id", json!("other"), Code::EvaluationMismatch),
        ("/evaluation/configuration", json!("other"), Code::ConfigurationMismatch),
        ("/evaluation/artifact_sha256", other_digest.clone(), Code::ArtifactMismatch),
        ("/evidence/artifact_sha256", other_digest.clone(), Code::ArtifactMismatch),
        ("/task/contract_sha256", other_digest.clone(), Code::ContractMismatch),
        ("/evaluation/contract_sha256", other_digest, Code::ContractMismatch),
        ("/policy/decision", json!("deny"), Code::DecisionDenied),
        ("/policy/identity", json!("stranger"), Code::IdentityNotGranted),
        ("/task/resource", json!("production/payments"), Code::ScopeNotGranted),
        ("/policy/policy_version", json!("payments-0"), Code::PolicyStale),
        ("/policy/idempotency_key", json!("RUN-041:evaluate:1"), Code::IdempotencyUnbound),
        ("/policy/idempotency_key", json!("RUN-042:evaluate:"), Code::IdempotencyUnbound),
        ("/policy/idempotency_key", json!("RUN-042:evaluate:1x"), Code::IdempotencyUnbound),
        ("/request_time", json!("2026-12-01T10:30:00+01:00"), Code::DecisionNotYetIssued),
        ("/request_time", json!("2026-12-01T10:05:00Z"), Code::DecisionExpired),
        ("/task/deadline", json!("2026-12-01T10:01:00Z"), Code::DeadlinePassed),
        ("/evaluation/original_pass", json!(false), Code::OriginalFailed),
        ("/evaluation/repeat_runs", json!(2), Code::RepeatsTooFew),
        ("/evaluation/mutant_killed", json!(false), Code::MutantSurvived),
        ("/evaluation/security_pass", json!(false), Code::SecurityFailed),
        ("/evaluation/tests_executed", json!(0), Code::NoTestsExecuted),
        ("/evaluation/tests_executed", json!(0.0), Code::NoTestsExecuted),
        ("/evidence/durable_receipt", json!(null), Code::ReceiptMissing),
        ("/evidence/durable_receipt", json!(false), Code::ReceiptMissing),
        ("/evidence/durable_receipt", json!(" "), Code::ReceiptMissing),
        ("/evidence/status", json!("approved"), Code::ReviewerMissing),
        ("/evidence/status", json!("rejected"), Code::ReviewerMissing),
        ("/evidence/reviewer", json!(" QE-AGENT "), Code::SelfReview),
        ("/evaluation/repeat_runs", json!(2.0), Code::Schema),
        ("/evaluation/mutant_killed", json!("true"), Code::Schema),
        ("/request_time", json!("yesterday"), Code::Schema),
    ];
    for (pointer, value, code) in cases {
        assert_eq!(codes_after(&[(pointer, value.clone())]), [code], "{pointer} = {value}");
    }
}

#[test]
fn these_bundles_are_consistent() {
    assert_eq!(codes_of(BUNDLE, POLICY), []);
    assert_eq!(codes_after(&[("/request_time", json!("2026-12-01T10:00:00Z"))]), []);
    assert_eq!(codes_after(&[("/evidence/durable_receipt", json!(true))]), []);
    assert_eq!(codes_after(&[("/evidence/status", json!("approved")), ("/evidence/reviewer", json!("dana"))]), []);
    let as_windows_saves_it = format!("\u{FEFF}{}", BUNDLE.replace('\n', "\r\n"));
    assert_eq!(codes_of(&as_windows_saves_it, POLICY), []);
}

#[test]
fn a_resource_that_the_parts_agree_on_still_needs_a_grant() {
    let changes = [("/task/resource", json!("production")), ("/policy/resource", json!("production"))];
    assert_eq!(codes_after(&changes), [Code::ScopeNotGranted]);
}

#[test]
fn a_time_that_only_the_schema_can_read_does_not_pass() {
    assert_eq!(codes_after(&[("/task/deadline", json!("9999-12-31T23:59:59Z"))]), [Code::DeadlinePassed]);
}

#[test]
fn every_failure_is_reported() {
    let changes =
        [("/task/kind", json!(1)), ("/policy/decision", json!("deny")), ("/evaluation/mutant_killed", json!(false))];
    assert_eq!(codes_after(&changes), [Code::Schema, Code::DecisionDenied, Code::MutantSurvived]);
}

#[test]
fn an_unknown_field_a_duplicate_key_or_a_bad_policy_is_a_failure() {
    assert_eq!(codes_of(&BUNDLE.replace(r#""kind":"#, r#""extra": 1, "kind":"#), POLICY), [Code::Schema]);
    let twice = BUNDLE.replace(r#""decision":"#, r#""decision": "deny", "decision":"#);
    assert_eq!(codes_of(&twice, POLICY), [Code::AmbiguousJson]);
    assert_eq!(codes_of(BUNDLE, r#"{"version":1,"version":2,"grants":[]}"#), [Code::AmbiguousJson]);
    assert_eq!(codes_of(BUNDLE, r#"{"version":1}"#), [Code::PolicyInvalid]);
}

/// Each is a part of the bundle, and a field that the part must have.
fn required_fields() -> Vec<(&'static str, String)> {
    let bundle = bundle();
    let mut fields = Vec::new();
    for part in ["task", "policy", "evaluation", "evidence"] {
        fields.extend(bundle[part].as_object().unwrap().keys().map(|field| (part, field.clone())));
    }
    fields.retain(|(_, field)| field != "tests_executed" && field != "security_check");
    fields
}

/// The rules skip an absent field, so this is what keeps a bundle from passing by leaving one out.
#[test]
fn no_required_field_can_be_left_out() {
    for (part, field) in required_fields() {
        let mut bundle = bundle();
        bundle[part].as_object_mut().unwrap().remove(&field);
        assert_eq!(codes_of(&bundle.to_string(), POLICY), [Code::Schema], "{part}.{field}");
    }
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn a_field_of_the_wrong_type_never_passes((part, field) in select(required_fields()), items in any::<Vec<bool>>()) {
        let mut bundle = bundle();
        bundle[part][field] = json!([items]);
        prop_assert!(codes_of(&bundle.to_string(), POLICY).contains(&Code::Schema));
    }

    #[test]
    fn a_request_is_in_time_only_within_its_decision(seconds in -600..600_i64, offset_hours in -12..12_i8) {
        let issued: Timestamp = "2026-12-01T10:00:00Z".parse().unwrap();
        let request = issued + jiff::SignedDuration::from_secs(seconds);
        let written = request.display_with_offset(jiff::tz::offset(offset_hours)).to_string();
        prop_assert_eq!(codes_after(&[("/request_time", json!(written))]).is_empty(), (0..300).contains(&seconds));
    }
}
