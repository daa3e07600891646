//! The gate: verifies a decision and claims its idempotency key in one transaction, before any action.

use jiff::{SignedDuration, Timestamp};
use readyproof_evidence::{Admission, Decision, Denial, Envelope, Grant, Principals, Request, Task};
use readyproof_identity::Digest;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Ledger,
    database::Queries,
    error::{Error, Result},
    journal::{note, set_fact, spend},
};

/// How far a caller's own `request_time` may be from the gate's clock.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_secs(30);

/// The only action that a revoked task may take.
pub const REPLAY: &str = "replay";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an action")]
pub struct Action {
    pub task: Task,
    pub action: String,
    #[serde(default = "first")]
    pub sequence: u64,
    #[serde(default)]
    pub arguments: Value,
    #[serde(default)]
    pub cost_usd: f64,
    /// Whether it may be tried again once a status query has shown that it did not happen.
    #[serde(default)]
    pub idempotent: bool,
    /// One that was obtained earlier. Without it, the authority is asked.
    pub decision: Option<Envelope>,
    pub request_time: Option<Timestamp>,
}

fn first() -> u64 {
    1
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Unclaimed,
    Running,
    /// Its process went, or gave up, without saying what happened.
    Unknown,
    Completed,
    NotExecuted,
    /// A harness was told that it may. That is no proof that it did.
    Allowed,
}

#[derive(Serialize)]
pub struct KeyStatus {
    pub idempotency_key: String,
    pub state: State,
    pub record_id: Option<String>,
    /// Null until the record is in the store.
    pub receipt: Option<String>,
    pub result: Value,
}

pub enum Outcome {
    /// Now, and only now, the caller may act.
    Admitted(Box<Admitted>),
    /// The key was claimed before.
    Repeated(KeyStatus),
    Denied(Denial),
}

pub struct Admitted {
    pub key: String,
    pub admission: Admission,
    pub policy: String,
    pub grant: Grant,
}

impl Action {
    pub fn new(task: Task, action: &str, sequence: u64, arguments: Value) -> Self {
        Self {
            task,
            action: action.into(),
            sequence,
            arguments,
            cost_usd: 0.0,
            idempotent: false,
            decision: None,
            request_time: None,
        }
    }

    fn request(&self, identity: &str, policy_epoch: u64) -> Request {
        let Self { task, action, sequence, arguments, .. } = self;
        Request {
            task: task.clone(),
            identity: identity.into(),
            action: action.clone(),
            sequence: *sequence,
            arguments_sha256: Request::digest_of(arguments),
            policy_epoch,
        }
    }
}

impl Ledger {
    /// Obtains a decision without using it.
    pub(crate) async fn decide(&self, action: &Action) -> Result<Option<Envelope>> {
        let (identity, _) = self.actor(&*self.principals()?)?;
        let (policy, epoch) = self.journal.write(|journal| self.policy(journal))?;
        Ok(self.ask_authority(&action.request(&identity, epoch), &policy).await)
    }

    /// Whether the gate would admit it now. It claims nothing.
    pub async fn would_deny(&self, action: &Action, record_id: &str) -> Result<Option<Denial>> {
        Ok(if let Outcome::Denied(denial) = self.pass(action, Some(record_id), false).await? {
            Some(denial)
        } else {
            None
        })
    }

    /// `record_id` is the record that is to follow. Without one, the claim is only an allow.
    pub async fn admit(&self, action: &Action, record_id: Option<&str>) -> Result<Outcome> {
        self.pass(action, record_id, true).await
    }

    async fn pass(&self, action: &Action, record_id: Option<&str>, claims: bool) -> Result<Outcome> {
        if action.task.run_id.contains(':')
            || [&action.task.task_id, &action.task.run_id, &action.action].iter().any(|text| text.trim().is_empty())
        {
            return Err(Error::invalid("a task's ids and its action must not be blank, and a `run_id` has no colon"));
        }
        let principals = self.principals()?;
        let (identity, _) = self.actor(&principals)?;
        let (envelope, if_not_genuine) = match &action.decision {
            Some(envelope) => (Some(envelope.clone()), Denial::InvalidDecision),
            None => (self.decide(action).await?, Denial::Unavailable),
        };
        let decision = envelope.and_then(|envelope| Some((Decision::open(&envelope, &principals)?.0, envelope)));
        let is_record_taken = self.probe_store(record_id)?;

        self.journal.write(|journal| {
            let (now, (policy, epoch)) = (self.now(journal)?, self.policy(journal)?);
            let request = action.request(&identity, epoch);
            let key = request.idempotency_key();
            let deny = |denial: Denial| {
                set_fact(journal, "clock", &now.to_string())?;
                note(journal, now, "denied", json!({ "task_id": action.task.task_id, "idempotency_key": key, "reason": denial }))?;
                Ok(Outcome::Denied(denial))
            };
            // The deadline is left out: a later one does not make it another action.
            let timeless = Task { deadline: Timestamp::UNIX_EPOCH, ..action.task.clone() };
            let fingerprint = Digest::of_json("readyproof/claim/v1", &(timeless, &identity, request.arguments_sha256)).to_string();
            let earlier: Option<(String,)> = journal.first("SELECT fingerprint FROM claims WHERE key = ?", [&key])?;
            if let Some((earlier,)) = earlier {
                match self.key_status(journal, &key)? {
                    _ if earlier != fingerprint => return deny(Denial::Conflict),
                    KeyStatus { state: State::NotExecuted, .. } if action.idempotent => {}
                    KeyStatus { state: State::NotExecuted, .. } => return deny(Denial::NotIdempotent),
                    status => return Ok(Outcome::Repeated(status)),
                }
            }
            let Some((decision, envelope)) = decision else { return deny(if_not_genuine) };
            let obstacle = match decision.admits(&request, &policy, now) {
                Err(denial) => Some(denial),
                Ok(()) if is_record_taken == Some(true) => Some(Denial::Conflict),
                Ok(()) => self.obstacle(journal, action, &principals, now)?,
            };
            if let Some(denial) = obstacle {
                return deny(denial);
            }
            let needs_outbox = is_record_taken.is_none();
            if needs_outbox && !self.has_outbox_room(journal, record_id)? {
                return deny(Denial::StoreUnavailable);
            }
            if claims {
                if !spend(journal, &action.task, action.cost_usd)? {
                    return deny(Denial::BudgetExhausted);
                }
                if let Some(record_id) = record_id.filter(|_| needs_outbox) {
                    journal.run("INSERT OR IGNORE INTO outbox (record_id) VALUES (?)", [record_id])?;
                }
                set_fact(journal, "clock", &now.to_string())?;
                journal.run(
                    "INSERT OR REPLACE INTO claims (key, task_id, run_id, fingerprint, state, owner, claimed_at, record_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (&key, &action.task.task_id, &action.task.run_id, fingerprint, if record_id.is_some() { "running" } else { "allowed" }, &self.journal.owner, now.to_string(), record_id),
                )?;
            }
            let grant = policy.grant(&identity, &action.action, &action.task.resource).cloned().ok_or_else(|| Error::invalid("the grant has gone"))?;
            Ok(Outcome::Admitted(Box::new(Admitted { key, admission: Admission { request_time: now, decision: envelope }, policy: policy.text, grant })))
        })
    }

