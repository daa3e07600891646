//! A run that goes through the evidence gate: one idempotency key for each attempt, and one record
//! for the whole.

use std::{
    collections::{BTreeSet, HashMap},
    sync::atomic::{AtomicU64, Ordering},
};

use futures::{FutureExt, future::BoxFuture};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use readyproof_evidence_ledger::{Action, Conclusion, Config, Draft, Filed, Ledger, Outcome, State, Waiting};
use readyproof_evidence_model::{self as model, Denial, Kind, Label, Outcomes, RUN_SCENARIO, Reporter, Task};
use readyproof_exec::Protected;
use readyproof_json::Digest;
use readyproof_runner::{AttemptRecord, Event, Gate, Listener, OutcomeSource, RunReport, TaskPacket};
use serde_json::{Value, json};

use crate::{
    error::{Error, ProjectErrorCode, Result},
    project::Project,
    results::{ScenarioRun, ScenarioStatus},
};

const RUN_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

pub struct GatedRun {
    ledger: Ledger,
    task: Task,
    record_id: String,
    review_ids: BTreeSet<String>,
    draft: Mutex<Draft>,
    attempts: AtomicU64,
    /// By attempt id.
    keys: Mutex<HashMap<String, String>>,
    /// The keys of attempts that ended with nobody knowing what they did.
    unknown_keys: Mutex<Vec<String>>,
}

impl GatedRun {
    /// Asks the gate once beforehand, so that a run which it would refuse calls no run hook either.
    pub async fn begin(
        project: &Project,
        config: &Config,
        run_id: &str,
        review_ids: BTreeSet<String>,
        waiting: Waiting,
    ) -> Result<Self> {
        let file = &project.file;
        let task = Task {
            task_id: config.task_id.clone().unwrap_or(file.target.value.clone()),
            run_id: run_id.into(),
            kind: "scenario-run".into(),
            resource: config.resource.clone().unwrap_or(format!("{}/{}", file.target.value, file.environment.value)),
            // What was approved for this task is its reviews.
            contract_sha256: Digest::of_json("readyproof/reviews/v1", &review_ids),
            context_refs: review_ids.iter().map(|id| format!("review@{}", id.trim_start_matches("v1:"))).collect(),
            deadline: Timestamp::now() + RUN_LIFETIME,
            budget_usd: 0.0,
            configuration: Label(file.revision().to_owned().into()),
        };
        let ledger = project.open_ledger(config, waiting)?;
        let record_id = task.id_for("REC");
        let trial = Action::new(task.clone(), RUN_SCENARIO, 0, Value::Null);
        if let Some(denial) = ledger.would_deny(&trial, &record_id).await? {
            let why = explain(&ledger, denial);
            let message = format_args!("the gate denied `{RUN_SCENARIO}` on `{}`: {why}", task.resource);
            return Err(Error::new(ProjectErrorCode::Denied, message));
        }
        let draft = Mutex::new(Draft::new(Kind::ScenarioRun, record_id.clone(), task.clone()));
        Ok(Self {
            ledger,
            task,
            record_id,
            review_ids,
            draft,
            attempts: AtomicU64::new(0),
            keys: Mutex::default(),
            unknown_keys: Mutex::default(),
        })
    }

    /// What waits for a person, as problems of the run.
    pub fn unknown_outcomes(&self) -> Vec<String> {
        let problem = |key| {
            format!("the outcome of {key} is unknown, so it was not tried again; use `readyproof evidence resolve`")
        };
        self.unknown_keys.lock().iter().map(problem).collect()
    }

