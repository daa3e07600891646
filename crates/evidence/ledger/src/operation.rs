//! What callers outside Rust can ask for. Each operation is JSON in and JSON out.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use readyproof_evidence_model::{
    Denial, Files, Principal, Request, Role, Status, Task, bundle_schema, check_files, verify_export,
};
use readyproof_files::{Readers, write_whole};
use readyproof_json::Digest;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Filed, Ledger,
    authority::DECISION_LIFETIME,
    claims::State,
    database::Queries,
    error::{Error, Result},
    gate::{Action, Outcome},
    inputs::{parse_json, read_bytes},
    key_files::{generate, private_key, public_key, read_file},
    ledger::read_policy,
    review::summary,
};

const MAX_BUNDLE_MEBIBYTES: u64 = 1;
const MAX_EXPORT_MEBIBYTES: u64 = 64;
const MAX_RESULT_BYTES: usize = 16 << 20;

/// These need no project.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Offline {
    Check {
        bundle: PathBuf,
        policy: PathBuf,
        artifact: PathBuf,
        contract: PathBuf,
    },
    Schema {},
    Keygen {
        name: String,
        folder: PathBuf,
    },
    /// The request is JSON text, as a command reads it from stdin.
    Decide {
        request: String,
        policy: PathBuf,
        key: PathBuf,
    },
    Verify {
        export: PathBuf,
        trust_root: PathBuf,
        artifact: Option<PathBuf>,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Operation {
    Enrol {
        name: String,
        role: Role,
        public_key: PathBuf,
        owner_key: PathBuf,
    },
    Decide(Action),
    Admit(Action),
    Complete {
        idempotency_key: String,
        #[serde(default)]
        result: Value,
    },
    Abandon {
        idempotency_key: String,
    },
    Status {
        idempotency_key: String,
    },
    Resolve {
        idempotency_key: String,
        claim: i64,
        executed: bool,
    },
    BeginRead {
        task: Task,
        name: String,
        #[serde(default)]
        cost_usd: f64,
    },
    EndRead {
        task: Task,
        name: String,
    },
    Evaluate {
        task_file: PathBuf,
        run_id: Option<String>,
        #[serde(default)]
        replay: bool,
    },
    Queue {},
    Events {},
    Reconcile {},
    Breach {
        task_id: String,
        pointer: String,
    },
    Resume {
        task_id: String,
        replay: String,
        owner_key: PathBuf,
        trust_root: PathBuf,
    },
    Records {
        trust_root: PathBuf,
    },
    Record {
        record_id: String,
        trust_root: PathBuf,
    },
    Review {
        record_id: String,
        status: Status,
        digest: Digest,
        note: Option<String>,
        key: PathBuf,
        trust_root: PathBuf,
    },
    Export {
        record_id: String,
        trust_root: PathBuf,
    },
    Report {
        trust_root: PathBuf,
        output: Option<PathBuf>,
    },
}

fn digest_of(path: &Path) -> Result<Digest> {
    read_bytes(path).map(|(bytes, _)| Digest::of_bytes(&bytes)).map_err(Error::at(path))
}

pub fn perform_offline(operation_json: &str) -> Result<Value> {
    Ok(match parse_json("options", operation_json)? {
        Offline::Check { bundle, policy, artifact, contract } => {
            let files = Files { artifact: digest_of(&artifact)?, contract: digest_of(&contract)? };
            json!(
                check_files(&read_file(&bundle, MAX_BUNDLE_MEBIBYTES)?, &read_file(&policy, 1)?, &files)
                    .map_err(Error::invalid)?
            )
        }
        Offline::Schema {} => bundle_schema(),
        Offline::Keygen { name, folder } => generate(&name, &folder)?,
        Offline::Decide { request, policy, key } => {
            json!(parse_json::<Request>("request", &request)?.decide(
                &read_policy(&policy)?.0,
                Timestamp::now(),
                DECISION_LIFETIME,
                &private_key(&key)?
            ))
        }
        Offline::Verify { export, trust_root, artifact } => {
            let verified = verify_export(&read_file(&export, MAX_EXPORT_MEBIBYTES)?, public_key(&trust_root)?)
                .map_err(Error::tampered)?;
            if let Some(digest) = artifact.as_deref().map(digest_of).transpose()?
                && !verified
                    .record
                    .artifacts
                    .iter()
                    .any(|own| own.sha256 == digest && (own.name == "artifact" || verified.record.evaluation.is_none()))
            {
                return Err(Error::tampered("that file is not the record's artifact"));
            }
            summary(&verified)
        }
    })
}

impl Ledger {
    pub async fn perform(&self, operation_json: &str) -> Result<Value> {
        Ok(match parse_json("options", operation_json)? {
            Operation::Enrol { name, role, public_key: path, owner_key } => {
                self.enrol(Principal { name, role, public_key: public_key(&path)? }, &owner_key)?
            }
            Operation::Decide(action) => json!(self.decide(&action).await?),
            Operation::Admit(action) => {
                let record_id = format!("{}-{}-{}", action.task.id_for("REC"), action.action, action.sequence);
                match self.admit(&action, Some(&record_id)).await? {
                    Outcome::Admitted(admitted) => {
                        let described = json!({ "status": "admitted", "idempotency_key": admitted.key });
                        self.under_way.lock().insert(admitted.key.clone(), (record_id, action.task, *admitted));
                        described
                    }
                    refused => self.describe(refused),
                }
            }
            Operation::Complete { idempotency_key, result } => {
                if operation_json.len() > MAX_RESULT_BYTES {
                    return Err(Error::new("LIMIT_EXCEEDED", "a result holds at most 16 MiB"));
                }
                let (record_id, task, admitted) = self
                    .under_way
                    .lock()
                    .remove(&idempotency_key)
                    .ok_or_else(|| Error::invalid("that action is not under way here"))?;
                self.complete(record_id, task, admitted, &result)?.describe(result)
            }
            Operation::Abandon { idempotency_key } => {
                self.under_way.lock().remove(&idempotency_key);
                json!(self.settle(&idempotency_key, State::Unknown)?)
            }
            Operation::Status { idempotency_key } => {
                json!(self.journal.read(|journal| self.key_status(journal, &idempotency_key))?)
            }
            Operation::Resolve { idempotency_key, claim, executed } => {
                json!(self.resolve(&idempotency_key, claim, executed)?)
            }
            Operation::BeginRead { task, name, cost_usd } => json!(self.begin_read(&task, &name, cost_usd)?),
            Operation::EndRead { task, name } => json!(self.end_read(&task, &name)?),
            Operation::Evaluate { task_file, run_id, replay } => self.evaluate(&task_file, run_id, replay).await?,
            Operation::Queue {} => json!(self.manual_queue()?),
            Operation::Events {} => {
                let events: Vec<(String,)> =
                    self.journal.read(|journal| journal.rows("SELECT event FROM events ORDER BY number", []))?;
                events.iter().map(|(event,)| serde_json::from_str::<Value>(event)).collect::<serde_json::Result<_>>()?
            }
            Operation::Reconcile {} => json!(self.reconcile()?),
            Operation::Breach { task_id, pointer } => self.breach(&task_id, &pointer)?,
            Operation::Resume { task_id, replay, owner_key, trust_root } => {
                json!(self.resume(&task_id, &replay, &owner_key, &trust_root)?)
            }
            Operation::Records { trust_root } => json!(self.records(Some(&trust_root))?),
            Operation::Record { record_id, trust_root } => self.record(&record_id, &trust_root)?,
            Operation::Review { status: Status::HeldForHumanReview, .. } => {
                return Err(Error::invalid("a review approves or rejects"));
            }
            Operation::Review { record_id, status, digest, note, key, trust_root } => {
                self.review(&record_id, status, digest, note, &key, &trust_root)?
            }
            Operation::Export { record_id, trust_root } => json!(self.export(&record_id, &trust_root)?),
            Operation::Report { trust_root, output } => {
                let html = readyproof_report::html(&json!({ "records": self.records(Some(&trust_root))? }))
                    .map_err(Error::invalid)?;
                let path = output.unwrap_or_else(|| self.state.path("evidence.html"));
                write_whole(&path, html.as_bytes(), Readers::Owner).map_err(Error::at(&path))?;
                json!(path)
            }
        })
    }

    /// An outcome in which nothing was done.
    pub(crate) fn describe(&self, refused: Outcome) -> Value {
        match refused {
            Outcome::Denied(Denial::Revoked) => {
                json!({ "status": "denied", "reason": Denial::Revoked, "runbook": self.runbook() })
            }
            Outcome::Denied(reason) => json!({ "status": "denied", "reason": reason }),
            Outcome::Repeated(earlier) => {
                let status =
                    if earlier.state == State::Completed { json!("already-completed") } else { json!(earlier.state) };
                json!({ "status": status, "idempotency_key": earlier.idempotency_key, "record_id": earlier.record_id, "receipt": earlier.receipt, "result": earlier.result })
            }
            Outcome::Admitted(_) => unreachable!("an admitted action is carried out"),
        }
    }
}

impl Filed {
    pub(crate) fn describe(self, result: Value) -> Value {
        let mut described = json!(self);
        (described["status"], described["result"]) =
            (json!(if self.receipt.is_some() { "held-for-human-review" } else { "in-outbox" }), result);
        described
    }
}