    /// What stands in the way even of a valid decision.
    fn obstacle(
        &self,
        journal: &Connection,
        action: &Action,
        principals: &Principals,
        now: Timestamp,
    ) -> Result<Option<Denial>> {
        let open: Vec<(String, String)> = journal.rows(
            "SELECT state, owner FROM claims WHERE run_id = ? AND state IN ('running', 'unknown')",
            [&action.task.run_id],
        )?;
        Ok(if action.request_time.is_some_and(|claimed| claimed.duration_until(now).abs() > CLOCK_TOLERANCE) {
            Some(Denial::Backdated)
        } else if action.action != REPLAY && self.open_incident(journal, &action.task.task_id, principals)?.is_some() {
            Some(Denial::Revoked)
        } else {
            open.iter().any(|(state, owner)| self.is_in_doubt(state, owner)).then_some(Denial::Unresolved)
        })
    }

    pub(crate) fn is_in_doubt(&self, state: &str, owner: &str) -> bool {
        state == "unknown" || (state == "running" && !self.journal.is_alive(owner))
    }

    /// It needs no decision, so it works under a revocation too.
    pub(crate) fn key_status(&self, journal: &Connection, key: &str) -> Result<KeyStatus> {
        type Row = (String, String, Option<String>, Option<String>, Option<String>);
        let row: Option<Row> =
            journal.first("SELECT state, owner, record_id, receipt, result FROM claims WHERE key = ?", [key])?;
        let (state, owner, record_id, receipt, result) =
            row.unwrap_or(("unclaimed".into(), String::new(), None, None, None));
        let state =
            if self.is_in_doubt(&state, &owner) { State::Unknown } else { serde_json::from_value(state.into())? };
        let result = result.map_or(Ok(Value::Null), |result| serde_json::from_str(&result))?;
        Ok(KeyStatus {
            idempotency_key: key.into(),
            state,
            record_id: record_id.filter(|_| state == State::Completed),
            receipt,
            result,
        })
    }

    /// Ends a claim of ours. Its record, if there is to be one, is filed apart from this.
    pub fn settle(&self, key: &str, state: State) -> Result<()> {
        let sql = "UPDATE claims SET state = ? WHERE key = ? AND owner = ? AND state = 'running'";
        self.journal.write(|journal| journal.run(sql, (json!(state).as_str(), key, &self.journal.owner)).map(drop))
    }

    pub(crate) fn settle_without_record(&self, key: &str, state: State) -> Result<()> {
        self.settle(key, state)?;
        self.journal.write(|journal| forget_record(journal, key))
    }

    /// Takes the answer of a status query. Only doubt can be resolved.
    pub(crate) fn resolve(&self, key: &str, was_executed: bool) -> Result<KeyStatus> {
        self.journal.write(|journal| {
            if self.key_status(journal, key)?.state == State::Unknown {
                let state = if was_executed { "completed" } else { "not-executed" };
                forget_record(journal, key)?;
                journal.run("UPDATE claims SET state = ? WHERE key = ?", [state, key])?;
                note(journal, self.now(journal)?, "resolved", json!({ "idempotency_key": key, "state": state }))?;
            }
            self.key_status(journal, key)
        })
    }
}

/// Also gives back the place that was held for it in the outbox.
fn forget_record(journal: &Connection, key: &str) -> Result<()> {
    journal.run(
        "DELETE FROM outbox WHERE envelope IS NULL AND record_id = (SELECT record_id FROM claims WHERE key = ?)",
        [key],
    )?;
    journal.run("UPDATE claims SET record_id = NULL WHERE key = ?", [key]).map(drop)
}

#[cfg(test)]
mod tests;