    /// There is no record if the gate admitted nothing.
    pub fn finish(self, report: &RunReport, scenarios: &[ScenarioRun], passed: bool) -> Result<Option<Filed>> {
        let mut draft = self.draft.into_inner();
        if !draft.has_admissions() {
            return Ok(None);
        }
        let reported_by = match report.outcomes {
            OutcomeSource::Checked => Reporter::Readyproof,
            OutcomeSource::WorkerReported => Reporter::Worker,
        };
        let report = serde_json::to_vec(report).expect("a report has only string keys");
        self.ledger.attach(&mut draft, "report".into(), None, &report);
        let keys = self.keys.into_inner();
        let outcomes = Outcomes {
            reported_by,
            review_ids: self.review_ids.into_iter().collect(),
            scenarios: scenarios.iter().map(|scenario| signed_outcome(scenario, &keys)).collect(),
        };
        draft.conclude(Conclusion::ScenarioRun { passed, outcomes });
        Ok(Some(self.ledger.file(draft, &Value::Null)?))
    }

    async fn claim_key(&self, packet: &TaskPacket) -> std::result::Result<(), String> {
        let arguments =
            json!({ "test_id": packet.test_id, "revision": packet.revision, "attempt_id": packet.attempt_id });
        let sequence = self.attempts.fetch_add(1, Ordering::Relaxed) + 1;
        let action = Action::new(self.task.clone(), RUN_SCENARIO, sequence, arguments);
        match self.ledger.admit(&action, Some(&self.record_id)).await.map_err(|error| error.message)? {
            Outcome::Admitted(admitted) => {
                self.keys.lock().insert(packet.attempt_id.clone(), admitted.key.clone());
                self.draft.lock().admit(*admitted);
                Ok(())
            }
            Outcome::Denied(denial) => Err(explain(&self.ledger, denial)),
            Outcome::Repeated(_) => Err("its key was already claimed".into()),
        }
    }

    /// If this cannot be written, the claim stays open. `finish` then completes a known one, and
    /// the other kind becomes unknown when this process ends.
    fn settle_key(&self, attempt: &AttemptRecord) {
        let Some(key) = self.keys.lock().get(&attempt.packet.attempt_id).cloned() else { return };
        if attempt.is_outcome_known {
            self.ledger.settle(&key, State::Completed).ok();
        } else {
            self.ledger.settle(&key, State::Unknown).ok();
            self.draft.lock().leave_open(&key);
            self.unknown_keys.lock().push(key);
        }
    }
}

impl Gate for GatedRun {
    fn admit<'a>(&'a self, packet: &'a TaskPacket) -> BoxFuture<'a, std::result::Result<(), String>> {
        self.claim_key(packet).boxed()
    }
}

impl Listener for GatedRun {
    fn on_event(&self, event: Event) {
        match event {
            Event::EvidenceCaptured { packet, record, bytes } => {
                let name = format!("{}/{}/{}", packet.test_id, packet.attempt, record.kind);
                self.ledger.attach(&mut self.draft.lock(), name, None, bytes);
            }
            Event::AttemptEnded { attempt } => self.settle_key(attempt),
            _ => {}
        }
    }
}

/// `None` for a project that has no gate.
pub fn kept_from_worker(project: &Project) -> Result<Option<Protected>> {
    let Some(config) = &project.file.evidence else { return Ok(None) };
    Ok(Some(project.open_ledger(config, Waiting::briefly())?.protected_files()?))
}

/// `keys` are by attempt id.
fn signed_outcome(scenario: &ScenarioRun, keys: &HashMap<String, String>) -> model::ScenarioOutcome {
    let own_keys = scenario.attempts.iter().filter_map(|attempt| keys.get(&attempt.attempt_id));
    model::ScenarioOutcome {
        test_id: scenario.test_id.clone(),
        status: match scenario.status {
            ScenarioStatus::Passed => model::ScenarioStatus::Passed,
            ScenarioStatus::Failed => model::ScenarioStatus::Failed,
            ScenarioStatus::Blocked => model::ScenarioStatus::Blocked,
            ScenarioStatus::Skipped => model::ScenarioStatus::Skipped,
            ScenarioStatus::NotReady => model::ScenarioStatus::NotReady,
        },
        review_id: scenario.review_id.to_string(),
        idempotency_keys: own_keys.cloned().collect(),
    }
}

fn explain(ledger: &Ledger, denial: Denial) -> String {
    if denial == Denial::Revoked { format!("revoked; see {}", ledger.runbook()) } else { denial.to_string() }
}
