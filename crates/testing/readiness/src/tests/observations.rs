use proptest::{prelude::*, test_runner::RngSeed};

use super::{inspection_after, observed, verdict};
use crate::{
    Inspection, Observation, ReviewId,
    Status::{Blocked, ObservedReady, Pending},
};

/// A binding's id, and then words for how the observation differs from a pass in attempt 1.
fn observation(inspection: &Inspection, description: &str) -> Observation {
    let mut words = description.split(' ');
    let mut observation = observed(inspection, words.next().unwrap());
    for word in words {
        match word {
            "failed" => observation.passed = false,
            "attempt-2" => observation.attempt_id = "2".into(),
            "run-2" => observation.run_id = "2".into(),
            "other-context" => observation.context_id = Some("other".into()),
            "no-context" => observation.context_id = None,
            "other-review" => observation.review_id = ReviewId("old".into()),
            "other-test" => observation.test_id = "b".into(),
            unknown => panic!("{unknown}"),
        }
    }
    observation
}

#[test]
fn only_the_last_attempt_counts_and_it_must_be_whole() {
    let histories: &[(_, &[_])] = &[
        (ObservedReady, &["one", "two"]),
        (ObservedReady, &["one attempt-2 failed", "one", "two"]),
        (ObservedReady, &["one", "one attempt-2 failed", "two"]),
        (ObservedReady, &["one", "two", "one other-review failed"]),
        (ObservedReady, &["one", "two", "one other-test failed"]),
        (Pending, &["one"]),
        (Pending, &["one", "two attempt-2"]),
        (Pending, &["one", "two run-2"]),
        (Pending, &["one", "two", "one attempt-2"]),
        (Pending, &["one other-review", "two other-review"]),
        (Blocked, &["one failed", "two"]),
        (Blocked, &["one", "two", "one attempt-2 failed"]),
        (Blocked, &["one", "one", "two"]),
        (Blocked, &["one", "two", "three"]),
        (Blocked, &["one", "two other-context"]),
        (Blocked, &["one no-context", "two no-context"]),
    ];
    let inspection = inspection_after(&[]).unwrap();
    for (status, history) in histories {
        let observations: Vec<_> = history.iter().map(|each| observation(&inspection, each)).collect();
        assert_eq!(verdict(&inspection.review(&observations)).0, *status, "{history:?}");
    }
}

fn any_history() -> impl Strategy<Value = Vec<String>> {
    let binding = prop::sample::select(vec!["one", "two", "three"]);
    let difference =
        prop::sample::select(vec!["", "", " failed", " attempt-2", " run-2", " other-context", " other-test"]);
    prop::collection::vec(
        (binding, difference).prop_map(|(binding, difference)| format!("{binding}{difference}")),
        0..6,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_new_attempt_alone_decides_whatever_came_before(history in any_history(), passed: [bool; 2]) {
        let inspection = inspection_after(&[]).unwrap();
        let mut observations: Vec<_> = history.iter().map(|each| observation(&inspection, each)).collect();
        let latest = |binding_id, passed| Observation { attempt_id: "new".into(), passed, ..observed(&inspection, binding_id) };

        observations.push(latest("one", passed[0]));
        prop_assert_eq!(verdict(&inspection.review(&observations)).0, if passed[0] { Pending } else { Blocked });
        observations.push(latest("two", passed[1]));
        let expected = if passed == [true, true] { ObservedReady } else { Blocked };
        prop_assert_eq!(verdict(&inspection.review(&observations)).0, expected);
    }
}
