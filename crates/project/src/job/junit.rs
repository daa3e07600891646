//! Scenarios and problems as JUnit cases.

use std::time::Duration;

use readyproof_readiness::{ScenarioReview, Status};
use readyproof_report::{Case, CaseStatus};
use readyproof_runner::Verdict;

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

pub fn run_case(run: &ScenarioRun) -> Case {
    let unmet = unmet_expectations(run);
    let mut message = format!("{}: {}", run.status, run.message.as_deref().unwrap_or_default());
    if let Some(first) = unmet.first() {
        message = format!("{message}; {first}");
    }
    let mut details = [unmet, failed_checks(run), run.problems.clone()].concat();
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
pub fn problem_case(problem: &str) -> Case {
    Case {
        suite: "run".into(),
        name: problem.into(),
        status: CaseStatus::Error,
        message: problem.into(),
        detail: String::new(),
        duration: Duration::ZERO,
    }
}

fn unmet_expectations(run: &ScenarioRun) -> Vec<String> {
    let line = |(number, verdict): (_, &Verdict)| format!("expectation {number} was not met: {}", verdict.expectation);
    unmet_verdicts(run).map(line).collect()
}

fn failed_checks(run: &ScenarioRun) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, verdict) in unmet_verdicts(run) {
        for check in verdict.checks.iter().filter(|check| !check.held) {
            lines.push(format!("a check of expectation {number} did not hold: {}; seen: {}", check.check, check.seen));
        }
    }
    lines
}

/// Each with its expectation's number.
fn unmet_verdicts(run: &ScenarioRun) -> impl Iterator<Item = (usize, &Verdict)> {
    let worker = run.deciding_attempt().and_then(|index| run.attempts[index].worker.as_ref());
    (1..).zip(worker.into_iter().flat_map(|worker| &worker.verdicts)).filter(|(_, verdict)| verdict.has_failed())
}
