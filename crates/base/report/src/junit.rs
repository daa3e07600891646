use std::{collections::BTreeMap, time::Duration};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

pub struct Case {
    pub suite: String,
    pub name: String,
    pub status: CaseStatus,
    pub message: String,
    pub detail: String,
    pub duration: Duration,
}

/// There is no "skipped", which CI services show as green.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CaseStatus {
    Passed,
    /// The thing under test is at fault.
    Failure,
    /// It could not be tested.
    Error,
}

pub fn junit(name: &str, cases: impl IntoIterator<Item = Case>) -> String {
    let mut suites = BTreeMap::new();
    for case in cases {
        let mut status = match case.status {
            CaseStatus::Passed => TestCaseStatus::success(),
            CaseStatus::Failure => TestCaseStatus::non_success(NonSuccessKind::Failure),
            CaseStatus::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        // GitLab shows a failure's body, and not its message.
        let body = format!("{}\n{}", case.message, case.detail);
        status.set_message(allowed(&case.message)).set_description(allowed(&body));
        let mut test_case = TestCase::new(allowed(&case.name), status);
        test_case.set_classname(allowed(&case.suite)).set_time(case.duration);
        if !case.detail.is_empty() {
            test_case.set_system_out(allowed(&case.detail));
        }
        suites.entry(case.suite).or_insert_with_key(|suite| TestSuite::new(allowed(suite))).add_test_case(test_case);
    }
    let mut report = Report::new(allowed(name));
    report.add_test_suites(suites.into_values());
    report.to_string().expect("writing to memory cannot fail")
}

/// quick-junit drops control characters, but not these two, which XML forbids as well.
fn allowed(text: &str) -> String {
    text.replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
