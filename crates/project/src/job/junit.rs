//! Scenarios and problems as JUnit cases.

use std::time::Duration;

use readyproof_readiness::{ScenarioReview, Status};
use readyproof_report::{Case, CaseStatus};

use crate::results::{ScenarioRun, ScenarioStatus, ScenarioVerification};

pub(super) fn verified_case(batch: &str, review: &ScenarioReview, verification: &ScenarioVerification) -> Case {
    let mut reasons = review.reasons.iter().map(|reason| reason.message.as_str());
    Case {
        suite: batch.into(),
        name: review.test_id.clone(),
        status: if review.status == Status::ObservedReady { CaseStatus::Passed } else { CaseStatus::Error },
        message: format!("{}: {}", review.status, reasons.next().unwrap_or_default()),
        detail: reasons.flat_map(|reason| [reason, "\n"]).collect(),
        duration: Duration::from_millis(verification.attempts.iter().map(|attempt| attempt.duration_ms).sum()),
    }
}

pub(super) fn run_case(run: &ScenarioRun) -> Case {
    let unmet = unmet_expectations(run);
    let mut message = format!("{}: {}", run.status, run.message.as_deref().unwrap_or_default());
    if let Some(first) = unmet.first() {
        message = format!("{message}; {first}");
    }
    let mut details = [unmet, run.problems.clone()].concat();
    for worker in run.attempts.iter().filter_map(|attempt| attempt.worker.as_ref()) {
        if let Some(summary) = &worker.summary {
            details.push(format!("worker-reported: {summary}"));
        }
    }
    Case {
        suite: run.batch.clone(),
        name: run.test_id.clone(),
        status: match run.status {
            ScenarioStatus::Passed => CaseStatus::Passed,
            ScenarioStatus::Failed => CaseStatus::Failure,
            ScenarioStatus::Blocked | ScenarioStatus::Skipped | ScenarioStatus::NotReady => CaseStatus::Error,
        },
        message,
        detail: details.into_iter().map(|line| line + "\n").collect(),
        duration: Duration::from_millis(run.attempts.iter().map(|attempt| attempt.duration_ms).sum()),
    }
}

/// What spoils the whole run is a case of its own, so that a CI service shows it.
pub(super) fn problem_case(problem: &str) -> Case {
    Case {
        suite: "run".into(),
        name: problem.into(),
        status: CaseStatus::Error,
        message: problem.into(),
        detail: String::new(),
        duration: Duration::ZERO,
    }
}

/// A line for each, by the last attempt's verdicts.
fn unmet_expectations(run: &ScenarioRun) -> Vec<String> {
    let Some(worker) = run
        .attempts
        .iter()
        .filter_map(|attempt| attempt.worker.as_ref())
        .rfind(|worker| !worker.purpose.is_follow_up())
    else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    for (number, verdict) in (1..).zip(&worker.verdicts) {
        if !verdict.passed {
            lines.push(format!("expectation {number} was not met: {}", verdict.expectation));
        }
    }
    lines
}
