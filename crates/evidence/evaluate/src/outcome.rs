//! What a caller is told about an evaluation.

use std::path::PathBuf;

use readyproof_evidence_ledger::{ActionOutcome, ExitCode};
use readyproof_evidence_model::Evaluation;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Serialize, TS)]
pub struct EvaluationOutcome {
    #[serde(flatten)]
    pub outcome: ActionOutcome<EvaluationResult>,
    /// The path of the private log, if the gate admitted the evaluation.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub log: Option<PathBuf>,
}

#[derive(Deserialize, Serialize, TS)]
pub struct EvaluationResult {
    pub passed: bool,
    pub evaluation: Evaluation,
}

impl EvaluationOutcome {
    /// Success takes both a pass and a record in the store.
    pub fn exit_code(&self) -> ExitCode {
        let (result, receipt) = match &self.outcome {
            ActionOutcome::HeldForHumanReview(recorded) | ActionOutcome::InOutbox(recorded) => {
                (&recorded.result, &recorded.filed.receipt)
            }
            ActionOutcome::AlreadyCompleted { result: Some(result), receipt, .. } => (result, receipt),
            _ => return ExitCode::NeedsAttention,
        };
        if !result.passed {
            ExitCode::Failed
        } else if receipt.is_none() {
            ExitCode::NeedsAttention
        } else {
            ExitCode::Fine
        }
    }
}

#[cfg(test)]
mod tests {
    use readyproof_evidence_ledger::{Filed, Recorded, Unfinished};
    use readyproof_evidence_model::Label;
    use readyproof_json::Digest;

    use super::*;

    fn result(passed: bool) -> EvaluationResult {
        let evaluation = Evaluation {
            task_id: "PAY-1".into(),
            run_id: "RUN-1".into(),
            evaluation_id: "EVAL-1".into(),
            artifact_sha256: Digest::of_bytes(b"artifact"),
            contract_sha256: Digest::of_bytes(b"contract"),
            configuration: Label("configuration".into()),
            corpus: Label("corpus".into()),
            runner: Label("runner".into()),
            original_pass: true,
            repeat_runs: 3,
            mutant_killed: passed,
            security_pass: true,
            tests_executed: None,
            security_check: None,
        };
        EvaluationResult { passed, evaluation }
    }

    fn exit_code_of(outcome: ActionOutcome<EvaluationResult>) -> ExitCode {
        EvaluationOutcome { outcome, log: None }.exit_code()
    }

    fn repeated(result: Option<EvaluationResult>, receipt: Option<String>) -> ActionOutcome<EvaluationResult> {
        ActionOutcome::AlreadyCompleted { idempotency_key: "RUN-1:evaluate:1".into(), record_id: None, receipt, result }
    }

    #[test]
    fn only_a_pass_with_a_receipt_is_fine_whether_it_ran_now_or_earlier() {
        let cases = [
            (true, Some("receipt"), ExitCode::Fine),
            (true, None, ExitCode::NeedsAttention),
            (false, Some("receipt"), ExitCode::Failed),
            (false, None, ExitCode::Failed),
        ];
        for (passed, receipt, expected) in cases {
            let receipt = receipt.map(String::from);
            assert_eq!(exit_code_of(repeated(Some(result(passed)), receipt.clone())), expected);
            let filed = Filed { record_id: "REC-1".into(), record_sha256: Digest::of_bytes(b"record"), receipt };
            let recorded = Recorded { filed, result: result(passed), error: None };
            assert_eq!(exit_code_of(ActionOutcome::recorded(recorded)), expected);
        }
        assert_eq!(exit_code_of(repeated(None, Some("receipt".into()))), ExitCode::NeedsAttention);
        assert_eq!(exit_code_of(ActionOutcome::Invalidated(Unfinished::default())), ExitCode::NeedsAttention);
    }
}
