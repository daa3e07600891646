//! What each attempt of a scenario is for, and what follows from its outcome.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;
use readyproof_files::{Readers, write_whole};
use readyproof_redact::Redactor;
use readyproof_runner::{AttemptRecord, Cause, Outcome, Purpose, Status, TaskPacket, Verdict, WorkerReport};
use readyproof_worker::{Entry, Handovers, Manner, Performance, PreparedWorker, Terms};
use tokio_util::sync::CancellationToken;

use crate::{
    distil::candidates,
    recording::Recording,
    replay::{Replayed, control_timeout, has_failing_check, replay},
    variables::Variables,
};

const HOW_TO_RECORD: &str = "record it with a worker, or with your own agent through `readyproof mcp`";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// A recording that fits is replayed, and the worker does the rest.
    Usual,
    ReplayOnly,
    /// The worker performs each scenario anew.
    Record,
}

pub struct Scenario {
    /// Of its recording.
    pub path: PathBuf,
    /// The same, for messages.
    pub name: String,
    pub is_read_only: bool,
}

pub struct Recorder {
    pub mode: Mode,
    /// By test id.
    pub scenarios: HashMap<String, Scenario>,
    pub handovers: Arc<dyn Handovers>,
    pub worker: Option<Arc<PreparedWorker>>,
    pub variables: Variables,
    pub redactor: Redactor,
    /// By test id: what its next attempt is for, if it is not to start afresh.
    pub next: NextAttempts,
}

#[derive(Default)]
pub struct NextAttempts(Mutex<HashMap<String, Next>>);

enum Next {
    /// The recording that has lost a target.
    Mend(Recording),
    Confirm(Trial),
    Control(Trial),
}

/// A pass that is being tested.
struct Trial {
    /// The first is the one to try.
    candidates: Vec<Recording>,
    earlier: Option<Recording>,
    keeping: Keeping,
    timeout: Duration,
    /// Knows the secrets of the attempt that passed, which its targets may have picked up.
    redactor: Redactor,
    /// That attempt asked for something that could change the application.
    may_have_changed: bool,
}

impl Trial {
    fn of(performance: &Performance, candidates: Vec<Recording>, keeping: Keeping) -> Self {
        Self {
            candidates,
            earlier: None,
            keeping,
            timeout: control_timeout(performance),
            redactor: performance.redactor(),
            may_have_changed: performance.entries().iter().any(Entry::may_have_changed),
        }
    }
}

enum Keeping {
    /// It is new, and is kept if it passes.
    New,
    /// It was written or edited by hand. Only its seal is brought up to date.
    Sealed,
}

/// One attempt.
struct Turn<'t> {
    recorder: &'t Recorder,
    scenario: &'t Scenario,
    packet: &'t TaskPacket,
    variables: Variables,
}

impl Recorder {
    /// Whatever goes wrong is `blocked`.
    pub(crate) async fn execute(&self, packet: &TaskPacket, stop: &CancellationToken) -> Outcome {
        let scenario = &self.scenarios[&packet.test_id];
        let turn = Turn { recorder: self, scenario, packet, variables: self.variables.of_attempt(packet) };
        let next = self.next.0.lock().remove(&packet.test_id);
        let outcome = match next {
            None => turn.begin(stop).await,
            Some(Next::Mend(recording)) => turn.perform(Some(recording), stop).await,
            Some(Next::Confirm(trial)) => unless_stopped(stop, turn.confirm(trial)).await,
            Some(Next::Control(trial)) => unless_stopped(stop, turn.control(trial)).await,
        };
        outcome.unwrap_or_else(|problem| {
            ended(Status::Blocked, WorkerReport { problem: Some(problem), ..WorkerReport::default() })
        })
    }

    pub(crate) fn follows_up(&self, ended: &AttemptRecord) -> bool {
        let mut next = self.next.0.lock();
        let follows = match (next.get(&ended.packet.test_id), &ended.cause) {
            (Some(Next::Mend(_)), Some(Cause::ReportedBlocked(_))) | (Some(_), None) => true,
            (None, _) | (Some(_), Some(_)) => false,
        };
        if !follows {
            next.remove(&ended.packet.test_id);
        }
        follows
    }
}

