//! The types of `readyproof/evidence`.

use readyproof_evidence_evaluate::{EvaluationOutcome, EvaluationResult};
use readyproof_evidence_ledger::{
    ActionOutcome, AuditStep, Enrolled, ErrorCode, Event, Filed, Incident, KeyPair, KeyStatus, Moved, QueueEntry,
    ReadTurn, RecordPage, Start, StoredRecord, VerifiedRecord,
};
use readyproof_evidence_model::Checked;
use readyproof_project::EvidenceInitResult;
use ts_rs::TypeVisitor;

use crate::evidence::operations::{GateOptions, OfflineOperation, Operation, ReviewOperation};

pub fn types(declarations: &mut impl TypeVisitor) {
    declarations.visit::<OfflineOperation>();
    declarations.visit::<Operation>();
    declarations.visit::<ReviewOperation>();
    declarations.visit::<GateOptions>();

    declarations.visit::<ActionOutcome<EvaluationResult>>();
    declarations.visit::<AuditStep>();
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
    declarations.visit::<Moved>();
    declarations.visit::<QueueEntry>();
    declarations.visit::<ReadTurn>();
    declarations.visit::<RecordPage>();
    declarations.visit::<Start>();
    declarations.visit::<StoredRecord>();
    declarations.visit::<VerifiedRecord>();
}
