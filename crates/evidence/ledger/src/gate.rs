//! The gate: verifies a decision and claims its idempotency key in one transaction, before any action.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use readyproof_evidence_model::{Admission, Decision, Denial, Envelope, Grant, Principals, Request, Task};
use readyproof_json::Digest;
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Ledger,
    claims::{KeyStatus, State},
    database::Queries,
    error::{Error, Result},
    journal::{note, set_fact, spend},
    outbox::StoreState,
};

/// How far a caller's own `request_time` may be from the gate's clock.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_secs(30);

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
    /// The one thing that a revoked task may do. Only our own evaluation sets it: any caller can choose a name.
    #[serde(skip)]
    pub(crate) is_replay: bool,
}

fn first() -> u64 {
    1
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

/// An action before the gate.
struct Application<'a> {
    action: &'a Action,
    record_id: Option<&'a str>,
    /// Its policy epoch is not known until the transaction.
    request: Request,
    principals: Arc<Principals>,
    /// What a repeat of its key must match.
    fingerprint: String,
    /// Only one that an enrolled authority has signed.
    decision: std::result::Result<(Decision, Envelope), Denial>,
    store: StoreState,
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
            is_replay: false,
        }
    }

    /// Otherwise it could run, and leave a record that fails its own checks.
    fn check(&self) -> Result<()> {
        let Task { task_id, run_id, kind, resource, budget_usd, .. } = &self.task;
        if [task_id, run_id, kind, resource, &self.action].iter().any(|text| text.trim().is_empty()) {
            return Err(Error::invalid("a task's ids, kind and resource, and its action, must not be blank"));
        }
        if run_id.contains(':') || *budget_usd < 0.0 {
            return Err(Error::invalid("a `run_id` has no colon, and `budget_usd` is not negative"));
        }
        Ok(())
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
        let application = self.apply(action, Some(record_id)).await?;
        self.journal.write(|journal| {
            Ok(if let Outcome::Denied(denial) = self.examine(journal, &application)? { Some(denial) } else { None })
        })
    }

    /// `record_id` is the record that is to follow. Without one, the claim is only an allow.
    pub async fn admit(&self, action: &Action, record_id: Option<&str>) -> Result<Outcome> {
        let application = self.apply(action, record_id).await?;
        self.journal.write(|journal| match self.examine(journal, &application)? {
            Outcome::Admitted(admitted) => self.claim(journal, &application, admitted),
            refused => Ok(refused),
        })
    }

    /// Gathers what cannot be had inside the journal's transaction.
    async fn apply<'a>(&self, action: &'a Action, record_id: Option<&'a str>) -> Result<Application<'a>> {
        action.check()?;
        let principals = self.principals()?;
        let (identity, _) = self.actor(&principals)?;
        let (envelope, if_not_genuine) = match &action.decision {
            Some(envelope) => (Some(envelope.clone()), Denial::InvalidDecision),
            None => (self.decide(action).await?, Denial::Unavailable),
        };
        let decision = envelope.and_then(|envelope| Some((Decision::open(&envelope, &principals)?.0, envelope)));
        // The deadline is left out: a later one does not make it another action.
        let timeless = Task { deadline: Timestamp::UNIX_EPOCH, ..action.task.clone() };
        let request = action.request(&identity, 0);
        let bound = (timeless, &identity, request.arguments_sha256);
        Ok(Application {
            fingerprint: Digest::of_json("readyproof/claim/v1", &bound).to_string(),
            decision: decision.ok_or(if_not_genuine),
            store: self.probe_store(record_id)?,
            action,
            record_id,
            request,
            principals,
        })
    }

    fn examine(&self, journal: &Connection, application: &Application) -> Result<Outcome> {
        let Application { action, request, decision, .. } = application;
        let (policy, policy_epoch) = self.policy(journal)?;
        let (now, request) = (self.now(journal)?, Request { policy_epoch, ..request.clone() });
        let key = request.idempotency_key();
        let deny = |denial| deny(journal, action, &key, now, denial);
        let earlier: Option<(String,)> = journal.first("SELECT fingerprint FROM claims WHERE key = ?", [&key])?;
        if let Some((earlier,)) = earlier {
            match self.key_status(journal, &key)? {
                _ if earlier != application.fingerprint => return deny(Denial::Conflict),
                KeyStatus { state: State::NotExecuted, .. } if action.idempotent => {}
                KeyStatus { state: State::NotExecuted, .. } => return deny(Denial::NotIdempotent),
                status => return Ok(Outcome::Repeated(status)),
            }
        }
        let (decision, envelope) = match decision {
            Ok(genuine) => genuine,
            Err(denial) => return deny(*denial),
        };
        let grant = match decision.admits(&request, &policy, now) {
            Ok(grant) => grant.clone(),
            Err(denial) => return deny(denial),
        };
        if let Some(denial) = self.obstacle(journal, application, &key, now)? {
            return deny(denial);
        }
        let admission = Admission { request_time: now, decision: envelope.clone() };
        Ok(Outcome::Admitted(Box::new(Admitted { key, admission, policy: policy.text, grant })))
    }

    /// What stands in the way even of a valid decision.
    fn obstacle(
        &self,
        journal: &Connection,
        application: &Application,
        key: &str,
        now: Timestamp,
    ) -> Result<Option<Denial>> {
        let Application { action, record_id, principals, store, .. } = application;
        let open: Vec<(String, String)> = journal.rows(
            "SELECT state, owner FROM claims WHERE run_id = ? AND state IN ('running', 'unknown')",
            [&action.task.run_id],
        )?;
        // Runs `RUN-7` and `7` give one record id. Only the numbered attempts of one action may share it.
        let holder: Option<(String,)> =
            journal.first("SELECT key FROM claims WHERE record_id = ? LIMIT 1", [record_id])?;
        let is_taken = holder.is_some_and(|(holder,)| without_number(&holder) != without_number(key));
        Ok(if is_taken || *store == StoreState::HasRecord {
            Some(Denial::Conflict)
        } else if action.request_time.is_some_and(|claimed| claimed.duration_until(now).abs() > CLOCK_TOLERANCE) {
            Some(Denial::Backdated)
        } else if !action.is_replay && self.open_incident(journal, &action.task.task_id, principals)?.is_some() {
            Some(Denial::Revoked)
        } else if open.iter().any(|(state, owner)| self.is_in_doubt(state, owner)) {
            Some(Denial::Unresolved)
        } else if *store == StoreState::Down && !self.has_outbox_room(journal, *record_id)? {
            Some(Denial::StoreUnavailable)
        } else {
            None
        })
    }

    fn claim(&self, journal: &Connection, application: &Application, admitted: Box<Admitted>) -> Result<Outcome> {
        let Application { action, record_id, fingerprint, store, .. } = application;
        let (task, key, now) = (&action.task, &admitted.key, admitted.admission.request_time);
        if !spend(journal, task, action.cost_usd)? {
            return deny(journal, action, key, now, Denial::BudgetExhausted);
        }
        if let (Some(record_id), StoreState::Down) = (record_id, store) {
            journal.run("INSERT OR IGNORE INTO outbox (record_id) VALUES (?)", [record_id])?;
        }
        set_fact(journal, "clock", &now.to_string())?;
        let state = if record_id.is_some() { "running" } else { "allowed" };
        journal.run(
            "INSERT OR REPLACE INTO claims (key, task_id, run_id, fingerprint, state, owner, claimed_at, record_id)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (key, &task.task_id, &task.run_id, fingerprint, state, &self.journal.owner, now.to_string(), record_id),
        )?;
        Ok(Outcome::Admitted(admitted))
    }
}

fn deny(journal: &Connection, action: &Action, key: &str, now: Timestamp, denial: Denial) -> Result<Outcome> {
    set_fact(journal, "clock", &now.to_string())?;
    note(journal, now, "denied", json!({ "task_id": action.task.task_id, "idempotency_key": key, "reason": denial }))?;
    Ok(Outcome::Denied(denial))
}

fn without_number(key: &str) -> &str {
    key.trim_end_matches(|character: char| character.is_ascii_digit())
}

#[cfg(test)]
mod tests;
