//! The gate: verifies a decision and claims its idempotency key in one transaction, before any action.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use readyproof_evidence_model::{Admission, Decision, Denial, Envelope, Principals, Request};
use readyproof_json::Digest;

use crate::{
    action::{Action, fingerprint_of},
    budget::try_spend,
    claims::KeyStatus,
    clock::remember_time,
    draft::Admitted,
    error::{Error, ErrorCode, Result},
    incident::open_incident,
    ledger::Ledger,
    policy::CurrentPolicy,
    storage::{Journal, NewClaim, NewEvent, Pending, State, Store},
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
    actor_key_id: Digest,
    /// `None` if this process has the authority's key. It then decides within the transaction, so that no
    /// other checkout can start an epoch in between.
    decision: Option<Answer>,
}

type Answer = std::result::Result<GenuineDecision, Denial>;

/// One that an enrolled authority has signed. It may still be a refusal, or be for something else.
struct GenuineDecision {
    decision: Decision,
    envelope: Envelope,
    signer: Digest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StoreState {
    Ready,
    /// It already has a record of this id.
    HasRecord,
    Down,
}

impl Ledger {
    /// `record_id` is the record that is to follow. Without one, the claim is only an allow.
    pub async fn admit(&self, action: &Action, record_id: Option<&str>) -> Result<Outcome> {
        let prepared = match self.prepare(action, record_id).await {
            Ok(prepared) => prepared,
            Err(error) => return self.deny_if_down(action, error),
        };
        let mut claimed_at = None;
        let outcome = self.at_gate(&prepared, |journal, store| match self.examine(journal, &prepared, store)? {
            Outcome::Admitted(admitted) => {
                claimed_at = Some(admitted.admission.request_time);
                self.claim(journal, &prepared, store, admitted)
            }
            refused => Ok(refused),
        });
        // The commit may have taken effect although its answer was lost. The action will not start.
        if let (Err(_), Some(claimed_at), Some(shared)) = (&outcome, claimed_at, self.storage.shared()) {
            let unused = Pending::Unused { owner: self.storage.own_id().into(), key: prepared.key, claimed_at };
            self.deliver(shared, &unused).ok();
        }
        outcome.or_else(|error| self.deny_if_down(action, error))
    }

    /// Why the gate would deny it now, if it would. It claims nothing.
    pub async fn would_deny(&self, action: &Action, record_id: &str) -> Result<Option<Denial>> {
        let prepared = self.prepare(action, Some(record_id)).await;
        let outcome = prepared
            .and_then(|prepared| self.at_gate(&prepared, |journal, store| self.examine(journal, &prepared, store)));
        match outcome.or_else(|error| self.deny_if_down(action, error))? {
            Outcome::Denied(denial) => Ok(Some(denial)),
            Outcome::Admitted(_) | Outcome::Repeated(_) => Ok(None),
        }
    }

    fn deny_if_down(&self, action: &Action, error: Error) -> Result<Outcome> {
        let Some(shared) = self.storage.shared().filter(|_| self.note_if_down(&error)) else { return Err(error) };
        let (reason, key) = (Denial::StoreUnavailable, action.request("", 0).idempotency_key());
        let event = NewEvent::Denied { task_id: &action.task.task_id, idempotency_key: &key, reason };
        shared.write_locally(|local| local.add_event(Timestamp::now(), event))?;
        Ok(Outcome::Denied(reason))
    }

    async fn prepare<'a>(&self, action: &'a Action, record_id: Option<&'a str>) -> Result<Prepared<'a>> {
        action.require_valid()?;
        let principals = self.published_principals()?;
        let actor = self.actor(&principals)?;
        let request = action.request(&actor.name, 0);
        let decision = match &action.decision {
            Some(given) => Some(genuine(given.clone(), &principals).ok_or(Denial::InvalidDecision)),
            None if self.config.authority.key.is_some() => None,
            None => {
                let answer = self.decide(action).await?.and_then(|envelope| genuine(envelope, &principals));
                if let Some(GenuineDecision { decision, .. }) = &answer {
                    self.wait_until(decision.issued_at).await?;
                }
                Some(answer.ok_or(Denial::Unavailable))
            }
        };
        Ok(Prepared {
            action,
            record_id,
            key: request.idempotency_key(),
            fingerprint: fingerprint_of(&request),
            request,
            actor_key_id: actor.key.public().id(),
            principals,
            decision,
        })
    }

    /// An authority's command has its own clock, which may be a little ahead of the database's.
    async fn wait_until(&self, issued_at: Timestamp) -> Result<()> {
        let lead = self.now()?.duration_until(issued_at);
        if lead.is_positive() && lead <= CLOCK_TOLERANCE {
            tokio::time::sleep(lead.unsigned_abs()).await;
        }
        Ok(())
    }

