//! The gate: verifies a decision and claims its idempotency key in one transaction, before any action.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use readyproof_evidence_model::{Admission, Decision, Denial, Envelope, Principals, Request};

use crate::{
    action::{Action, fingerprint_of},
    budget::try_spend,
    claims::KeyStatus,
    clock::remember_time,
    draft::Admitted,
    error::{ErrorCode, Result},
    incident::open_incident,
    ledger::Ledger,
    policy::CurrentPolicy,
    storage::{Journal, NewClaim, NewEvent, State},
};

/// How far a caller's own `request_time` may be from the gate's clock.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_secs(30);

pub enum Outcome {
    /// Now, and only now, the caller may act.
    Admitted(Box<Admitted>),
    /// The key was claimed before.
    Repeated(KeyStatus),
    Denied(Denial),
}

/// An action, with all that has to be fetched before the journal's transaction begins.
struct Prepared<'a> {
    action: &'a Action,
    record_id: Option<&'a str>,
    key: String,
    /// Its policy epoch is filled in during the transaction.
    request: Request,
    fingerprint: String,
    principals: Arc<Principals>,
    decision: std::result::Result<GenuineDecision, Denial>,
    store: StoreState,
}

/// One that an enrolled authority has signed. It may still be a refusal, or be for something else.
struct GenuineDecision {
    decision: Decision,
    envelope: Envelope,
}

#[derive(PartialEq, Eq)]
enum StoreState {
    Ready,
    /// It already has a record of this id.
    HasRecord,
    Down,
}

impl Ledger {
    /// `record_id` is the record that is to follow. Without one, the claim is only an allow.
    pub async fn admit(&self, action: &Action, record_id: Option<&str>) -> Result<Outcome> {
        let prepared = self.prepare(action, record_id).await?;
        self.journal.write(|journal| match self.examine(journal, &prepared)? {
            Outcome::Admitted(admitted) => self.claim(journal, &prepared, admitted),
            refused => Ok(refused),
        })
    }

    /// Why the gate would deny it now, if it would. It claims nothing.
    pub async fn would_deny(&self, action: &Action, record_id: &str) -> Result<Option<Denial>> {
        let prepared = self.prepare(action, Some(record_id)).await?;
        match self.journal.write(|journal| self.examine(journal, &prepared))? {
            Outcome::Denied(denial) => Ok(Some(denial)),
            Outcome::Admitted(_) | Outcome::Repeated(_) => Ok(None),
        }
    }

    async fn prepare<'a>(&self, action: &'a Action, record_id: Option<&'a str>) -> Result<Prepared<'a>> {
        action.require_valid()?;
        let principals = self.principals()?;
        let request = action.request(&self.actor(&principals)?.name, 0);
        let genuine = |envelope: Envelope| {
            let (decision, _) = Decision::open(&envelope, &principals)?;
            Some(GenuineDecision { decision, envelope })
        };
        let decision = match &action.decision {
            Some(given) => genuine(given.clone()).ok_or(Denial::InvalidDecision),
            None => self.decide(action).await?.and_then(genuine).ok_or(Denial::Unavailable),
        };
        Ok(Prepared {
            action,
            record_id,
            key: request.idempotency_key(),
            fingerprint: fingerprint_of(&request),
            request,
            principals,
            decision,
            store: self.probe_store(record_id)?,
        })
    }

    fn probe_store(&self, record_id: Option<&str>) -> Result<StoreState> {
        let probed = self.with_store(|store| {
            store.require_writable()?;
            match record_id {
                Some(record_id) if store.has_record(record_id)? => Ok(StoreState::HasRecord),
                _ => Ok(StoreState::Ready),
            }
        });
        match probed {
            Err(error) if error.code == ErrorCode::LedgerUnavailable => Ok(StoreState::Down),
            other => other,
        }
    }

