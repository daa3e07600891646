//! One evaluation from end to end: its inputs, the gate, its steps and its record.

use std::path::PathBuf;

use readyproof_evidence_ledger::{
    Action, ActionOutcome, Admitted, Conclusion, Draft, Ledger, NoResult, Outcome, Recorded, Result, State, Unfinished,
};
use readyproof_evidence_model::{EVALUATE, Evaluation, Kind, Label, evaluation_arguments};
use readyproof_exec::PrivateLog;
use readyproof_files::StateFolder;
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    inputs::{Input, InputError, Inputs},
    measurements::Measurements,
    outcome::{EvaluationOutcome, EvaluationResult},
    steps::Plan,
    task_file::{Configuration, TaskFile},
    workspace::Workspace,
};

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct EvaluateOptions {
    pub task_file: PathBuf,
    /// In place of the task file's.
    #[ts(optional)]
    pub run_id: Option<String>,
    /// Runs under the replay grant, as a revoked task may.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub replay: bool,
}

pub async fn evaluate(ledger: &Ledger, options: EvaluateOptions) -> Result<EvaluationOutcome> {
    let not_run = |outcome| Ok(EvaluationOutcome { outcome, log: None });
    let mut file = TaskFile::read(&options.task_file)?;
    if let Some(run_id) = options.run_id {
        file.run_id = run_id;
    }
    let inputs = match Inputs::read(ledger, file).await {
        Ok(inputs) => inputs,
        Err(InputError::Queued(message)) => {
            return not_run(ActionOutcome::Queued(Unfinished::default().with_message(message)));
        }
        Err(InputError::Failed(error)) => return Err(error),
    };
    let configuration = Configuration::parse(&inputs.configuration.bytes)?;
    let workspace = Workspace::new(ledger, &inputs, &configuration)?;
    let log_path = StateFolder::new(ledger.root()).private_log("evaluate")?;
    let kind = if options.replay { Kind::Replay } else { Kind::Evaluation };
    let plan = Plan { ledger, kind, inputs, configuration, workspace, log: PrivateLog::open(&log_path)? };

    let admitted = match ledger.admit(&action_of(&plan), Some(&record_id_of(&plan))).await? {
        Outcome::Admitted(admitted) => *admitted,
        Outcome::Repeated(earlier) => return not_run(ActionOutcome::repeated(earlier)),
        Outcome::Denied(denial) => return not_run(ActionOutcome::denied(denial, ledger)),
    };
    let outcome = match plan.run(&admitted.grant).await {
        Ok(measurements) => file_record(&plan, admitted, &measurements)?,
        Err(no_result) => end_without_record(&plan, admitted, no_result)?,
    };
    Ok(EvaluationOutcome { outcome, log: Some(log_path) })
}

fn action_of(plan: &Plan) -> Action {
    let task = plan.inputs.task.clone();
    let artifacts: Vec<_> = plan.inputs.all().map(Input::artifact).collect();
    let arguments = evaluation_arguments(&artifacts);
    let mut action = match plan.kind {
        Kind::Replay => Action::replay(task, arguments),
        _ => Action::new(task, EVALUATE, 1, arguments),
    };
    action.idempotent = true;
    action
}

fn record_id_of(plan: &Plan) -> String {
    let id = plan.inputs.task.id_for("REC");
    if plan.kind == Kind::Replay { format!("{id}-replay") } else { id }
}

fn file_record(
    plan: &Plan,
    admitted: Admitted,
    measurements: &Measurements,
) -> Result<ActionOutcome<EvaluationResult>> {
    let evaluation = evaluation_of(plan, measurements);
    let mut draft = Draft::new(plan.kind, record_id_of(plan), plan.inputs.task.clone());
    draft.admit(admitted);
    for input in plan.inputs.all() {
        plan.ledger.attach(&mut draft, input.name.clone(), Some(input.path.clone()), &input.bytes);
    }
    draft.conclude(Conclusion::Evaluation(Box::new(evaluation.clone())));
    let result = EvaluationResult { passed: evaluation.has_passed(), evaluation };
    let filed = plan.ledger.file(draft, &result)?;
    Ok(ActionOutcome::recorded(Recorded { filed, result, error: None }))
}

fn evaluation_of(plan: &Plan, measurements: &Measurements) -> Evaluation {
    let task = &plan.inputs.task;
    Evaluation {
        task_id: task.task_id.clone(),
        run_id: task.run_id.clone(),
        evaluation_id: task.id_for("EVAL"),
        artifact_sha256: plan.inputs.candidate.sha256,
        contract_sha256: task.contract_sha256,
        configuration: task.configuration.clone(),
        corpus: Label(plan.inputs.corpus.label().into()),
        runner: Label(format!("readyproof {}", env!("CARGO_PKG_VERSION")).into()),
        original_pass: measurements.has_original_passed(),
        repeat_runs: measurements.repeats_passed(),
        mutant_killed: measurements.is_mutant_killed(),
        security_pass: measurements.has_passed_security,
        tests_executed: Some(measurements.tests_executed()),
        security_check: Some(plan.configuration.security.name.clone()),
    }
}

fn end_without_record(plan: &Plan, admitted: Admitted, no_result: NoResult) -> Result<ActionOutcome<EvaluationResult>> {
    plan.ledger.settle_without_record(&plan.inputs.task, &admitted.key, &no_result)?;
    let unfinished = Unfinished::of_key(admitted.key).with_message(no_result.reason);
    match no_result.state {
        State::Unknown => Ok(ActionOutcome::Unknown(unfinished)),
        _ => Ok(ActionOutcome::Invalidated(unfinished)),
    }
}
