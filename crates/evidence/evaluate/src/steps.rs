//! Runs the steps of an admitted evaluation, each confined to what the grant gives.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use readyproof_evidence_ledger::{Ledger, NoResult, State};
use readyproof_evidence_model::{Grant, Kind, REQUIRED_REPEATS};
use readyproof_exec::{Access, Confinement, Finished, Invocation, MAX_OUTPUT_BYTES, PrivateLog, View, private_folder};
use readyproof_files::read_at_most;

use crate::{
    inputs::Inputs,
    measurements::{Measurements, TestRun},
    report::Report,
    task_file::Configuration,
    workspace::{Artifact, Workspace},
};

/// Where a command may write its report. No folder lies above it that the command could swap for a link.
const RESULT_FILE: &str = "/readyproof-result.xml";

/// An evaluation whose inputs have been read.
pub struct Plan<'a> {
    pub ledger: &'a Ledger,
    pub kind: Kind,
    pub inputs: Inputs,
    pub configuration: Configuration,
    pub workspace: Workspace,
    pub log: PrivateLog,
}

struct StepRunner<'a> {
    plan: &'a Plan<'a>,
    confinement: Confinement<'a>,
    granted_paths: Vec<PathBuf>,
    /// What is known of the evaluation's effects, should it stop between two steps.
    state: State,
}

impl Plan<'_> {
    pub async fn run(&self, grant: &Grant) -> Result<Measurements, NoResult> {
        let not_started = |reason| NoResult { state: State::NotExecuted, reason };
        let confinement = Confinement::new(&grant.origins).map_err(not_started)?;
        let granted_paths = self.ledger.granted_paths(grant).map_err(|error| not_started(error.message))?;
        self.workspace.require_granted(&self.inputs, &granted_paths).map_err(not_started)?;
        let mut access = Access::of_grant(self.ledger.environment(), &grant.env, self.ledger.root().into());
        access.set("READYPROOF_RESULT_FILE", RESULT_FILE);
        let mutant_access = self.access_to_mutant(&access, &confinement).map_err(not_started)?;

        let mut runner = StepRunner { plan: self, confinement, granted_paths, state: State::NotExecuted };
        runner.require_tests_of_artifact(&access).await?;
        let original = runner.run_tests("original", &access).await?;
        let mut repeats = Vec::new();
        for number in 1..=REQUIRED_REPEATS {
            repeats.push(runner.run_tests(&format!("repeat {number}"), &access).await?);
        }
        let mutant = runner.run_tests("mutant", &mutant_access).await?;
        let security = runner.run("security", &self.configuration.security.command, &access, Artifact::Whole).await?;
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
    /// A command line cannot show what it runs. A test that passes without the artifact is not the artifact's.
    async fn require_tests_of_artifact(&mut self, access: &Access) -> Result<(), NoResult> {
        let plan = self.plan;
        let finished = self.run("control", &plan.configuration.command, access, Artifact::Emptied).await?;
        if self.report_of(&finished).is_some_and(|report| report.counts.passed > 0) {
            let path = &plan.inputs.candidate.path;
            return Err(self.stopped(format!(
                "tests pass even when {path} is empty; the `command` must run the tests of the task's `artifact`, and no others"
            )));
        }
        Ok(())
    }

    async fn run_tests(&mut self, step: &str, access: &Access) -> Result<TestRun, NoResult> {
        let plan = self.plan;
        let finished = self.run(step, &plan.configuration.command, access, Artifact::Whole).await?;
        Ok(TestRun {
            reported: self.report_of(&finished).filter(|report| !report.has_errors).map(|report| report.counts),
            has_exited_zero: finished.status.success(),
            traffic: finished.traffic,
        })
    }

    fn report_of(&self, finished: &Finished<Option<String>>) -> Option<Report> {
        Report::read(finished.collected.as_ref().unwrap_or(&finished.stdout), self.plan.inputs.candidate.file_name())
    }

    /// Collects the result file, if the command wrote one.
    async fn run(
        &mut self,
        step: &str,
        argv: &[String],
        access: &Access,
        artifact: Artifact,
    ) -> Result<Finished<Option<String>>, NoResult> {
        let time_left = self.plan.require_still_valid().map_err(|reason| self.stopped(reason))?;
        let timeout = self.plan.configuration.step_timeout().min(time_left);
        let view = self.plan.workspace.view(&self.plan.inputs, artifact, &self.granted_paths);
        let confinement = self.confinement.with_view(view);
        let folder = private_folder().map_err(|error| self.stopped(error.to_string()))?;
        let result_file = View::scratch_path(folder.path(), Path::new(RESULT_FILE));
        let invocation = Invocation {
            argv,
            access,
            stdin: String::new(),
            folder,
            log: &self.plan.log,
            label: step.into(),
            confinement: Some(&confinement),
        };
        let ended = invocation.run(tokio::time::sleep(timeout), || read_result(&result_file)).await;
        let Some(finished) = ended.map_err(|reason| self.stopped(reason))? else {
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

/// One that cannot be read counts as empty. So does a link, which would lead to our files and not the command's.
fn read_result(path: &Path) -> Option<String> {
    let is_plain_file = path.symlink_metadata().ok()?.is_file();
    let read = is_plain_file.then(|| read_at_most(path, MAX_OUTPUT_BYTES >> 20).ok()).flatten();
    Some(read.map(|(bytes, _)| String::from_utf8_lossy(&bytes).into()).unwrap_or_default())
}
