//! An authority's decision on one action, and whether it admits that action now.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    bundle::{Label, Ruling, Task},
    envelope::{Envelope, Subject},
    keys::PrivateKey,
    policy::{Grant, Policy},
    principals::{Principal, Principals, Role},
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

/// Why the gate did not let an action start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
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
    /// The owner has withdrawn the actor's key, or the authority's.
    KeyWithdrawn,
}

impl fmt::Display for Denial {
    /// The same word as in JSON, such as `not-granted`.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Request {
    /// The order of the arguments' keys makes no difference to their digest.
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
            decision_id: self.decision_id(),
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

    /// `DEC-042` for a run's first action, then `DEC-042-2` and so on.
    fn decision_id(&self) -> String {
        let id = self.task.id_for("DEC");
        if self.sequence == 1 { id } else { format!("{id}-{}", self.sequence) }
    }
}

impl Decision {
    /// The decision and its authority, if an enrolled authority signed it.
    pub fn open<'p>(envelope: &Envelope, principals: &'p Principals) -> Option<(Self, &'p Principal)> {
        let (statement, authority) = principals.open(envelope, DECISION, Role::Authority)?;
        Some((statement.predicate, authority))
    }

    /// Gives the grant under which `request` may be done now. The request has the current epoch, and
    /// `policy` is the current policy.
    pub fn admits<'p>(&self, request: &Request, policy: &'p Policy, now: Timestamp) -> Result<&'p Grant, Denial> {
        // The epoch is compared apart, since a change of policy has its own denial.
        let in_same_epoch = Request { policy_epoch: self.request.policy_epoch, ..request.clone() };
        let is_for_request = self.request == in_same_epoch && self.idempotency_key == request.idempotency_key();
        let is_same_policy = self.policy_sha256 == policy.digest && self.request.policy_epoch == request.policy_epoch;
        let grant = policy.grant(&request.identity, &request.action, &request.task.resource);
        let rules = [
            (is_for_request, Denial::InvalidDecision),
            (is_same_policy, Denial::PolicyChanged),
            (self.decision == Ruling::Allow && grant.is_some(), Denial::NotGranted),
            (self.issued_at <= now, Denial::NotYetValid),
            (now < self.expires_at, Denial::Expired),
            (now < request.task.deadline, Denial::DeadlinePassed),
        ];
        for (holds, denial) in rules {
            if !holds {
                return Err(denial);
            }
        }
        grant.ok_or(Denial::NotGranted)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;

    use super::*;
    use crate::examples::{LIFETIME, cases, decided_by, policy, principals, request, start, task};

    static ALLOWED: LazyLock<Decision> = LazyLock::new(|| decision_on(request()));

    fn decision_on(request: Request) -> Decision {
        Decision::open(&decided_by("authority", request), &principals()).unwrap().0
    }

    #[test]
    fn a_decision_admits_only_the_request_that_it_was_made_for() {
        assert!(ALLOWED.admits(&request(), &policy(), start()).is_ok());
        let cases = [
            (Request { task: Task { task_id: "PAY-2".into(), ..task() }, ..request() }, Denial::InvalidDecision),
            (Request { task: Task { budget_usd: 2.0, ..task() }, ..request() }, Denial::InvalidDecision),
            (Request { identity: "other".into(), ..request() }, Denial::InvalidDecision),
            (Request { action: "refund".into(), ..request() }, Denial::InvalidDecision),
            (Request { sequence: 2, ..request() }, Denial::InvalidDecision),
            (Request { arguments_sha256: Digest::of_bytes(b""), ..request() }, Denial::InvalidDecision),
            (Request { policy_epoch: 2, ..request() }, Denial::PolicyChanged),
        ];
        for (other, denial) in cases {
            assert_eq!(ALLOWED.admits(&other, &policy(), start()).err(), Some(denial));
        }
    }

    #[test]
    fn any_change_to_the_policy_s_bytes_ends_a_decision() {
        let changed = Policy::parse(&(policy().text + "\n")).unwrap();
        assert_eq!(ALLOWED.admits(&request(), &changed, start()).err(), Some(Denial::PolicyChanged));
    }

    #[test]
    fn both_the_authority_and_the_policy_must_allow() {
        let denied = Decision { decision: Ruling::Deny, ..decision_on(request()) };
        assert_eq!(denied.admits(&request(), &policy(), start()).err(), Some(Denial::NotGranted));

        let refund = Request { action: "refund".into(), ..request() };
        let mut decision = decision_on(refund.clone());
        assert!(decision.decision == Ruling::Deny);
        decision.decision = Ruling::Allow;
        assert_eq!(decision.admits(&refund, &policy(), start()).err(), Some(Denial::NotGranted));
    }

    #[test]
    fn nothing_starts_at_the_task_s_deadline() {
        let late = Request { task: Task { deadline: start(), ..task() }, ..request() };
        assert_eq!(decision_on(late.clone()).admits(&late, &policy(), start()).err(), Some(Denial::DeadlinePassed));
    }

    #[test]
    fn only_an_authority_decides() {
        let principals = principals();
        for name in ["owner", "agent", "dana", "stranger"] {
            assert!(Decision::open(&decided_by(name, request()), &principals).is_none(), "{name}");
        }
    }

    #[test]
    fn ids_and_denials_read_as_documented() {
        let second = Request { sequence: 2, ..request() };
        assert_eq!([request().decision_id(), second.decision_id()], ["DEC-1", "DEC-1-2"]);
        assert_eq!(second.idempotency_key(), "RUN-1:evaluate:2");
        assert_eq!(Denial::NotYetValid.to_string(), "not-yet-valid");
    }

    proptest! {
        #![proptest_config(cases(256))]

        #[test]
        fn a_decision_is_valid_from_its_issue_until_its_expiry(minutes in -2..8_i64, nanoseconds in -1..=1_i64) {
            let age = SignedDuration::from_mins(minutes) + SignedDuration::from_nanos(nanoseconds);
            let expected = if age.is_negative() {
                Some(Denial::NotYetValid)
            } else if age >= LIFETIME {
                Some(Denial::Expired)
            } else {
                None
            };
            prop_assert_eq!(ALLOWED.admits(&request(), &policy(), start() + age).err(), expected);
        }
    }
}