    /// The gate's transaction, with what is known of the store.
    fn at_gate(
        &self,
        prepared: &Prepared,
        judge: impl FnOnce(&Journal, StoreState) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let Prepared { action, record_id, key, .. } = prepared;
        let state_of = |store: &Store| match record_id {
            Some(record_id) if store.has_record(record_id)? => Ok(StoreState::HasRecord),
            _ => Ok::<_, Error>(StoreState::Ready),
        };
        let Some(shared) = self.storage.shared() else {
            let store = match self.storage.read_store(|store| store.require_writable().and_then(|()| state_of(store))) {
                Err(error) if error.code == ErrorCode::LedgerUnavailable => StoreState::Down,
                state => state?,
            };
            return self.storage.write(|journal| judge(journal, store));
        };
        self.deliver_kept(shared)?;
        shared.prepare_to_claim()?;
        shared.write(|journal, store| {
            journal.expect_facts();
            journal.expect_claims(key, &action.task.run_id, *record_id);
            journal.expect_last_incident(&action.task.task_id);
            if let Some(record_id) = record_id {
                store.expect_has_record(record_id);
            }
            judge(journal, state_of(store)?)
        })
    }

    /// Applies every rule but the budget, which is spent only with the claim.
    fn examine(&self, journal: &Journal, prepared: &Prepared, store: StoreState) -> Result<Outcome> {
        let CurrentPolicy { policy, epoch } = self.current_policy(journal)?;
        let now = self.gate_time(journal)?;
        let deny = |denial| deny(journal, prepared, now, denial);

        if let Some(earlier) = journal.claim(&prepared.key)? {
            if earlier.fingerprint != prepared.fingerprint {
                return deny(Denial::Conflict);
            }
            if earlier.written_state != State::NotExecuted {
                return Ok(Outcome::Repeated(self.status_of(journal, earlier)?));
            }
            if !prepared.action.idempotent {
                return deny(Denial::NotIdempotent);
            }
        }
        let request = Request { policy_epoch: epoch, ..prepared.request.clone() };
        let answer = match &prepared.decision {
            Some(answer) => answer,
            None => {
                let envelope = self.decide_here(request.clone(), &policy, now);
                &envelope.and_then(|envelope| genuine(envelope, &prepared.principals)).ok_or(Denial::Unavailable)
            }
        };
        let GenuineDecision { decision, envelope, signer } = match answer {
            Ok(genuine) => genuine,
            Err(denial) => return deny(*denial),
        };
        if journal.is_withdrawn(Some(prepared.actor_key_id))? || journal.is_withdrawn(Some(*signer))? {
            return deny(Denial::KeyWithdrawn);
        }
        let grant = match decision.admits(&request, &policy, now) {
            Ok(grant) => grant.clone(),
            Err(denial) => return deny(denial),
        };
        if let Some(denial) = self.obstacle(journal, prepared, store, now)? {
            return deny(denial);
        }
        let admission = Admission { request_time: now, decision: envelope.clone() };
        Ok(Outcome::Admitted(Box::new(Admitted { key: prepared.key.clone(), grant, admission, policy: policy.text })))
    }

    /// What stands in the way even of a valid decision.
    fn obstacle(
        &self,
        journal: &Journal,
        prepared: &Prepared,
        store: StoreState,
        now: Timestamp,
    ) -> Result<Option<Denial>> {
        let Prepared { action, record_id, principals, .. } = prepared;
        if store == StoreState::HasRecord || is_record_id_taken(journal, prepared)? {
            return Ok(Some(Denial::Conflict));
        }
        if action.request_time.is_some_and(|claimed| claimed.duration_until(now).abs() > CLOCK_TOLERANCE) {
            return Ok(Some(Denial::Backdated));
        }
        if !action.is_replay && open_incident(journal, &action.task.task_id, principals)?.is_some() {
            return Ok(Some(Denial::Revoked));
        }
        for claim in journal.open_claims_of_run(&action.task.run_id)? {
            if self.state_of(journal, &claim)? == State::Unknown {
                return Ok(Some(Denial::Unresolved));
            }
        }
        if store == StoreState::Down && !self.has_outbox_room(journal, *record_id)? {
            return Ok(Some(Denial::StoreUnavailable));
        }
        Ok(None)
    }

    fn claim(
        &self,
        journal: &Journal,
        prepared: &Prepared,
        store: StoreState,
        admitted: Box<Admitted>,
    ) -> Result<Outcome> {
        let Prepared { action, record_id, key, fingerprint, .. } = prepared;
        let now = admitted.admission.request_time;
        if !try_spend(journal, &action.task, action.cost_usd)? {
            return deny(journal, prepared, now, Denial::BudgetExhausted);
        }
        // The place is held from now on, so that racing actions cannot overfill the outbox.
        if let Some(record_id) = record_id
            && store == StoreState::Down
        {
            journal.hold_outbox_place(record_id)?;
        }
        remember_time(journal, now)?;
        journal.add_claim(&NewClaim {
            key,
            task: &action.task,
            fingerprint,
            state: if record_id.is_some() { State::Running } else { State::Allowed },
            owner: self.storage.own_id(),
            claimed_at: now,
            record_id: *record_id,
        })?;
        Ok(Outcome::Admitted(admitted))
    }
}

fn genuine(envelope: Envelope, principals: &Principals) -> Option<GenuineDecision> {
    let (decision, authority) = Decision::open(&envelope, principals)?;
    Some(GenuineDecision { decision, envelope, signer: authority.public_key.id() })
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
    let holder = journal.key_of_record(record_id)?;
    Ok(holder.is_some_and(|holder| without_number(&holder) != without_number(&prepared.key)))
}

fn without_number(key: &str) -> &str {
    key.trim_end_matches(|character: char| character.is_ascii_digit())
}
