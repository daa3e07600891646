//! Inheritance and order in plans. The Markdown reader has its own tests.

use proptest::{prelude::*, test_runner::RngSeed};
use readyproof_json::{MisuseCode, canonical_json};
use serde_json::{Value, json};

use crate::{Executor, PlannedHook, ValidCatalog};

fn valid(catalog: Value) -> Result<ValidCatalog, readyproof_json::Misuse> {
    ValidCatalog::new(serde_json::from_value(catalog).unwrap(), "catalog")
}

fn a_test(id: &str, section: Option<&str>) -> Value {
    json!({ "id": id, "revision": "1", "section": section, "steps": ["Go."], "expectations": ["Gone."] })
}

fn each_hooks(id: &str) -> Value {
    json!({ "beforeEach": [{ "id": id, "function": "f" }], "afterEach": [{ "id": id, "function": "f" }] })
}

#[test]
fn the_nearest_setting_wins_while_hooks_and_instructions_add_up() {
    let catalog = valid(json!({
        "executor": "cli", "retries": 2, "evidence": ["log"], "instructions": "All.", "hooks": each_hooks("all"),
        "sections": [
            { "id": "inner", "parent": "outer", "evidence": [], "hooks": each_hooks("inner") },
            { "id": "outer", "executor": "api", "timeoutMs": 5, "instructions": "Outer." },
        ],
        "tests": [a_test("deep", Some("inner")), a_test("top", None)],
    }))
    .unwrap();
    let plan = catalog.plan(|_| true);
    let [top, deep] = plan.root.all_tests()[..] else { panic!("two tests") };
    let ids = |hooks: &[PlannedHook]| hooks.iter().map(|hook| hook.id).collect::<Vec<_>>().join(" ");

    assert_eq!((top.id, top.executor, top.timeout_ms, top.evidence.len()), ("top", Executor::Cli, 30_000, 1));
    assert_eq!((deep.executor, deep.timeout_ms, deep.retries, deep.evidence.len()), (Executor::Api, 5, 2, 0));
    assert_eq!(deep.instructions, ["All.", "Outer."]);
    assert_eq!([ids(&deep.before_each), ids(&deep.after_each)], ["all inner", "inner all"]);
}

#[test]
fn verification_keeps_the_hooks_and_drops_steps_and_retries() {
    let sections = json!([{ "id": "s", "hooks": each_hooks("s") }]);
    let catalog = valid(json!({ "retries": 2, "sections": sections, "tests": [a_test("a", Some("s"))] })).unwrap();
    let plan = catalog.plan(|_| true).for_verification();
    let test = plan.root.all_tests()[0];
    assert_eq!((test.retries, test.steps.len(), test.expectations.len(), test.before_each.len()), (0, 0, 0, 1));
}

#[test]
fn the_limits_on_depth_and_retries_are_exact() {
    let nested = |depth: usize| {
        let section =
            |level: usize| json!({ "id": level.to_string(), "parent": level.checked_sub(1).map(|up| up.to_string()) });
        json!({ "sections": (0..depth).map(section).collect::<Value>(), "tests": [] })
    };
    let code_of = |catalog| valid(catalog).err().map(|misuse| misuse.code);
    assert_eq!(code_of(nested(32)), None);
    assert_eq!(code_of(nested(33)), Some(MisuseCode::LimitExceeded));
    assert_eq!(code_of(json!({ "retries": 100, "tests": [] })), None);
    assert_eq!(code_of(json!({ "retries": 101, "tests": [] })), Some(MisuseCode::LimitExceeded));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Default::default() })]

    /// A batch's review is of a subset, while a run plans from the whole catalog.
    #[test]
    fn a_subset_plans_as_its_tests_do_in_the_whole(
        parents in prop::collection::vec(any::<prop::sample::Index>(), 0..6),
        tests in prop::collection::vec(any::<(prop::sample::Index, bool)>(), 0..8),
    ) {
        // One of the first `count` sections, or none.
        let pick = |choice: &prop::sample::Index, count: usize| choice.index(count + 1).checked_sub(1).map(|index| format!("s{index}"));
        let sections = parents.iter().enumerate().rev().map(|(index, parent)| {
            let id = format!("s{index}");
            json!({ "id": id, "parent": pick(parent, index), "retries": index, "hooks": each_hooks(&id) })
        });
        let written = tests.iter().enumerate().map(|(index, (place, _))| a_test(&index.to_string(), pick(place, parents.len()).as_deref()));
        let whole = valid(json!({ "sections": sections.collect::<Value>(), "tests": written.collect::<Value>() })).unwrap();
        let chosen: Vec<_> = (0..tests.len()).rev().filter(|&index| tests[index].1).map(|index| index.to_string()).collect();

        let subset = ValidCatalog::new(whole.subset(chosen.iter().map(String::as_str)), "subset").unwrap();
        let expected = whole.plan(|test| chosen.contains(&test.id));
        prop_assert_eq!(canonical_json(&subset.plan(|_| true)).unwrap(), canonical_json(&expected).unwrap());
        prop_assert_eq!(expected.root.all_tests().len(), chosen.len());
    }
}
