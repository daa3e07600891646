//! Runs the steps of an admitted evaluation, each confined to what the grant gives.

use std::time::Duration;

use readyproof_evidence_ledger::{Ledger, NoResult, State};
use readyproof_evidence_model::{Grant, Kind, REQUIRED_REPEATS, TestCounts};
use readyproof_exec::{Access, Confinement, Finished, Invocation, PrivateLog, private_folder};

use crate::{
    inputs::Inputs,
    measurements::{Measurements, TestRun},
    task_file::Configuration,
};

/// An evaluation whose inputs have been read.
pub struct Plan<'a> {
    pub ledger: &'a Ledger,
    pub kind: Kind,
    pub inputs: Inputs,
    pub configuration: Configuration,
    pub log: PrivateLog,
}

struct StepRunner<'a> {
    plan: &'a Plan<'a>,
    confinement: Confinement,
    /// What is known of the evaluation's effects, should it stop between two steps.
    state: State,
}

impl Plan<'_> {
    pub async fn run(&self, grant: &Grant) -> Result<Measurements, NoResult> {
        let not_started = |reason| NoResult { state: State::NotExecuted, reason };
        let confinement = Confinement::new(&grant.origins).map_err(not_started)?;
        let access = Access::of_grant(self.ledger.environment(), &grant.env, self.ledger.root().into());
        let mutant_access = self.access_to_mutant(&access, &confinement).map_err(not_started)?;

        let mut runner = StepRunner { plan: self, confinement, state: State::NotExecuted };
        let original = runner.run_tests("original", &access).await?;
        let mut repeats = Vec::new();
        for number in 1..=REQUIRED_REPEATS {
            repeats.push(runner.run_tests(&format!("repeat {number}"), &access).await?);
        }
        let mutant = runner.run_tests("mutant", &mutant_access).await?;
        let security = runner.run("security", &self.configuration.security.command, &access).await?;
        Ok(Measurements { original, repeats, mutant, has_passed_security: security.status.success() })
    }

    fn access_to_mutant(&self, original: &Access, confinement: &Confinement) -> Result<Access, String> {
        let mut access = original.clone();
        for (name, template) in &self.configuration.mutant_env {
            let value = original.expand_text(template)?;
            // Any test fails against a mutant that it cannot reach.
            if confinement.excludes(&value) {
                return Err(format!("the mutant's `{name}` is not among the grant's origins"));
            }
            access.set(name, &value);
        }
        Ok(access)
    }

    /// Fails if an input has changed, the task has been revoked, or its deadline has passed. Otherwise
    /// it gives the time until that deadline.
    fn require_still_valid(&self) -> Result<Duration, String> {
        if let Some(input) = self.inputs.all().find(|input| !input.is_untouched()) {
            return Err(format!("{} was changed during the evaluation", input.path));
        }
        let task = &self.inputs.task;
        let is_revoked = self.ledger.is_revoked(&task.task_id).map_err(|error| error.message)?;
        if is_revoked && self.kind != Kind::Replay {
            return Err(format!("the task was revoked; see {}", self.ledger.runbook()));
        }
        let now = self.ledger.now().map_err(|error| error.message)?;
        Duration::try_from(now.duration_until(task.deadline)).map_err(|_| "the task's deadline has passed".into())
    }
}

impl StepRunner<'_> {
    async fn run_tests(&mut self, step: &str, access: &Access) -> Result<TestRun, NoResult> {
        let plan = self.plan;
        let finished = self.run(step, &plan.configuration.command, access).await?;
        Ok(TestRun {
            reported: TestCounts::from_tap(&finished.stdout, plan.inputs.candidate.file_name()),
            has_exited_zero: finished.status.success(),
            traffic: finished.traffic,
        })
    }

    async fn run(&mut self, step: &str, argv: &[String], access: &Access) -> Result<Finished<()>, NoResult> {
        let time_left = self.plan.require_still_valid().map_err(|reason| self.stopped(reason))?;
        let timeout = self.plan.configuration.step_timeout().min(time_left);
        let invocation = Invocation {
            argv,
            access,
            stdin: String::new(),
            folder: private_folder().map_err(|error| self.stopped(error.to_string()))?,
            log: &self.plan.log,
            label: step.into(),
            confinement: Some(&self.confinement),
        };
        let ended = invocation.run(tokio::time::sleep(timeout), || ()).await.map_err(|reason| self.stopped(reason))?;
        let Some(finished) = ended else {
            let reason =
                format!("the {step} run was ended after {} ms, and what it did is not known", timeout.as_millis());
            return Err(NoResult { state: State::Unknown, reason });
        };
        self.state = State::Completed;
        self.plan.require_still_valid().map_err(|reason| self.stopped(reason))?;
        Ok(finished)
    }

    fn stopped(&self, reason: String) -> NoResult {
        NoResult { state: self.state, reason }
    }
}
