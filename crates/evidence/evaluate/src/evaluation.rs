//! Evaluates a candidate test by running it: the original, three repeats, a mutant that it must
//! fail against, and a security check. Each run has only the grant's variables and origins.

use std::{collections::BTreeMap, path::Path, time::Duration};

use readyproof_evidence_model::{EVALUATE, Evaluation, Kind, Label, REPLAY, TestCounts, Verified};
use readyproof_exec::{Access, Confinement, Finished, Invocation, PrivateLog, private_folder};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Draft, Ledger,
    claims::State,
    error::{Error, Result},
    gate::{Action, Admitted, Outcome},
    inputs::{Inputs, TaskFile, parse_json},
    journal::note,
};

const REPEATS: u32 = 3;
const DEFAULT_TIMEOUT_MS: u32 = 300_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an evaluation's configuration")]
struct Configuration {
    /// Runs the candidate, and prints TAP.
    command: Vec<String>,
    /// The variables that differ when it is run against the mutant.
    mutant_env: BTreeMap<String, String>,
    security: SecurityCheck,
    timeout_ms: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SecurityCheck {
    name: String,
    command: Vec<String>,
}

/// Why an evaluation has no result. The state is what is then known of its effects.
struct Stop(State, String);

struct Bench<'a> {
    ledger: &'a Ledger,
    inputs: &'a Inputs,
    configuration: Configuration,
    confinement: Confinement,
    log: PrivateLog,
    is_replay: bool,
    has_started: bool,
}

impl Ledger {
    pub(crate) async fn evaluate(&self, task_file: &Path, run_id: Option<String>, is_replay: bool) -> Result<Value> {
        let mut file = TaskFile::read(task_file)?;
        file.run_id = run_id.unwrap_or(file.run_id);
        let inputs = match self.read_inputs(file).await? {
            Ok(inputs) => inputs,
            Err(message) => return Ok(json!({ "status": "queued", "message": message })),
        };
        let configuration =
            parse_json("configuration", &String::from_utf8_lossy(&inputs.named("configuration").bytes))?;
        let (log_path, log) =
            self.state.private_log("evaluate").and_then(|path| Ok((path.clone(), PrivateLog::open(&path)?)))?;
        let (kind, name, suffix) =
            if is_replay { (Kind::Replay, REPLAY, "-replay") } else { (Kind::Evaluation, EVALUATE, "") };
        let artifacts: Vec<_> = inputs.all.iter().map(|input| input.artifact.clone()).collect();
        let action = Action {
            idempotent: true,
            is_replay,
            ..Action::new(inputs.task.clone(), name, 1, Verified::arguments_of(&artifacts))
        };
        let record_id = inputs.task.id_for("REC") + suffix;
        let admitted = match self.admit(&action, Some(&record_id)).await? {
            Outcome::Admitted(admitted) => *admitted,
            refused => return Ok(self.describe(refused)),
        };

        let mut result = match self.measure(&inputs, configuration, &admitted, log, is_replay).await {
            Ok(evaluation) => {
                let mut draft = Draft::new(kind, record_id, inputs.task.clone());
                draft.admit(admitted);
                inputs.all.iter().for_each(|input| {
                    self.attach(&mut draft, input.artifact.name.clone(), input.artifact.path.clone(), &input.bytes)
                });
                let passed = evaluation.original_pass
                    && evaluation.repeat_runs == REPEATS
                    && evaluation.mutant_killed
                    && evaluation.security_pass;
                let result = json!({ "passed": passed, "evaluation": evaluation });
                draft.conclude(passed, Some(evaluation), None);
                self.file(draft, &result)?.describe(result)
            }
            Err(Stop(state, message)) => {
                self.settle_without_record(&admitted.key, state)?;
                let details =
                    json!({ "task_id": inputs.task.task_id, "idempotency_key": admitted.key, "reason": message });
                let status = if state == State::Unknown { "unknown" } else { "invalidated" };
                self.journal.write(|journal| note(journal, self.now(journal)?, status, details))?;
                json!({ "status": status, "idempotency_key": admitted.key, "message": message })
            }
        };
        result["log"] = json!(log_path);
        Ok(result)
    }

