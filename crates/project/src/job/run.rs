//! `run`: execute the selected scenarios that are ready, and account for those that are not.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use jiff::Timestamp;
use readyproof_evidence_ledger::Filed;
use readyproof_readiness::{ReviewId, ScenarioReview, Status};
use readyproof_replay::{Mode, RecordingHost};
use readyproof_report::Case;
use readyproof_runner::{
    Gate, Host, Listener, Method, OutcomeSource, RunReport, RunSetup, TestReport, execute, new_id,
};
use readyproof_worker::{Handovers, OwnContexts};
use serde::Serialize;
use ts_rs::TS;

use super::{
    context::JobContext,
    gate::GatedRun,
    junit::{problem_case, run_case},
    progress::Progress,
    recordings::{recorder, recordings_of},
    selection::Selection,
};
use crate::{
    error::{Error, ProjectErrorCode, Result},
    inputs::Inputs,
    project::Project,
    results::{Results, ScenarioRun, ScenarioStatus},
    scratchpad::Reader,
    status::ExitCode,
    trace::Tracer,
};

/// How many of the run's problems each scenario's result repeats.
const PROBLEMS_PER_SCENARIO: usize = 5;
/// An agent in a conversation waits for a person, which no test's timeout allows for.
const OWN_AGENT_TIMEOUT_MS: u32 = 4 * 60 * 60 * 1000;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProjectRun {
    run_id: String,
    outcomes: OutcomeSource,
    pub(crate) scenarios: Vec<ScenarioRun>,
    /// Failed run hooks, section hooks, cleanup or delivery, unknown outcomes, and cancellation.
    pub(crate) problems: Vec<String>,
    /// With an `evidence` block, the run's record. It has no receipt while it is in the outbox.
    pub(crate) record: Option<Filed>,
    #[ts(type = "0 | 1 | 3")]
    exit_code: ExitCode,
}

pub(super) struct PlannedRun {
    selected: Vec<Selected>,
    mode: Mode,
    is_by_own_agent: bool,
}

struct Selected {
    batch: String,
    review_id: ReviewId,
    /// The review in which a person approved it. Nobody may have seen the batch as it is now.
    approved_review_id: ReviewId,
    inputs: Inputs,
    readiness: ScenarioReview,
}

impl PlannedRun {
    pub fn new(
        project: &Project,
        only_batch: Option<&str>,
        selection: &Selection,
        mode: Mode,
        is_by_own_agent: bool,
    ) -> Result<Self> {
        let can_replay = || match mode {
            Mode::Usual => recordings_of(project).values().any(|scenario| scenario.path.exists()),
            Mode::ReplayOnly => true,
            Mode::Record => false,
        };
        match (&project.file.worker, &project.file.runtime) {
            (None, None) if !is_by_own_agent && !can_replay() => return Err(no_worker(project)),
            (None, Some(_)) if is_by_own_agent => {
                let problem = "the host's `runtime` performs this project's steps, so there is nothing to record";
                return Err(Error::usage(format_args!("{problem}; use `readyproof run`")));
            }
            _ => {}
        }
        let (selected_ids, batches) = selection.of(project, only_batch)?;
        let reader = Reader::open(project)?;
        let mut selected = Vec::new();
        for batch in &batches {
            let states = batch.states(&reader)?;
            batch.require_approval(&reader, &states, &selected_ids)?;
            let review = batch.review(&states)?;
            for (state, readiness) in states.into_iter().zip(review.scenarios) {
                if let Some(record) = state.approval.filter(|_| selected_ids.contains(state.scenario.id())) {
                    selected.push(Selected {
                        batch: batch.name.into(),
                        review_id: review.review_id.clone(),
                        approved_review_id: record.approval.review_id,
                        inputs: state.inputs,
                        readiness,
                    });
                }
            }
        }
        let results = Results::of_runs(&project.state);
        for test_id in selected_ids {
            results.forget(test_id)?;
        }
        Ok(Self { selected, mode, is_by_own_agent })
    }

