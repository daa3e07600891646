//! `run`: execute the selected scenarios that are ready, and account for those that are not.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use readyproof_json::parse;
use readyproof_readiness::{ScenarioReview, Status};
use readyproof_report::{Case, CaseStatus, junit};
use readyproof_runner::{RunReport, TestReport, execute_plan, new_id};
use serde_json::{Value, json};

use crate::{
    Project,
    error::{Error, Result},
    gated::GatedRun,
    host::ProjectHost,
    job::{Imported, Job, JobOptions, Work},
    results::{Results, ScenarioResult, word},
    scratchpad::Scratchpad,
    state::write_private,
    status::{APPLICATION_FAILED, FINE, NOT_READY},
};

const NO_WORKER: &str = "nothing can perform the steps; set `worker` in the project file";

/// How many of the run's problems each scenario's result repeats.
const PROBLEMS_PER_SCENARIO: usize = 5;

pub(crate) struct Chosen {
    batch: String,
    review_id: String,
    readiness: ScenarioReview,
}

impl Project {
    pub(crate) fn begin_run(&self, options: &JobOptions) -> Result<Work> {
        if self.file.worker.is_none() && self.file.runtime.is_none() {
            return Err(Error::new("NO_WORKER", NO_WORKER));
        }
        let batches = self.batches(options.batch.as_deref())?;
        let candidates = batches.iter().flat_map(|batch| batch.scenarios.iter().copied()).collect();
        let selected: HashSet<_> =
            options.select.apply(candidates, &self.catalog)?.iter().map(|scenario| scenario.id()).collect();

        let scratchpad = Scratchpad::read(&self.state)?;
        let mut chosen = Vec::new();
        for batch in
            batches.iter().filter(|batch| batch.scenarios.iter().any(|scenario| selected.contains(scenario.id())))
        {
            let review = batch.approved_standing(&scratchpad)?.0.review;
            let own = review.scenarios.into_iter().filter(|scenario| selected.contains(scenario.test_id.as_str()));
            chosen.extend(own.map(|readiness| Chosen {
                batch: batch.name.into(),
                review_id: review.review_id.0.clone(),
                readiness,
            }));
        }
        let results = Results::of(&self.state, "run");
        selected.iter().try_for_each(|id| results.forget(id))?;
        Ok(Work::Run(chosen))
    }
}

impl Chosen {
    pub fn is_ready(&self) -> bool {
        self.readiness.status == Status::ObservedReady
    }

    fn result(&self, test: Option<&TestReport>, shared: &[String], at: Timestamp) -> ScenarioResult {
        let cause =
            test.and_then(|test| test.attempts.last().map_or(&test.never_began, |attempt| &attempt.cause).as_ref());
        let lack =
            self.readiness.reasons.first().map(|reason| format!("{}: {}", word(self.readiness.status), reason.message));
        ScenarioResult {
            test_id: self.readiness.test_id.clone(),
            batch: self.batch.clone(),
            review_id: self.review_id.clone(),
            at,
            status: test.map_or("not-ready".into(), |test| word(test.status)),
            flaky: test.is_some_and(|test| test.flaky),
            message: cause.map(ToString::to_string).or(lack),
            problems: test
                .map(|test| shared.iter().cloned().chain(cleanup_problem(test)).collect())
                .unwrap_or_default(),
            attempts: test.into_iter().flat_map(|test| &test.attempts).map(|attempt| json!(attempt)).collect(),
        }
    }
}

impl Job {
    /// One run over all the batches, so that run hooks and the failure policy span them.
    pub(crate) async fn run(&self, chosen: &[Chosen], methods: &[String], imported: &Imported<'_>) -> Result<Value> {
        let project = &self.project;
        let ready: HashSet<_> =
            chosen.iter().filter(|each| each.is_ready()).map(|each| &each.readiness.test_id).collect();
        if !ready.is_empty() && !methods.iter().any(|method| method == "execute") {
            return Err(Error::new("NO_WORKER", NO_WORKER));
        }
        let plan = project.catalog.plan(|test| ready.contains(&test.id));
        let results = Results::of(&project.state, "run");
        let run_id = new_id();
        let review_ids = chosen.iter().map(|each| each.review_id.clone()).collect();
        let gate = match project.file.evidence.as_ref().filter(|_| !ready.is_empty()) {
            Some(config) => Some(GatedRun::begin(project, config, &run_id, review_ids, imported.waiting()).await?),
            None => None,
        };
        let host = ProjectHost::new(self, imported, &results, gate.as_ref());
        let support = parse("host", &project.host_facts(methods).to_string())?;
        let started = Timestamp::now();
        let report =
            execute_plan(run_id, &plan, &project.root, &host, support, self.workers, &imported.cancellation).await;

        let mut problems = problems_of(&report);
        let shared = &problems[..problems.len().min(PROBLEMS_PER_SCENARIO)];
        let tests: HashMap<_, _> = report.tests.iter().map(|test| (&test.test_id, test)).collect();
        let scenarios: Vec<_> = chosen
            .iter()
            .map(|each| each.result(tests.get(&each.readiness.test_id).copied(), shared, started))
            .collect();
        problems.extend(report.tests.iter().filter_map(cleanup_problem));
        problems.extend(gate.iter().flat_map(GatedRun::unknown_outcomes));
        let has_passed = report.ok && scenarios.iter().all(|result| result.status == "passed");
        let record = gate.map_or(Ok(None), |gate| gate.finish(&report, &scenarios, has_passed));
        let record = record.map_err(|error| problems.push(error.message)).ok().flatten();
        if record.as_ref().is_some_and(|record| record.receipt.is_none()) {
            problems.push(
                "the evidence store is down, so the record waits in the outbox; run `readyproof evidence reconcile`"
                    .into(),
            );
        }
        scenarios.iter().try_for_each(|result| results.save(result))?;
        let cases = scenarios.iter().map(Case::from).chain(problems.iter().map(|problem| problem_case(problem)));
        write_private(&self.junit, junit("readyproof run (worker-reported)", cases).as_bytes())?;

        let exit_code = match scenarios.iter().any(|result| result.status == "failed") {
            true => APPLICATION_FAILED,
            false if has_passed && problems.is_empty() => FINE,
            false => NOT_READY,
        };
        Ok(
            json!({ "runId": report.run_id, "outcomes": report.outcomes, "scenarios": scenarios, "problems": problems, "record": record, "exitCode": exit_code }),
        )
    }
}

/// What spoils the whole run without showing in any scenario's status.
fn problems_of(report: &RunReport) -> Vec<String> {
    (report.interruption.iter().map(ToString::to_string))
        .chain(report.failures.iter().map(|failure| failure.cause.to_string()))
        .chain(report.undelivered.iter().map(|folder| format!("the results could not be written to `{folder}`")))
        .collect()
}

fn cleanup_problem(test: &TestReport) -> Option<String> {
    let failure = test.attempts.iter().flat_map(|attempt| &attempt.cleanup_failures).next()?;
    Some(format!("cleanup failed after `{}`, so data may be left behind: {failure}", test.test_id))
}

fn problem_case(problem: &str) -> Case {
    Case {
        suite: "run".into(),
        name: problem.into(),
        status: CaseStatus::Error,
        message: problem.into(),
        detail: String::new(),
        duration: Default::default(),
    }
}
