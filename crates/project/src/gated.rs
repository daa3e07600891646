//! A run that goes through the evidence gate: one idempotency key for each attempt, and one record
//! for the whole.

use std::{
    collections::{BTreeSet, HashMap},
    sync::atomic::{AtomicU64, Ordering},
};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use readyproof_evidence_ledger::{Action, Conclusion, Config, Draft, Filed, Ledger, Outcome, State, Waiting};
use readyproof_evidence_model::{
    Denial, Kind, Label, Outcomes, RUN_SCENARIO, Reporter, ScenarioOutcome, ScenarioStatus, Task,
};
use readyproof_json::Digest;
use readyproof_runner::{RunReport, TaskPacket};
use serde_json::{Value, json};

use crate::{
    Project,
    error::{Error, Result},
    results::{ScenarioResult, word},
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
            configuration: Label(file.revision.value.clone().into()),
        };
        let (ledger, record_id) = (project.open_ledger(config, waiting)?, task.id_for("REC"));
        if let Some(denial) =
            ledger.would_deny(&Action::new(task.clone(), RUN_SCENARIO, 0, Value::Null), &record_id).await?
        {
            return Err(Error::new(
                "DENIED",
                format_args!("the gate denied `{RUN_SCENARIO}` on `{}`: {}", task.resource, explain(&ledger, denial)),
            ));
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

    pub async fn admit(&self, packet: &TaskPacket<'_>) -> std::result::Result<(), String> {
        let arguments =
            json!({ "test_id": packet.test_id, "revision": packet.revision, "attempt_id": packet.attempt_id });
        let action =
            Action::new(self.task.clone(), RUN_SCENARIO, self.attempts.fetch_add(1, Ordering::Relaxed) + 1, arguments);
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
    pub fn attempt_ended(&self, packet: &TaskPacket, is_outcome_known: bool) {
        let Some(key) = self.keys.lock().get(&packet.attempt_id).cloned() else { return };
        self.ledger.settle(&key, if is_outcome_known { State::Completed } else { State::Unknown }).ok();
        if !is_outcome_known {
            self.draft.lock().leave_open(&key);
            self.unknown_keys.lock().push(key);
        }
    }

    /// What waits for a person, as problems of the run.
    pub fn unknown_outcomes(&self) -> Vec<String> {
        let problem = |key| {
            format!("the outcome of {key} is unknown, so it was not tried again; use `readyproof evidence resolve`")
        };
        self.unknown_keys.lock().iter().map(problem).collect()
    }

    pub fn keep(&self, packet: &TaskPacket, kind: &str, bytes: &[u8]) {
        self.ledger.attach(
            &mut self.draft.lock(),
            format!("{}/{}/{kind}", packet.test_id, packet.attempt),
            None,
            bytes,
        );
    }

    /// There is no record if the gate admitted nothing.
    pub fn finish(self, report: &RunReport, scenarios: &[ScenarioResult], passed: bool) -> Result<Option<Filed>> {
        let (mut draft, keys) = (self.draft.into_inner(), self.keys.into_inner());
        if !draft.has_admissions() {
            return Ok(None);
        }
        let outcome = |result: &ScenarioResult| {
            let own_keys: Vec<_> =
                result.attempts.iter().filter_map(|attempt| keys.get(attempt["attemptId"].as_str()?)).collect();
            ScenarioOutcome {
                test_id: result.test_id.clone(),
                status: serde_json::from_value(json!(result.status)).unwrap_or(ScenarioStatus::NotReady),
                review_id: result.review_id.clone(),
                idempotency_keys: own_keys.into_iter().cloned().collect(),
            }
        };
        self.ledger.attach(&mut draft, "report".into(), None, json!(report).to_string().as_bytes());
        let outcomes = Outcomes {
            reported_by: Reporter::Worker,
            review_ids: self.review_ids.into_iter().collect(),
            scenarios: scenarios.iter().map(outcome).collect(),
        };
        draft.conclude(Conclusion::ScenarioRun { passed, outcomes });
        Ok(Some(self.ledger.file(draft, &Value::Null)?))
    }
}

fn explain(ledger: &Ledger, denial: Denial) -> String {
    if denial == Denial::Revoked { format!("revoked; see {}", ledger.runbook()) } else { word(denial) }
}