    pub fn has_ready_scenarios(&self) -> bool {
        self.selected.iter().any(Selected::is_ready)
    }

    /// One run over all the batches, so that run hooks and the failure policy span them.
    pub async fn perform(&self, context: &JobContext<'_>) -> Result<ProjectRun> {
        let project = context.project;
        let needs = context.needs_host(context.imported.prober);
        let (host, handovers): (&dyn Host, Arc<dyn Handovers>) = match &needs {
            Some(needs) => (needs, Arc::clone(&needs.run) as _),
            None => {
                let hidden = self.is_by_own_agent.then(|| project.redactor().clone());
                (context.host, Arc::new(OwnContexts { hidden }))
            }
        };
        let recording = recorder(context, self.mode, handovers).map(|recorder| RecordingHost { recorder, host });
        let host = recording.as_ref().map_or(host, |recording| recording as _);
        if self.has_ready_scenarios() && !host.has_method(Method::Execute) {
            return Err(no_worker(project));
        }
        let run_id = new_id();
        let gate = match &project.file.evidence {
            Some(config) if self.has_ready_scenarios() => {
                let review_ids = self.selected.iter().map(|each| each.approved_review_id.to_string()).collect();
                Some(GatedRun::begin(project, config, &run_id, review_ids, context.waiting()).await?)
            }
            _ => None,
        };
        let results = Results::of_runs(&project.state);
        let started_at = Timestamp::now();
        let tracer = Tracer::new(&results, project.redactor(), needs.as_ref());
        let report = self.execute(context, host, &run_id, gate.as_ref(), [&results, &tracer]).await;

        let mut problems = problems_of(&report);
        problems.extend(needs.iter().flat_map(|needs| needs.run.left_behind()));
        let is_clean = problems.is_empty();
        let shared_problems = &problems[..problems.len().min(PROBLEMS_PER_SCENARIO)];
        let tests: HashMap<_, _> = report.tests.iter().map(|test| (&test.test_id, test)).collect();
        let result_of =
            |each: &Selected| each.result(tests.get(&each.readiness.test_id).copied(), shared_problems, started_at);
        let scenarios: Vec<_> = self.selected.iter().map(result_of).collect();
        problems.extend(report.tests.iter().filter_map(cleanup_problem));
        let has_passed =
            report.ok && is_clean && scenarios.iter().all(|scenario| scenario.status == ScenarioStatus::Passed);
        let record = gate.and_then(|gate| file_record(gate, &report, &scenarios, has_passed, &mut problems));
        for scenario in &scenarios {
            results.save(&scenario.test_id, scenario)?;
        }

        let exit_code = if scenarios.iter().any(|scenario| scenario.status == ScenarioStatus::Failed) {
            ExitCode::ApplicationFailed
        } else if has_passed && problems.is_empty() {
            ExitCode::Fine
        } else {
            ExitCode::NotReady
        };
        Ok(ProjectRun { run_id, outcomes: report.outcomes, scenarios, problems, record, exit_code })
    }

    async fn execute(
        &self,
        context: &JobContext<'_>,
        host: &dyn Host,
        run_id: &str,
        gate: Option<&GatedRun>,
        keepers: [&dyn Listener; 2],
    ) -> RunReport {
        let project = context.project;
        let progress = Progress::of_run(&context.imported.progress, self.selected.len());
        let mut ready = HashSet::new();
        for each in &self.selected {
            match each.what_it_lacks() {
                Some(lack) => progress.pass_over(&each.readiness.test_id, ScenarioStatus::NotReady, &lack),
                None => _ = ready.insert(&each.readiness.test_id),
            }
        }
        let mut listeners: Vec<&dyn Listener> = keepers.into();
        listeners.push(&progress);
        if let Some(gate) = gate {
            listeners.push(gate);
        }
        let setup = RunSetup {
            run_id,
            host,
            workers: context.workers,
            cancellation: &context.imported.cancellation,
            gate: gate.map(|gate| gate as &dyn Gate),
            listeners: &listeners,
            redact: &|text| project.redact(text),
        };
        let mut plan = project.catalog.plan(|test| ready.contains(&test.id));
        if self.is_by_own_agent {
            plan.allow_steps(OWN_AGENT_TIMEOUT_MS);
        }
        execute(&plan, &project.root, &project.support(), setup).await
    }
}

