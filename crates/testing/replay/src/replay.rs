//! Performs a recording, through the same handover and by the same rules as a worker.

use std::time::Duration;

use readyproof_runner::Verdict;
use readyproof_steps::Call;
use readyproof_worker::Performance;

use crate::{recording::Recording, variables::Variables};

pub enum Replayed {
    /// Its checks decided: they all held, or the application failed it.
    Judged(Vec<Verdict>),
    /// A step could not be taken in the page, which may only have been redesigned.
    TargetGone(String),
    /// The application refused a request, a command or a tool.
    Refused(String),
    /// It lacks the checks that a pass needs, or uses what its scenario does not have.
    Unchecked(String),
}

pub async fn replay(
    recording: &Recording,
    variables: &Variables,
    performance: &Performance,
    expectations: usize,
) -> Replayed {
    for (index, (number, call)) in recording.calls.iter().enumerate() {
        let made = performance.entries().len();
        let Err(problem) = performance.call(variables.fill(call), Some(*number)).await else { continue };
        let problem = performance
            .redactor()
            .redact(&format!("step {number} ({call}): {}", problem.lines().next().unwrap_or_default()));
        if performance.entries().len() == made || !performance.has_means_for(call) {
            return Replayed::Unchecked(problem);
        }
        if let Some(failed) = call.expectation {
            let unmade: Vec<_> = recording.calls[index + 1..].iter().map(|(_, call)| call.clone()).collect();
            return Replayed::Judged(performance.verdicts_after_failure(failed, &unmade));
        }
        return if call.is_page_action() || call.only_reads() {
            Replayed::TargetGone(problem)
        } else {
            Replayed::Refused(problem)
        };
    }
    let passes = vec![true; expectations];
    match performance.require_support(&passes) {
        Ok(()) => Replayed::Judged(performance.verdicts(&passes).await),
        Err(lack) => Replayed::Unchecked(lack),
    }
}

/// Whether a check fails when the requests that change something are dropped. Steps that then cannot be taken are
/// passed over, since only a check may decide.
pub async fn has_failing_check(
    recording: &Recording,
    variables: &Variables,
    performance: &Performance,
    expectations: usize,
) -> bool {
    for (number, call) in &recording.calls {
        // What a program does cannot be told from outside.
        if call.tool == "command" && call.expectation.is_none() {
            continue;
        }
        // Without its number, it is made even if no step could be taken before it.
        let plain = Call { expectation: None, ..variables.fill(call) };
        if performance.call(plain, Some(*number)).await.is_err() && call.expectation.is_some() {
            return true;
        }
    }
    performance.verdicts(&vec![true; expectations]).await.iter().any(|verdict| !verdict.passed)
}

/// How long a step of the control waits: well over the slowest that was seen to work.
pub fn control_timeout(performance: &Performance) -> Duration {
    const LEAST: Duration = Duration::from_millis(1500);
    const MARGIN: u32 = 3;
    let entries = performance.entries();
    let worked = entries.iter().filter(|entry| entry.problem.is_none() && entry.call.tool != "totp");
    LEAST.max(worked.map(|entry| entry.duration).max().unwrap_or_default() * MARGIN)
}
