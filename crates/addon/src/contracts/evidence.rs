//! The types of `readyproof/evidence`.

use readyproof_evidence_evaluate::{EvaluationOutcome, EvaluationResult};
use readyproof_evidence_ledger::{
    ActionOutcome, Enrolled, ErrorCode, Event, Filed, Incident, KeyPair, KeyStatus, QueueEntry, ReadTurn, Start,
    StoredRecord, VerifiedRecord,
};
use readyproof_evidence_model::Checked;
use readyproof_project::EvidenceInitResult;
use ts_rs::TypeVisitor;

use crate::evidence::operations::{GateOptions, OfflineOperation, Operation};

pub fn types(declarations: &mut impl TypeVisitor) {
    declarations.visit::<OfflineOperation>();
    declarations.visit::<Operation>();
    declarations.visit::<GateOptions>();

    declarations.visit::<ActionOutcome<EvaluationResult>>();
    declarations.visit::<Checked>();
    declarations.visit::<Enrolled>();
    declarations.visit::<ErrorCode>();
    declarations.visit::<EvaluationOutcome>();
    declarations.visit::<Event>();
    declarations.visit::<EvidenceInitResult>();
    declarations.visit::<Filed>();
    declarations.visit::<Incident>();
    declarations.visit::<KeyPair>();
    declarations.visit::<KeyStatus>();
    declarations.visit::<QueueEntry>();
    declarations.visit::<ReadTurn>();
    declarations.visit::<Start>();
    declarations.visit::<StoredRecord>();
    declarations.visit::<VerifiedRecord>();
}