impl ProjectRun {
    pub(super) fn junit_title(&self) -> &'static str {
        match self.outcomes {
            OutcomeSource::Checked => "readyproof run (checked)",
            OutcomeSource::WorkerReported => "readyproof run (worker-reported)",
        }
    }

    pub(crate) fn is_fine(&self) -> bool {
        matches!(self.exit_code, ExitCode::Fine)
    }

    pub(super) fn junit_cases(&self) -> impl Iterator<Item = Case> {
        self.scenarios.iter().map(run_case).chain(self.problems.iter().map(|problem| problem_case(problem)))
    }
}

impl Selected {
    fn is_ready(&self) -> bool {
        self.readiness.status == Status::ObservedReady
    }

    /// `None` only if it is ready.
    fn what_it_lacks(&self) -> Option<String> {
        if self.is_ready() {
            return None;
        }
        let reason = self.readiness.reasons.first().map_or("", |reason| &reason.message);
        Some(format!("{}: {reason}", self.readiness.status))
    }

    /// There is no `test` if it was not ready.
    fn result(&self, test: Option<&TestReport>, shared_problems: &[String], at: Timestamp) -> ScenarioRun {
        let mut result = ScenarioRun {
            test_id: self.readiness.test_id.clone(),
            batch: self.batch.clone(),
            review_id: self.review_id.clone(),
            inputs: Some(self.inputs.clone()),
            at,
            status: ScenarioStatus::NotReady,
            flaky: false,
            message: self.what_it_lacks(),
            problems: Vec::new(),
            attempts: Vec::new(),
        };
        if let Some(test) = test {
            result.status = test.status.into();
            result.flaky = test.flaky;
            result.message = test.cause().map(String::from);
            result.problems = shared_problems.iter().cloned().chain(cleanup_problem(test)).collect();
            result.attempts = test.attempts.clone();
        }
        result
    }
}

/// Adds to `problems` whatever now waits for a person.
fn file_record(
    gate: GatedRun,
    report: &RunReport,
    scenarios: &[ScenarioRun],
    has_passed: bool,
    problems: &mut Vec<String>,
) -> Option<Filed> {
    problems.extend(gate.unknown_outcomes());
    let record = match gate.finish(report, scenarios, has_passed) {
        Ok(record) => record?,
        Err(error) => {
            problems.push(error.message);
            return None;
        }
    };
    if record.receipt.is_none() {
        let advice = "run `readyproof evidence reconcile`";
        problems.push(format!("the evidence store is down, so the record waits in the outbox; {advice}"));
    }
    Some(record)
}

/// What spoils the whole run without showing in any scenario's status.
fn problems_of(report: &RunReport) -> Vec<String> {
    let mut problems = Vec::new();
    if let Some(interruption) = &report.interruption {
        problems.push(interruption.message.clone());
    }
    problems.extend(report.failures.iter().map(|failure| failure.message.clone()));
    problems.extend(report.undelivered.iter().map(|folder| format!("the results could not be written to `{folder}`")));
    problems
}

fn cleanup_problem(test: &TestReport) -> Option<String> {
    let failure = test.attempts.iter().flat_map(|attempt| &attempt.cleanup_failures).next()?;
    Some(format!("cleanup failed after `{}`, so data may be left behind: {}", test.test_id, failure.message))
}

fn no_worker(project: &Project) -> Error {
    let advice = if project.file.runtime.is_some() {
        "give the host's `runtime` an `execute`, or set `worker` in the project file"
    } else {
        "set `worker` in the project file, have your own agent record them through `readyproof mcp` \
         (docs/your-agent.md), or write a recording by hand (docs/recordings.md)"
    };
    Error::new(ProjectErrorCode::NoWorker, format!("nothing can perform the steps; {advice}"))
}
