//! An authority's decision on one action, and whether it admits that action now.

use jiff::{SignedDuration, Timestamp};
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};

use crate::{
    bundle::{Label, Ruling, Task},
    envelope::{Envelope, Subject},
    keys::PrivateKey,
    policy::{Grant, Policy},
    principals::{Principals, Role},
};

pub(crate) const DECISION: &str = "urn:readyproof:decision:v1";

/// All that a decision is bound to, beside the policy's digest.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a request for a decision")]
pub struct Request {
    pub task: Task,
    pub identity: String,
    pub action: String,
    pub sequence: u64,
    pub arguments_sha256: Digest,
    /// Counts the policy's changes, so that going back to an old policy revives none of its decisions.
    pub policy_epoch: u64,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub decision_id: String,
    pub decision: Ruling,
    pub request: Request,
    pub idempotency_key: String,
    pub policy_version: Label,
    pub policy_sha256: Digest,
    pub issued_at: Timestamp,
    pub expires_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Denial {
    /// The authority hung, failed, or answered with something that is not its signed decision.
    Unavailable,
    InvalidDecision,
    NotGranted,
    PolicyChanged,
    NotYetValid,
    Expired,
    Backdated,
    DeadlinePassed,
    BudgetExhausted,
    Revoked,
    /// An earlier action of the run has an unknown outcome.
    Unresolved,
    /// The key has been used with other arguments.
    Conflict,
    NotIdempotent,
    StoreUnavailable,
}

impl Request {
    /// Canonical, so the order of keys makes no difference.
    pub fn digest_of(arguments: &serde_json::Value) -> Digest {
        Digest::of_json("readyproof/arguments/v1", arguments)
    }

    pub fn idempotency_key(&self) -> String {
        format!("{}:{}:{}", self.task.run_id, self.action, self.sequence)
    }

    /// Signs an allow or a deny, from the authority's own reading of the policy.
    pub fn decide(self, policy: &Policy, now: Timestamp, lifetime: SignedDuration, authority: &PrivateKey) -> Envelope {
        let is_granted = policy.grant(&self.identity, &self.action, &self.task.resource).is_some();
        let subject = vec![Subject::new(&self.task.task_id, self.task.digest())];
        let decision = Decision {
            decision_id: self.task.id_for("DEC")
                + &if self.sequence == 1 { String::new() } else { format!("-{}", self.sequence) },
            decision: if is_granted { Ruling::Allow } else { Ruling::Deny },
            idempotency_key: self.idempotency_key(),
            request: self,
            policy_version: policy.version.clone(),
            policy_sha256: policy.digest,
            issued_at: now,
            expires_at: now.saturating_add(lifetime).unwrap_or(now),
        };
        Envelope::sign(DECISION, subject, &decision, authority)
    }
}

impl Decision {
    /// Also gives the authority's name.
    pub fn open<'p>(envelope: &Envelope, principals: &'p Principals) -> Option<(Self, &'p str)> {
        principals
            .open(envelope, DECISION, Role::Authority)
            .map(|(statement, authority)| (statement.predicate, authority.name.as_str()))
    }

    /// `request` is what is about to be done, with the current epoch, and `policy` the current policy.
    /// Gives the grant under which it may be done.
    pub fn admits<'p>(&self, request: &Request, policy: &'p Policy, now: Timestamp) -> Result<&'p Grant, Denial> {
        let is_for_it = self.request == Request { policy_epoch: self.request.policy_epoch, ..request.clone() };
        let grant = policy.grant(&request.identity, &request.action, &request.task.resource);
        let rules = [
            (is_for_it && self.idempotency_key == request.idempotency_key(), Denial::InvalidDecision),
            (
                self.policy_sha256 == policy.digest && self.request.policy_epoch == request.policy_epoch,
                Denial::PolicyChanged,
            ),
            (self.decision == Ruling::Allow && grant.is_some(), Denial::NotGranted),
            (self.issued_at <= now, Denial::NotYetValid),
            (now < self.expires_at, Denial::Expired),
            (now < request.task.deadline, Denial::DeadlinePassed),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(grant.ok_or(Denial::NotGranted), |(_, denial)| Err(denial))
    }
}
