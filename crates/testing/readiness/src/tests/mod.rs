//! Tables and properties of inspection. Verification needs a host, so it is tested through the package.

mod approvals;
mod declarations;
mod observations;
mod requests;

use readyproof_json::{Misuse, parse};
use serde_json::{Value, json};

use crate::{HostFacts, Inspection, Observation, Request, Review, Status};

/// A request for one browser test `a` with the bindings `one` and `two`, and a host that can serve it.
fn inputs() -> Value {
    let binding = |id| json!({ "id": id, "kind": "action", "mechanism": "api" });
    let capabilities =
        json!({ "executors": ["browser", "api"], "isolatedContexts": true, "instructionHooks": true, "evidence": [] });
    json!({
        "request": {
            "target": "app",
            "revision": "1",
            "environment": "staging",
            "catalog": { "tests": [a_test("a")] },
            "scenarios": [{ "testId": "a", "revision": "1", "bindings": [binding("one"), binding("two")] }],
        },
        "host": { "runtime": { "id": "scripted", "capabilities": capabilities }, "functions": ["known"] },
    })
}

fn a_test(id: &str) -> Value {
    json!({ "id": id, "revision": "1", "steps": ["Do it."], "expectations": ["It is done."] })
}

const TEST: &str = "/request/catalog/tests/0";
const CATALOG: &str = "/request/catalog";
const SCENARIO: &str = "/request/scenarios/0";
const BINDING: &str = "/request/scenarios/0/bindings/0";
const CAPABILITIES: &str = "/host/runtime/capabilities";

/// Sets some fields of the object at a JSON pointer.
type Change = (&'static str, Value);

fn inspection_after(changes: &[Change]) -> Result<Inspection, Misuse> {
    let mut inputs = inputs();
    for (pointer, fields) in changes {
        let object = inputs.pointer_mut(pointer).unwrap().as_object_mut().unwrap();
        object.extend(fields.as_object().unwrap().clone());
    }
    let request = parse::<Request>("request", &inputs["request"].to_string())?.validate()?;
    let support = parse("host", &inputs["host"].to_string())?;
    Ok(Inspection::new(request, HostFacts { support, mechanisms: vec!["api".into()] }))
}

/// A passing observation in attempt 1 of run 1.
fn observed(inspection: &Inspection, binding_id: &str) -> Observation {
    Observation {
        review_id: inspection.review_id().clone(),
        test_id: "a".into(),
        binding_id: binding_id.into(),
        run_id: "1".into(),
        attempt_id: "1".into(),
        context_id: Some("context".into()),
        passed: true,
        evidence: "QA-7".into(),
    }
}

/// The scenario's status, and its reasons' codes as they are written.
fn verdict(review: &Review) -> (Status, Value) {
    let scenario = &review.scenarios[0];
    assert_eq!(review.ready == ["a"], scenario.status == Status::ObservedReady);
    (scenario.status, scenario.reasons.iter().map(|reason| json!(reason.code)).collect())
}
