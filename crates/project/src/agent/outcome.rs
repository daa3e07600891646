//! What the agent is told of its run, once that has ended and been cleaned up.

use readyproof_needs::count_owed;

use crate::{
    inputs::Inputs,
    job::ProjectRun,
    project::Project,
    results::{ScenarioRun, ScenarioStatus},
};

pub(crate) fn outcome(project: &Project, run: &ProjectRun) -> String {
    let mut lines: Vec<_> = run.scenarios.iter().flat_map(lines_of).collect();
    lines.extend(run.problems.iter().map(|problem| format!("Problem: {problem}")));
    if let Some(record) = run.record.as_ref().filter(|record| record.receipt.is_some()) {
        lines.push(format!("{} is held for human review.", record.record_id));
    }
    if count_owed(&project.state) > 0 {
        lines.push("Things that needs made may have been left behind; `readyproof sweep` removes them.".into());
    }
    project.redact(&lines.join("\n"))
}

fn lines_of(scenario: &ScenarioRun) -> Vec<String> {
    let ScenarioRun { test_id, status, message, attempts, .. } = scenario;
    let mut lines =
        vec![format!("Outcome of `{test_id}`: {status}{}", if scenario.flaky { ", on a retry" } else { "" })];
    lines.extend(message.iter().map(|message| format!("Why: {message}")));
    let deciding = scenario.deciding_attempt().and_then(|index| attempts[index].worker.as_ref());
    let unmet = deciding.iter().flat_map(|report| &report.verdicts).filter(|verdict| !verdict.passed);
    lines.extend(unmet.map(|verdict| format!("Not met: {}", verdict.expectation)));

    let recording = attempts.last().and_then(|attempt| attempt.worker.as_ref()?.recording.as_ref());
    lines.push(format!("Recording: {}", recording.map_or("none was made", String::as_str)));
    if *status != ScenarioStatus::Passed && !attempts.is_empty() {
        lines.push(format!("A person can see what happened with `readyproof trace {test_id}`."));
    }
    lines
}

impl Project {
    /// What to add to an outcome if the files were edited meanwhile. `now` is the project opened again, if it opens.
    pub fn note_on_edits(&self, test_id: &str, now: Option<&Self>) -> Option<String> {
        if now.is_some_and(|now| now.inputs_of(test_id) == self.inputs_of(test_id)) {
            return None;
        }
        Some(
            "The project was edited during the attempt, and this is the outcome of what was approved before. \
             Call `inspect` to see what the edit needs."
                .into(),
        )
    }

    fn inputs_of(&self, test_id: &str) -> Option<Inputs> {
        let scenario = self.scenario(test_id)?;
        self.batch_of(scenario.batch(), vec![scenario]).inputs().ok()?.pop()
    }
}
