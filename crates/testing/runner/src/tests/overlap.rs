//! Which tests and hooks run side by side.

use serde_json::{Value, json};

use super::{hooks, run_catalog, test_in};
use crate::TestStatus::{self, Blocked, Failed, Passed, Skipped};

/// Each section is its path and its tests. A section whose name starts with `H` has hooks.
fn catalog(policy: &str, tree: &[(&str, &[&str])]) -> Value {
    let mut sections = Vec::new();
    let mut tests = Vec::new();
    for &(path, test_ids) in tree {
        let (parent, id) = path.rsplit_once('/').map_or((None, path), |(parent, id)| (Some(parent), id));
        let own_hooks = id.starts_with('H').then(|| hooks("Section", id));
        sections.push(json!({ "id": id, "parent": parent, "hooks": own_hooks }));
        tests.extend(test_ids.iter().map(|test_id| test_in(Some(id), test_id)));
    }
    json!({ "failurePolicy": policy, "sections": sections, "tests": tests })
}

/// When each attempt and hook began, as `NAME@SECOND`, and each test's status in the report's order.
fn timeline(policy: &str, workers: usize, tree: &[(&str, &[&str])]) -> (String, Vec<TestStatus>) {
    let (report, seen) = run_catalog(catalog(policy, tree), workers);
    let starts = seen.iter().filter(|event| ["attempt(", "hook("].contains(&event.kind));
    let starts: Vec<_> = starts.map(|event| format!("{}@{}", event.subject, event.second)).collect();
    (starts.join(" "), report.tests.iter().map(|test| test.status).collect())
}

#[test]
fn sections_without_hooks_share_the_workers() {
    let tree: &[(_, &[_])] = &[("s", &["a5!"]), ("t", &["b1"]), ("t/u", &["c2"]), ("v", &["d1", "e1"])];
    let statuses = vec![Failed, Passed, Passed, Passed, Passed];
    assert_eq!(timeline("continue", 2, tree), ("a5!@0 b1@0 c2@1 d1@3 e1@4".into(), statuses.clone()));
    assert_eq!(timeline("continue", 1, tree), ("a5!@0 b1@5 c2@6 d1@8 e1@9".into(), statuses));
}

#[test]
fn a_section_with_hooks_has_the_workers_to_itself() {
    let tree: &[(_, &[_])] = &[("s", &["a3"]), ("H", &["b2"]), ("H/t", &["c1"]), ("u", &["d1"]), ("v", &["e1"])];
    assert_eq!(timeline("continue", 4, tree).0, "a3@0 +H@3 b2@4 c1@4 -H@6 d1@7 e1@7");
}

#[test]
fn hooks_below_a_section_without_any_still_run_alone() {
    let tree: &[(_, &[_])] = &[("s", &["a2"]), ("s/H", &["b1"]), ("s/t", &["c1"]), ("u", &["d1"])];
    assert_eq!(timeline("continue", 4, tree).0, "a2@0 +H@2 b1@3 -H@4 c1@5 d1@5");
}

#[test]
fn stop_section_skips_child_sections_however_late_the_failure_comes() {
    let tree: &[(_, &[_])] = &[("s", &["a5!"]), ("s/t", &["b1"]), ("u", &["c1"])];
    assert_eq!(timeline("stop-section", 4, tree), ("a5!@0 c1@5".into(), vec![Failed, Skipped, Passed]));
}

#[test]
fn stop_section_leaves_the_sections_beside_it_running() {
    let tree: &[(_, &[_])] = &[("s", &["a3"]), ("t", &["b1!", "c1"]), ("u", &["d1"])];
    assert_eq!(timeline("stop-section", 2, tree), ("a3@0 b1!@0 d1@1".into(), vec![Passed, Failed, Skipped, Passed]));
}

#[test]
fn stop_run_lets_what_has_begun_finish_and_starts_nothing_more() {
    let tree: &[(_, &[_])] = &[("s", &["a1!"]), ("t", &["b5"]), ("u", &["c1"]), ("H", &["d1"])];
    assert_eq!(timeline("stop-run", 2, tree), ("a1!@0 b5@0".into(), vec![Failed, Passed, Skipped, Skipped]));
}

#[test]
fn a_failed_section_hook_blocks_only_its_own_tests() {
    let tree: &[(_, &[_])] = &[("s", &["a2"]), ("H!", &["b1"]), ("t", &["c1"])];
    assert_eq!(timeline("continue", 4, tree), ("a2@0 +H!@2 -H!@3 c1@4".into(), vec![Passed, Blocked, Passed]));
}