    async fn measure(
        &self,
        inputs: &Inputs,
        configuration: Configuration,
        admitted: &Admitted,
        log: PrivateLog,
        is_replay: bool,
    ) -> std::result::Result<Evaluation, Stop> {
        let unfit = |problem: String| Stop(State::NotExecuted, problem);
        let confinement = Confinement::new(&admitted.grant.origins).map_err(unfit)?;
        let original = Access::of_grant(&self.environment, &admitted.grant.env, self.root.clone());
        let mut mutant = original.clone();
        for (name, template) in &configuration.mutant_env {
            let value = original.expand_text(template).map_err(unfit)?;
            // Any test fails against a mutant that it cannot reach.
            if confinement.excludes(&value) {
                return Err(unfit(format!("the mutant's `{name}` is not among the grant's origins")));
            }
            mutant.set(name, &value);
        }
        let mut bench = Bench { ledger: self, inputs, configuration, confinement, log, is_replay, has_started: false };

        let (first, against_original) = bench.run_tests("original", &original).await?;
        let passes = |counts: Option<TestCounts>| {
            counts.is_some_and(|counts| counts.passed > 0 && counts.failed == 0) && counts == first
        };
        let mut repeat_runs = 0;
        for number in 1..=REPEATS {
            repeat_runs += u32::from(passes(bench.run_tests(&format!("repeat {number}"), &original).await?.0));
        }
        let (against_mutant, finished) = bench.run_tests("mutant", &mutant).await?;
        // Killed by a test that ran and failed, and not by a crash or a server that is down.
        let is_killed = against_mutant
            .zip(first)
            .is_some_and(|(mutant, first)| mutant.failed > 0 && mutant.executed() == first.executed());
        let was_reached =
            finished.traffic.unanswered == 0 && (finished.traffic.reached > 0 || against_original.traffic.reached == 0);
        let SecurityCheck { name, command } = &bench.configuration.security;
        let (security_check, command) = (name.clone(), command.clone());
        let security = bench.run("security", &command, &original).await?;

        let task = &inputs.task;
        Ok(Evaluation {
            task_id: task.task_id.clone(),
            run_id: task.run_id.clone(),
            evaluation_id: task.id_for("EVAL"),
            artifact_sha256: inputs.named("artifact").artifact.sha256,
            contract_sha256: task.contract_sha256,
            configuration: task.configuration.clone(),
            corpus: Label(inputs.named("corpus").label().into()),
            runner: Label(format!("readyproof {}", env!("CARGO_PKG_VERSION")).into()),
            original_pass: passes(first),
            repeat_runs,
            mutant_killed: passes(first) && is_killed && was_reached,
            security_pass: security.status.success(),
            tests_executed: Some(first.map_or(0, TestCounts::executed)),
            security_check: Some(security_check),
        })
    }
}

impl Bench<'_> {
    /// There are no counts if the output and the exit code disagree.
    async fn run_tests(
        &mut self,
        step: &str,
        access: &Access,
    ) -> std::result::Result<(Option<TestCounts>, Finished<()>), Stop> {
        let finished = self.run(step, &self.configuration.command.clone(), access).await?;
        let path = self.inputs.named("artifact").artifact.path.as_deref().unwrap_or_default();
        let counts = TestCounts::from_tap(&finished.stdout, path.rsplit('/').next().unwrap_or(path));
        Ok((counts.filter(|counts| (counts.failed == 0) == finished.status.success()), finished))
    }

    async fn run(&mut self, step: &str, argv: &[String], access: &Access) -> std::result::Result<Finished<()>, Stop> {
        let known = if self.has_started { State::Completed } else { State::NotExecuted };
        let remaining = self.require_standing().map_err(|problem| Stop(known, problem))?;
        let timeout =
            Duration::from_millis(self.configuration.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).into()).min(remaining);
        let folder = private_folder().map_err(|error| Stop(known, error.to_string()))?;
        let invocation = Invocation {
            argv,
            access,
            stdin: String::new(),
            folder,
            log: &self.log,
            label: step.into(),
            confinement: Some(&self.confinement),
        };
        let finished =
            invocation.run(tokio::time::sleep(timeout), || ()).await.map_err(|problem| Stop(known, problem))?;
        self.has_started = true;
        let finished = finished.ok_or_else(|| {
            Stop(
                State::Unknown,
                format!("the {step} run was ended after {} ms, and what it did is not known", timeout.as_millis()),
            )
        })?;
        self.require_standing().map_err(|problem| Stop(State::Completed, problem))?;
        Ok(finished)
    }

    /// Gives the time that is left, if the inputs and the task's authority are as they were.
    fn require_standing(&self) -> std::result::Result<Duration, String> {
        if let Some(input) = self.inputs.all.iter().find(|input| !input.is_untouched()) {
            return Err(format!(
                "{} was changed during the evaluation",
                input.artifact.path.as_deref().unwrap_or_default()
            ));
        }
        let (ledger, task) = (self.ledger, &self.inputs.task);
        let standing = ledger.principals().and_then(|principals| {
            ledger
                .journal
                .read(|journal| Ok((ledger.open_incident(journal, &task.task_id, &principals)?, ledger.now(journal)?)))
        });
        match standing.map_err(|error: Error| error.message)? {
            (Some(_), _) if !self.is_replay => Err(format!("the task was revoked; see {}", ledger.runbook())),
            (_, now) => {
                now.duration_until(task.deadline).try_into().map_err(|_| "the task's deadline has passed".into())
            }
        }
    }
}