    /// Applies every rule but the budget, which is spent only with the claim.
    fn examine(&self, journal: &Journal, prepared: &Prepared) -> Result<Outcome> {
        let CurrentPolicy { policy, epoch } = self.current_policy(journal)?;
        let now = self.gate_time(journal)?;
        let deny = |denial| deny(journal, prepared, now, denial);

        if let Some(earlier) = journal.claim(&prepared.key)? {
            if earlier.fingerprint != prepared.fingerprint {
                return deny(Denial::Conflict);
            }
            if earlier.written_state != State::NotExecuted {
                return Ok(Outcome::Repeated(self.status_of(earlier)?));
            }
            if !prepared.action.idempotent {
                return deny(Denial::NotIdempotent);
            }
        }
        let GenuineDecision { decision, envelope } = match &prepared.decision {
            Ok(genuine) => genuine,
            Err(denial) => return deny(*denial),
        };
        let request = Request { policy_epoch: epoch, ..prepared.request.clone() };
        let grant = match decision.admits(&request, &policy, now) {
            Ok(grant) => grant.clone(),
            Err(denial) => return deny(denial),
        };
        if let Some(denial) = self.obstacle(journal, prepared, now)? {
            return deny(denial);
        }
        let admission = Admission { request_time: now, decision: envelope.clone() };
        Ok(Outcome::Admitted(Box::new(Admitted { key: prepared.key.clone(), grant, admission, policy: policy.text })))
    }

    /// What stands in the way even of a valid decision.
    fn obstacle(&self, journal: &Journal, prepared: &Prepared, now: Timestamp) -> Result<Option<Denial>> {
        let Prepared { action, record_id, principals, store, .. } = prepared;
        if is_record_id_taken(journal, prepared)? {
            return Ok(Some(Denial::Conflict));
        }
        if action.request_time.is_some_and(|claimed| claimed.duration_until(now).abs() > CLOCK_TOLERANCE) {
            return Ok(Some(Denial::Backdated));
        }
        if !action.is_replay && open_incident(journal, &action.task.task_id, principals)?.is_some() {
            return Ok(Some(Denial::Revoked));
        }
        let open_claims = journal.open_claims_of_run(&action.task.run_id)?;
        if open_claims.iter().any(|claim| self.state_of(claim) == State::Unknown) {
            return Ok(Some(Denial::Unresolved));
        }
        if *store == StoreState::Down && !self.has_outbox_room(journal, *record_id)? {
            return Ok(Some(Denial::StoreUnavailable));
        }
        Ok(None)
    }

    fn claim(&self, journal: &Journal, prepared: &Prepared, admitted: Box<Admitted>) -> Result<Outcome> {
        let Prepared { action, record_id, key, fingerprint, store, .. } = prepared;
        let now = admitted.admission.request_time;
        if !try_spend(journal, &action.task, action.cost_usd)? {
            return deny(journal, prepared, now, Denial::BudgetExhausted);
        }
        // The place is held from now on, so that racing actions cannot overfill the outbox.
        if let Some(record_id) = record_id
            && *store == StoreState::Down
        {
            journal.hold_outbox_place(record_id)?;
        }
        remember_time(journal, now)?;
        journal.add_claim(&NewClaim {
            key,
            task: &action.task,
            fingerprint,
            state: if record_id.is_some() { State::Running } else { State::Allowed },
            owner: &self.owners.own_id,
            claimed_at: now,
            record_id: *record_id,
        })?;
        Ok(Outcome::Admitted(admitted))
    }
}

fn deny(journal: &Journal, prepared: &Prepared, now: Timestamp, reason: Denial) -> Result<Outcome> {
    let task_id = &prepared.action.task.task_id;
    remember_time(journal, now)?;
    journal.add_event(now, NewEvent::Denied { task_id, idempotency_key: &prepared.key, reason })?;
    Ok(Outcome::Denied(reason))
}

/// The runs `RUN-7` and `7` give the same record id. Only the numbered attempts of one action may share one.
fn is_record_id_taken(journal: &Journal, prepared: &Prepared) -> Result<bool> {
    let Some(record_id) = prepared.record_id else { return Ok(false) };
    if prepared.store == StoreState::HasRecord {
        return Ok(true);
    }
    let holder = journal.key_of_record(record_id)?;
    Ok(holder.is_some_and(|holder| without_number(&holder) != without_number(&prepared.key)))
}

fn without_number(key: &str) -> &str {
    key.trim_end_matches(|character: char| character.is_ascii_digit())
}