impl Turn<'_> {
    async fn begin(&self, stop: &CancellationToken) -> Result<Outcome, String> {
        let Scenario { path, name, .. } = self.scenario;
        let stored = if self.recorder.mode == Mode::Record { None } else { Recording::read(path, name)? };
        let fits = |recording: &Recording| {
            recording.revision.as_ref().is_none_or(|revision| *revision == self.packet.revision)
        };
        match stored {
            Some(recording) if fits(&recording) => unless_stopped(stop, self.replay(recording)).await,
            _ if self.worker().is_some() => self.perform(None, stop).await,
            Some(_) => Err(format!("the scenario has changed since {name} was recorded; {HOW_TO_RECORD}")),
            None => Err(format!("it has no recording; {HOW_TO_RECORD}, or write {name}")),
        }
    }

    fn worker(&self) -> Option<&PreparedWorker> {
        self.recorder.worker.as_deref().filter(|_| self.recorder.mode != Mode::ReplayOnly)
    }

    async fn replay(&self, recording: Recording) -> Result<Outcome, String> {
        let performance = self.replaying(None, None).await?;
        let replayed = replay(&recording, &self.variables, &performance, self.packet.expectations.len()).await;
        let mut report = WorkerReport { purpose: Purpose::Replay, ..performance.report() };
        let name = &self.scenario.name;
        let status = match replayed {
            Replayed::Judged(verdicts) => {
                let has_passed = verdicts.iter().all(|verdict| verdict.passed);
                report.verdicts = verdicts;
                if has_passed { Status::Passed } else { Status::Failed }
            }
            Replayed::Refused(problem) => {
                report.problem = Some(problem);
                Status::Failed
            }
            Replayed::Unchecked(lack) => {
                report.problem = Some(format!("{name} cannot pass as it is: {lack}"));
                Status::Blocked
            }
            Replayed::TargetGone(problem) => {
                report.problem = Some(format!("the recording no longer fits the page, at {problem}"));
                if self.worker().is_some() {
                    self.then(Next::Mend(recording.clone()));
                }
                Status::Blocked
            }
        };
        let is_sealed = recording.control == Some(recording.seal(&self.packet.revision));
        if status == Status::Passed && !is_sealed && !self.scenario.is_read_only {
            self.then(Next::Control(Trial::of(&performance, vec![recording], Keeping::Sealed)));
        }
        Ok(ended(status, report))
    }

    async fn perform(&self, earlier: Option<Recording>, stop: &CancellationToken) -> Result<Outcome, String> {
        let worker = self.worker().ok_or("there is no worker")?;
        let required_checks =
            earlier.iter().flat_map(Recording::checks).map(|check| self.variables.fill(check)).collect();
        let terms = worker.terms();
        let is_recorded = !terms.is_trusted;
        let terms = Terms { is_recorded, keeps_evidence: true, required_checks, ..terms };
        let handover = self.recorder.handovers.hand_over(self.packet, Manner::default()).await?;
        let performance = Arc::new(Performance::new(self.packet, handover, terms)?);
        let outcome: Outcome = worker.perform(&performance, stop).await.into();
        if outcome.status == Status::Passed && is_recorded {
            let candidates =
                candidates(&performance.entries(), &self.variables, &self.packet.revision, self.packet.steps.len());
            self.then(Next::Confirm(Trial { earlier, ..Trial::of(&performance, candidates, Keeping::New) }));
        }
        Ok(outcome)
    }

    async fn confirm(&self, mut trial: Trial) -> Result<Outcome, String> {
        let performance = self.replaying(Some(&trial), None).await?;
        let problem = match replay(&trial.candidates[0], &self.variables, &performance, self.packet.expectations.len())
            .await
        {
            Replayed::Judged(verdicts) => verdicts
                .iter()
                .position(Verdict::has_failed)
                .map(|index| format!("expectation {} did not hold", index + 1)),
            Replayed::TargetGone(problem) | Replayed::Refused(problem) | Replayed::Unchecked(problem) => Some(problem),
        };
        let mut report = WorkerReport { purpose: Purpose::Confirmation, ..performance.report() };
        match problem {
            Some(problem) if trial.candidates.len() > 1 => {
                report.recording = Some(format!("it did not replay: {problem}"));
                trial.candidates.remove(0);
                self.then(Next::Confirm(trial));
            }
            Some(problem) => return Ok(self.unrecorded(&trial, &problem, report)),
            None if self.scenario.is_read_only => self.keep(&trial, &mut report),
            None => self.then(Next::Control(trial)),
        }
        Ok(ended(Status::Passed, report))
    }

    /// What does not replay would fail a control for no good reason. Its pass stands only if it tried to change something.
    fn unrecorded(&self, trial: &Trial, problem: &str, mut report: WorkerReport) -> Outcome {
        let not_recorded = format!("not recorded, since it did not replay: {problem}");
        if self.scenario.is_read_only {
            report.recording = Some(not_recorded);
        } else if trial.may_have_changed {
            report.recording = Some(format!("{not_recorded}; so no control has shown that its checks can fail"));
        } else {
            report.problem = Some(format!(
                "its steps asked for no change, and did not replay ({problem}); \
                 say `readOnly: true` if they are to change nothing"
            ));
            return ended(Status::Blocked, report);
        }
        ended(Status::Passed, report)
    }

    async fn control(&self, trial: Trial) -> Result<Outcome, String> {
        let recording = &trial.candidates[0];
        let performance = self.replaying(Some(&trial), Some(trial.timeout)).await?;
        let can_fail =
            has_failing_check(recording, &self.variables, &performance, self.packet.expectations.len()).await;
        let mut report = WorkerReport { purpose: Purpose::Control, ..performance.report() };
        if can_fail {
            self.keep(&trial, &mut report);
            return Ok(ended(Status::Passed, report));
        }
        let checks: Vec<_> = recording.checks().map(|check| format!("`{check}`")).collect();
        let checks = if checks.is_empty() { "its `check` blocks".into() } else { checks.join(" and ") };
        report.problem = Some(performance.redactor().redact(&format!(
            "it passes with its state-changing requests dropped, so nothing is proven by {checks}; \
             check what the steps change, or say `readOnly: true` if they change nothing"
        )));
        Ok(ended(Status::Blocked, report))
    }

    /// Only a replay that is no trial keeps evidence.
    async fn replaying(&self, trial: Option<&Trial>, control_timeout: Option<Duration>) -> Result<Performance, String> {
        let manner = Manner { is_replay: true, control_timeout };
        let handover = self.recorder.handovers.hand_over(self.packet, manner).await?;
        let redactor = trial.map_or(&self.recorder.redactor, |trial| &trial.redactor).clone();
        Performance::new(self.packet, handover, Terms { keeps_evidence: trial.is_none(), redactor, ..Terms::default() })
    }

    fn keep(&self, trial: &Trial, report: &mut WorkerReport) {
        let Scenario { path, name, is_read_only } = self.scenario;
        let mut recording = trial.candidates[0].clone();
        let seal = recording.seal(&self.packet.revision);
        let text = match &trial.keeping {
            Keeping::Sealed => with_seal(path, &seal),
            Keeping::New => {
                recording.control = Some(seal).filter(|_| !is_read_only);
                recording.text(&self.packet.steps).ok_or("it cannot be written as YAML".to_owned())
            }
        };
        let written = text.and_then(|text| {
            if trial.redactor.redact(&text) != text {
                return Err("it would hold a secret".into());
            }
            write_whole(path, text.as_bytes(), Readers::Anyone).map_err(|error| error.to_string())
        });
        report.recording = Some(match written {
            Ok(()) => format!("recorded in {name}"),
            Err(problem) => format!("not recorded, since {problem}"),
        });
        report.change = trial
            .earlier
            .iter()
            .flat_map(|earlier| recording.change_since(earlier))
            .map(|line| trial.redactor.redact(&line))
            .collect();
    }

    fn then(&self, next: Next) {
        self.recorder.next.0.lock().insert(self.packet.test_id.clone(), next);
    }
}

/// The file as its author wrote it, with only the seal's line changed.
fn with_seal(path: &std::path::Path, seal: &str) -> Result<String, String> {
    let text = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<_> = text.lines().filter(|line| !line.starts_with("control:")).map(String::from).collect();
    let steps = lines
        .iter()
        .position(|line| line.trim_start_matches('\u{FEFF}').starts_with("steps:"))
        .ok_or("its `steps:` does not start a line")?;
    lines[steps] = lines[steps].trim_start_matches('\u{FEFF}').into();
    lines.insert(steps, format!("control: \"{seal}\""));
    Ok(lines.join(line_end) + line_end)
}

fn ended(status: Status, report: WorkerReport) -> Outcome {
    Outcome { status, is_unknown: false, worker: Some(report) }
}

async fn unless_stopped(
    stop: &CancellationToken,
    work: impl Future<Output = Result<Outcome, String>>,
) -> Result<Outcome, String> {
    stop.run_until_cancelled(work).await.unwrap_or(Err("it was stopped".into()))
}
