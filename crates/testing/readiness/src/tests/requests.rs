use readyproof_json::MisuseCode::{InvalidRequest, LimitExceeded};
use serde_json::{Value, json};

use super::{BINDING, CAPABILITIES, CATALOG, SCENARIO, TEST, a_test, inputs, inspection_after};

#[test]
fn a_fault_is_named_by_its_path() {
    let hooks = |phase: &str| json!({ "hooks": { phase: [{ "id": "x", "function": "known" }] } });
    let scenario = &inputs()["request"]["scenarios"][0];
    let early_login = json!({ "kind": "authentication", "hook": { "phase": "beforeSection", "id": "x" } });
    let cases = [
        ("request.target", vec![("/request", json!({ "target": " " }))]),
        ("request.catalog.tests[0].evidense", vec![(TEST, json!({ "evidense": ["trace"] }))]),
        ("request.catalog.tests[0].timeoutMs", vec![(TEST, json!({ "timeoutMs": 0 }))]),
        ("request.catalog.tests[0].steps", vec![(TEST, json!({ "steps": [] }))]),
        ("request.catalog.tests[0].section", vec![(TEST, json!({ "section": "absent" }))]),
        ("request.catalog.tests[1].id", vec![(CATALOG, json!({ "tests": [a_test("a"), a_test("a")] }))]),
        ("request.catalog.sections[0].parent", vec![(CATALOG, json!({ "sections": [{ "id": "s", "parent": "s" }] }))]),
        ("request.catalog.hooks.beforeSection[0]", vec![(CATALOG, hooks("beforeSection"))]),
        (
            "request.catalog.tests[0].hooks.afterEach[0].id",
            vec![(CATALOG, hooks("afterEach")), (TEST, hooks("afterEach"))],
        ),
        ("request.scenarios[1].testId", vec![("/request", json!({ "scenarios": [scenario, scenario] }))]),
        ("request.scenarios[0].bindings", vec![(SCENARIO, json!({ "bindings": [] }))]),
        ("request.scenarios[0].bindings[1].id", vec![(BINDING, json!({ "id": "two" }))]),
        ("request.scenarios[0].bindings[0].kind", vec![(BINDING, json!({ "kind": "login" }))]),
        ("request.scenarios[0].bindings[0].hook", vec![(BINDING, json!({ "kind": "lifecycle" }))]),
        ("request.scenarios[0].bindings[0].hook.phase", vec![(BINDING, early_login)]),
        (
            "request.scenarios[0].bindings[0].customIntegration.consent",
            vec![(BINDING, json!({ "customIntegration": { "id": "sms", "consent": "" } }))],
        ),
        ("host.runtime.capabilities.isolatedContexts", vec![(CAPABILITIES, json!({ "isolatedContexts": "yes" }))]),
    ];
    for (path, changes) in cases {
        let misuse = inspection_after(&changes).err().expect(path);
        assert_eq!((misuse.code, misuse.path.as_str()), (InvalidRequest, path));
    }
}

#[test]
fn the_limits_on_scenarios_and_bindings_are_exact() {
    let bindings = |count| -> Value {
        (0..count).map(|number| json!({ "id": format!("{number}"), "kind": "action", "mechanism": "api" })).collect()
    };
    let scenarios = |count| -> Value {
        (0..count)
            .map(|number| json!({ "testId": format!("{number}"), "revision": "1", "bindings": bindings(1) }))
            .collect()
    };
    let code_after = |change| inspection_after(&[change]).err().map(|misuse| misuse.code);
    assert_eq!(code_after((SCENARIO, json!({ "bindings": bindings(50) }))), None);
    assert_eq!(code_after((SCENARIO, json!({ "bindings": bindings(51) }))), Some(LimitExceeded));
    assert_eq!(code_after(("/request", json!({ "scenarios": scenarios(100) }))), None);
    assert_eq!(code_after(("/request", json!({ "scenarios": scenarios(101) }))), Some(LimitExceeded));
}
