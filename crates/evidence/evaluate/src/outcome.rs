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
