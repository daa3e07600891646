use serde_json::json;

use super::{BINDING, CAPABILITIES, CATALOG, TEST, inspection_after, observed, verdict};
use crate::Status::{Blocked, Missing, ObservedReady, Pending};

#[test]
fn an_obstacle_decides_the_status_whatever_was_observed() {
    let instruction = json!({ "hooks": { "afterEach": [{ "id": "i", "instruction": "Go." }] } });
    let login = json!({ "hook": { "phase": "beforeEach", "id": "login" } });
    let login_hooks = |phase: &str| json!({ phase: [{ "id": "login", "function": "known" }] });
    let cases = [
        (Blocked, "TEST_REMOVED", vec![(TEST, json!({ "id": "renamed" }))]),
        (Blocked, "REVISION_CHANGED", vec![(TEST, json!({ "revision": "2" }))]),
        (Blocked, "EXECUTOR_UNSUPPORTED", vec![(CAPABILITIES, json!({ "executors": ["api"] }))]),
        (Blocked, "ISOLATION_UNSUPPORTED", vec![(CAPABILITIES, json!({ "isolatedContexts": false }))]),
        (Blocked, "EVIDENCE_UNSUPPORTED", vec![(CATALOG, json!({ "evidence": ["video"] }))]),
        (Blocked, "PRODUCTION_ENVIRONMENT", vec![("/request", json!({ "environment": " PROD\t" }))]),
        (
            Blocked,
            "INSTRUCTIONS_UNSUPPORTED",
            vec![(CAPABILITIES, json!({ "instructionHooks": false })), (TEST, instruction)],
        ),
        (Missing, "MECHANISM_MISSING", vec![(BINDING, json!({ "mechanism": "fax" }))]),
        (Missing, "HOOK_MISSING", vec![(BINDING, login.clone())]),
        (Missing, "HOOK_MISSING", vec![(BINDING, login.clone()), (TEST, json!({ "hooks": login_hooks("afterEach") }))]),
        (
            Missing,
            "HOOK_MISSING",
            vec![
                (BINDING, login),
                (CATALOG, json!({ "sections": [{ "id": "other", "hooks": login_hooks("beforeEach") }] })),
            ],
        ),
        (
            Missing,
            "FUNCTION_MISSING",
            vec![(CATALOG, json!({ "hooks": { "afterRun": [{ "id": "x", "function": "x" }] } }))],
        ),
    ];
    for (status, code, changes) in cases {
        let inspection = inspection_after(&changes).unwrap();
        let all_passed = [observed(&inspection, "one"), observed(&inspection, "two")];
        assert_eq!(verdict(&inspection.review(&[])), (status, json!([code])));
        assert_eq!(verdict(&inspection.review(&all_passed)), (status, json!([code])));
    }
}

#[test]
fn with_no_obstacle_it_is_pending_until_it_is_observed() {
    let inspection = inspection_after(&[]).unwrap();
    let all_passed = [observed(&inspection, "one"), observed(&inspection, "two")];
    assert_eq!(verdict(&inspection.review(&[])), (Pending, json!(["NOT_OBSERVED"])));
    assert_eq!(verdict(&inspection.review(&all_passed)), (ObservedReady, json!([])));
}

#[test]
fn blocked_outranks_missing_and_both_reasons_are_given() {
    let changes = [(BINDING, json!({ "mechanism": "fax" })), (TEST, json!({ "revision": "2" }))];
    let review = inspection_after(&changes).unwrap().review(&[]);
    assert_eq!(verdict(&review), (Blocked, json!(["REVISION_CHANGED", "MECHANISM_MISSING"])));
    assert_eq!(review.scenarios[0].reasons[1].binding_id.as_deref(), Some("one"));
}

#[test]
fn a_binding_that_nothing_probes_is_missing() {
    let mut inspection = inspection_after(&[]).unwrap();
    inspection.mark_unprobed("a", "two", "probe it".into());
    assert_eq!(verdict(&inspection.review(&[])), (Missing, json!(["PROBE_MISSING"])));
}
