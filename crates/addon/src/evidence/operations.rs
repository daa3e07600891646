//! What JavaScript can ask of the evidence chain, and the method that answers each.

use std::path::PathBuf;

use napi_derive::napi;
use readyproof_evidence_evaluate::{EvaluateOptions, evaluate};
use readyproof_evidence_ledger::{
    Action, BundleFiles, EnrolOptions, ExitCode, ExportFiles, ExportOptions, KeyOptions, KeyStatus, Ledger,
    ListOptions, ReadOptions, Reader, RecordOptions, Result, ResumeOptions, ReviewOptions, WithdrawOptions,
    check_bundle, generate_key, review_export, sign_decision, verify_export,
};
use readyproof_evidence_model::{Task, bundle_schema, parse_signable};
use readyproof_project::{EvidenceInitOptions, init_evidence};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[napi(object, object_from_js = false)]
pub struct EvidenceAnswer {
    pub json: String,
    /// What a command that prints this answer exits with.
    pub exit_code: u32,
}

/// These need no project.
#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum OfflineOperation {
    Check(BundleFiles),
    Schema {},
    Init(EvidenceInitOptions),
    Keygen(KeyOptions),
    Decide(DecisionOptions),
    Verify(ExportFiles),
    /// The same answer as `verify`, with another exit code.
    VerifyAllowingHeld(ExportFiles),
    Review {
        export: PathBuf,
        review: ReviewOptions,
    },
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Operation {
    Enrol(EnrolOptions),
    Decide(Action),
    Admit(Action),
    Abandon { idempotency_key: String },
    Status { idempotency_key: String },
    ClaimToResolve { idempotency_key: String },
    Resolve { idempotency_key: String, claim: i64, executed: Option<bool> },
    ResolveByCommand { idempotency_key: String, command: Vec<String> },
    BeginRead(ReadOptions),
    EndRead { task: Task, name: String },
    Evaluate(EvaluateOptions),
    Queue {},
    Events {},
    Reconcile {},
    Breach(BreachOptions),
    Resume(ResumeOptions),
    Withdraw(WithdrawOptions),
    Move(MoveOptions),
}

/// These need a project, or only the URL of a shared ledger.
#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum ReviewOperation {
    List(ListOptions),
    Records(Trust),
    Audit { trust_root: PathBuf, after: i64 },
    Record(RecordOptions),
    Review(ReviewOptions),
    ImportReview(ImportOptions),
    Export(ExportOptions),
    Report(ReportOptions),
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct DecisionOptions {
    /// JSON text, as an authority's command reads it from stdin.
    request: String,
    /// The path of the authority's copy of the policy.
    policy: PathBuf,
    /// The path of the authority's private key.
    key: PathBuf,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct BreachOptions {
    task_id: String,
    /// Where the finding is recorded. It is stored and shown, so it must not be a secret.
    pointer: String,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Trust {
    /// The path of the owner's public key.
    trust_root: PathBuf,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct MoveOptions {
    /// A `postgres://` URL, which may use `${NAME}`.
    to: String,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ImportOptions {
    /// The path of a review that was signed from an export.
    file: PathBuf,
    /// The path of the owner's public key.
    trust_root: PathBuf,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(rename = "EvidenceReportOptions")]
pub struct ReportOptions {
    /// The path of the owner's public key.
    trust_root: PathBuf,
    /// Where to write the page. @default `.readyproof/evidence.html`
    #[ts(optional)]
    output: Option<PathBuf>,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct GateOptions {
    pub task: Task,
    /// The bearer token that the harness must send.
    pub token: String,
    /// On 127.0.0.1. By default any free one.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub port: u16,
}

impl OfflineOperation {
    pub fn perform(self) -> Result<EvidenceAnswer> {
        match self {
            Self::Check(files) => judged(check_bundle(&files)?, ExitCode::of_check),
            Self::Schema {} => fine(bundle_schema()),
            Self::Init(options) => fine(init_evidence(&options)?),
            Self::Keygen(options) => fine(generate_key(&options)?),
            Self::Decide(DecisionOptions { request, policy, key }) => {
                fine(sign_decision(parse_signable("request", &request)?, &policy, &key)?)
            }
            Self::Verify(files) => judged(verify_export(&files)?, ExitCode::of_record),
            Self::VerifyAllowingHeld(files) => judged(verify_export(&files)?, ExitCode::of_record_that_may_be_held),
            Self::Review { export, review } => fine(review_export(&export, &review)?),
        }
    }
}

impl Operation {
    pub async fn perform(self, ledger: &Ledger) -> Result<EvidenceAnswer> {
        let key_status = |status: KeyStatus| judged(status, ExitCode::of_key);
        match self {
            Self::Enrol(options) => fine(ledger.enrol(options)?),
            Self::Decide(action) => fine(ledger.decide(&action).await?),
            Self::Admit(action) => fine(ledger.start(action).await?),
            Self::Abandon { idempotency_key } => fine(ledger.abandon(&idempotency_key)?),
            Self::Status { idempotency_key } => key_status(ledger.status(&idempotency_key)?),
            Self::ClaimToResolve { idempotency_key } => fine(ledger.claim_to_resolve(&idempotency_key)?),
            Self::Resolve { idempotency_key, claim, executed } => {
                key_status(ledger.resolve(&idempotency_key, claim, executed)?)
            }
            Self::ResolveByCommand { idempotency_key, command } => {
                key_status(ledger.resolve_by_command(&idempotency_key, &command).await?)
            }
            Self::BeginRead(options) => fine(ledger.begin_read(&options).await?),
            Self::EndRead { task, name } => fine(ledger.end_read(&task, &name)?),
            Self::Evaluate(options) => judged(evaluate(ledger, options).await?, |outcome| outcome.exit_code()),
            Self::Queue {} => judged(ledger.queue()?, |entries| ExitCode::of_queue(entries)),
            Self::Events {} => fine(ledger.events()?),
            Self::Reconcile {} => fine(ledger.reconcile()?),
            Self::Breach(BreachOptions { task_id, pointer }) => fine(ledger.breach(&task_id, &pointer)?),
            Self::Resume(options) => fine(ledger.resume(&options)?),
            Self::Withdraw(options) => fine(ledger.withdraw(options)?),
            Self::Move(MoveOptions { to }) => fine(ledger.move_to(&to)?),
        }
    }
}

impl ReviewOperation {
    pub fn perform(self, reader: &Reader) -> Result<EvidenceAnswer> {
        match self {
            Self::List(options) => judged(reader.list(&options)?, ExitCode::of_page),
            Self::Records(Trust { trust_root }) => fine(reader.records(&trust_root)?),
            Self::Audit { trust_root, after } => fine(reader.audit(&trust_root, after)?),
            Self::Record(options) => fine(reader.record(&options)?),
            Self::Review(options) => fine(reader.review(&options)?),
            Self::ImportReview(ImportOptions { file, trust_root }) => fine(reader.import_review(&file, &trust_root)?),
            Self::Export(options) => fine(reader.export(&options)?),
            Self::Report(ReportOptions { trust_root, output }) => fine(reader.report(&trust_root, output)?),
        }
    }
}

fn fine(value: impl Serialize) -> Result<EvidenceAnswer> {
    judged(value, |_| ExitCode::Fine)
}

fn judged<T: Serialize>(value: T, exit_code_of: fn(&T) -> ExitCode) -> Result<EvidenceAnswer> {
    Ok(EvidenceAnswer { json: serde_json::to_string(&value)?, exit_code: exit_code_of(&value) as u32 })
}
