//! The order of the event stream, in one run and in any.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{Seen, hooks, run_catalog, test_in};
use crate::TestStatus;

#[test]
fn a_run_tells_of_everything_in_order() {
    let catalog = json!({
        "hooks": hooks("Run", "run"),
        "evidence": ["log"],
        "sections": [{ "id": "s", "hooks": hooks("Each", "each") }],
        "tests": [test_in(Some("s"), "a")],
    });
    let (_, seen) = run_catalog(catalog, 1);
    let told: Vec<_> = seen.iter().map(|event| format!("{} {}", event.kind, event.subject)).collect();
    assert_eq!(
        told.join(", "),
        "run( , hook( +run, )hook +run, section( s, attempt( a, context a, hook( +each, )hook +each, evidence a, \
         cleanup( a, hook( -each, )hook -each, )cleanup a, )attempt a, test a, )section s, hook( -run, )hook -run, \
         checked a, )run "
    );
}

fn any_catalog() -> impl Strategy<Value = Value> {
    let section = (any::<prop::sample::Index>(), prop::sample::select(vec![None, None, Some(""), Some("!")]));
    let fault = prop::sample::select(vec!["", "", "", "", "", "", "!", "!", "^"]);
    let test = (any::<prop::sample::Index>(), 0..4_u8, fault);
    let policy = prop::sample::select(vec!["continue", "stop-section", "stop-run"]);
    let tree = (prop::collection::vec(section, 0..6), prop::collection::vec(test, 1..10));
    (tree, policy, 0..2_u8).prop_map(|((sections, tests), policy, retries)| {
        // One of the first `count` sections, or none.
        let pick = |choice: prop::sample::Index, count: usize| {
            choice.index(count + 1).checked_sub(1).map(|index| format!("s{index}"))
        };
        let tests = tests.into_iter().zip('a'..).map(|((place, seconds, fault), name)| {
            test_in(pick(place, sections.len()).as_deref(), &format!("{name}{seconds}{fault}"))
        });
        let written = sections.iter().enumerate().map(|(index, (parent, hook_fault))| {
            let own_hooks = hook_fault.map(|fault| hooks("Section", &format!("s{index}{fault}")));
            json!({ "id": format!("s{index}"), "parent": pick(*parent, index), "hooks": own_hooks })
        });
        json!({
            "failurePolicy": policy,
            "retries": retries,
            "hooks": hooks("Each", "each"),
            "sections": written.collect::<Value>(),
            "tests": tests.collect::<Value>(),
        })
    })
}

/// Checks what holds between the events that are open at each moment.
fn check_nesting(catalog: &Value, seen: &[Seen], workers: usize) {
    let mut open: Vec<&Seen> = Vec::new();
    for event in seen {
        let count = |kind: &str| open.iter().filter(|each| each.kind == kind).count();
        if event.kind == "attempt(" {
            assert!(count("attempt(") < workers, "more attempts than workers");
        }
        if event.kind == "hook(" && event.test_id.is_none() {
            assert_eq!(count("attempt("), 0, "a section hook beside an attempt");
        }
        if [")attempt", "attempt("].contains(&event.kind) {
            let tests = catalog["tests"].as_array().unwrap();
            let section = &tests.iter().find(|test| test["id"] == event.subject).unwrap()["section"];
            assert!(section.is_null() || open.iter().any(|each| each.kind == "section(" && *section == each.subject));
        }
        if event.kind.ends_with('(') {
            open.push(event);
        } else if let Some(kind) = event.kind.strip_prefix(')') {
            let is_its_start = |start: &&Seen| {
                start.kind == format!("{kind}(") && start.subject == event.subject && start.test_id == event.test_id
            };
            open.remove(open.iter().position(is_its_start).expect("an end has its start"));
        }
    }
    assert!(open.is_empty(), "never ended: {open:?}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_run_keeps_the_order_that_the_stream_promises(catalog in any_catalog(), workers in 1..5_usize) {
        let (report, seen) = run_catalog(catalog.clone(), workers);
        check_nesting(&catalog, &seen, workers);

        let subjects = |kind| seen.iter().filter(move |event| event.kind == kind).map(|event| &event.subject);
        let (alone, _) = run_catalog(catalog.clone(), 1);
        let planned: Vec<_> = alone.tests.iter().map(|test| &test.test_id).collect();
        prop_assert_eq!(&report.tests.iter().map(|test| &test.test_id).collect::<Vec<_>>(), &planned);
        let first_starts: Vec<_> = planned.iter().filter_map(|id| subjects("attempt(").position(|each| each == *id)).collect();
        prop_assert!(first_starts.is_sorted(), "tests start in the order of the plan");

        for test in &report.tests {
            prop_assert_eq!(subjects("test").filter(|id| **id == test.test_id).count(), 1);
            prop_assert_eq!(subjects(")attempt").filter(|id| **id == test.test_id).count(), test.attempts.len());
            if test.status == TestStatus::Passed {
                prop_assert!(!test.attempts.is_empty() && !test.test_id.contains(['!', '^']));
            }
        }
    }
}
