//! Verifies the whole chain behind a record: its decisions, its checks and its review.
//!
//! Every time in a chain is compared with another in it, so a record verifies the same on any later day.

use readyproof_json::Digest;
use serde_json::json;

use crate::{
    bundle::{Bundle, EvidenceRecord, PolicyDecision, Status},
    check::{FileDigests, check},
    decision::{Decision, Request},
    envelope::Envelope,
    failure::{Failure, FailureCode},
    policy::Policy,
    principals::{Principals, Role},
    record::{Kind, REVIEW, Record, Review, evaluation_arguments},
    withdrawal::Withdrawal,
};

/// Made only by `Verified::new`, so every signature behind it has been checked.
#[non_exhaustive]
pub struct Verified {
    pub record_sha256: Digest,
    pub status: Status,
    /// What keeps it from being approved.
    pub failures: Vec<Failure>,
    pub actor: String,
    pub authority: String,
    /// There is at least one.
    pub decisions: Vec<Decision>,
    pub review: Option<Review>,
    pub record: Record,
    pub actor_key_id: Digest,
    /// Of the keys that signed any of it. Each was withdrawn after it had signed.
    pub withdrawals: Vec<Withdrawal>,
}

impl Verified {
    /// An error means that it is not authentic. An authentic record of a failed run has `failures`.
    pub fn new(envelope: &Envelope, review: Option<&Envelope>, principals: &Principals) -> Result<Self, String> {
        let (record, actor) = Record::open(envelope, principals)?;
        let policies: Vec<_> = record.policies.iter().map(|text| Policy::parse(text)).collect::<Result<_, _>>()?;
        let mut decisions = Vec::new();
        let mut authority = None;
        let mut withdrawals: Vec<Withdrawal> = Vec::new();
        for admission in &record.admissions {
            let Some((decision, signer)) = Decision::open(&admission.decision, principals) else {
                return Err("a decision was not signed by an enrolled authority".into());
            };
            let request =
                Request { task: record.task.clone(), identity: actor.name.clone(), ..decision.request.clone() };
            if let Err(denial) = decision.admits(&request, policy_of(&decision, &policies)?, admission.request_time) {
                return Err(format!("a decision did not admit its action: \"{denial}\""));
            }
            for principal in [actor, signer] {
                let Some(withdrawal) = principals.withdrawal_of(principal.public_key.id()) else { continue };
                if admission.request_time > withdrawal.withdrawn_at {
                    return Err(format!("the key of `{}` had been withdrawn", principal.name));
                }
                if withdrawals.iter().all(|listed| listed.key_id != withdrawal.key_id) {
                    withdrawals.push(withdrawal.clone());
                }
            }
            decisions.push(decision);
            authority = Some(&signer.name);
        }
        let mut verified = Self {
            record_sha256: envelope.digest(),
            status: Status::HeldForHumanReview,
            failures: Vec::new(),
            actor: actor.name.clone(),
            authority: authority.ok_or("the record has no decision")?.into(),
            decisions,
            review: None,
            record,
            actor_key_id: actor.public_key.id(),
            withdrawals,
        };
        verified.failures = verified.find_failures(&policies)?;
        if let Some(review) = review {
            verified.add_review(review, principals)?;
        }
        Ok(verified)
    }

    pub fn first_decision(&self) -> &Decision {
        &self.decisions[0]
    }

    /// The unsigned form of an evaluation's record. Other kinds have none.
    pub fn bundle(&self, receipt: &str) -> Option<Bundle> {
        let evaluation = self.record.evaluation.clone()?;
        let task = &self.record.task;
        let decision = self.first_decision();
        Some(Bundle {
            request_time: self.record.admissions.first()?.request_time,
            task: task.clone(),
            policy: PolicyDecision {
                task_id: task.task_id.clone(),
                run_id: task.run_id.clone(),
                decision_id: decision.decision_id.clone(),
                identity: decision.request.identity.clone(),
                policy_version: decision.policy_version.clone(),
                decision: decision.decision,
                action: decision.request.action.clone(),
                resource: task.resource.clone(),
                issued_at: decision.issued_at,
                expires_at: decision.expires_at,
                idempotency_key: decision.idempotency_key.clone(),
            },
            evidence: EvidenceRecord {
                task_id: task.task_id.clone(),
                run_id: task.run_id.clone(),
                record_id: self.record.record_id.clone(),
                decision_id: decision.decision_id.clone(),
                evaluation_id: evaluation.evaluation_id.clone(),
                artifact_sha256: self.record.digest_of("artifact")?,
                durable_receipt: Some(receipt.into()),
                status: self.status,
                reviewer: self.review.as_ref().map(|review| review.reviewer.clone()),
            },
            evaluation,
        })
    }

    fn find_failures(&self, policies: &[Policy]) -> Result<Vec<Failure>, String> {
        let kind = self.record.kind;
        if !self.decisions.iter().all(|decision| kind.can_record(&decision.request.action)) {
            return Err("the record's decision was for another kind of action".into());
        }
        let mut failures = match kind {
            Kind::Evaluation | Kind::Replay => self.check_evaluation(policies)?,
            Kind::ScenarioRun | Kind::Action => Vec::new(),
        };
        if failures.is_empty() && !self.record.passed {
            failures.push(Failure::new(FailureCode::RunFailed, "the run did not pass"));
        }
        Ok(failures)
    }

    fn check_evaluation(&self, policies: &[Policy]) -> Result<Vec<Failure>, String> {
        const INCOMPLETE: &str = "the record lacks its evaluation";
        let decision = self.first_decision();
        if decision.request.arguments_sha256 != Request::digest_of(&evaluation_arguments(&self.record.artifacts)) {
            return Err("the record's inputs are not those that its decision was for".into());
        }
        // No signature can show that a record is stored. The ledger checks the real receipt.
        let bundle = self.bundle("unchecked").ok_or(INCOMPLETE)?;
        let digests = FileDigests {
            artifact: self.record.digest_of("artifact").ok_or(INCOMPLETE)?,
            contract: self.record.digest_of("contract").ok_or(INCOMPLETE)?,
        };
        Ok(check(&json!(bundle), Some(policy_of(decision, policies)?), &digests))
    }

    pub fn add_review(&mut self, envelope: &Envelope, principals: &Principals) -> Result<(), String> {
        let Some((statement, reviewer)) = principals.open::<Review>(envelope, REVIEW, Role::Reviewer) else {
            return Err("the review was not signed by an enrolled reviewer".into());
        };
        let review = statement.predicate;
        if review.record_sha256 != self.record_sha256
            || review.record_id != self.record.record_id
            || review.reviewer != reviewer.name
        {
            return Err("the review is of another record, or in another's name".into());
        }
        if review.status == Status::Approved && !self.failures.is_empty() {
            return Err("the review approves a record that failed its checks".into());
        }
        if let Some(withdrawal) = principals.withdrawal_of(reviewer.public_key.id()) {
            if !withdrawal.reviews.contains(&envelope.digest()) {
                return Err(format!("the key of `{}` had been withdrawn", reviewer.name));
            }
            self.withdrawals.push(withdrawal.clone());
        }
        self.status = review.status;
        self.review = Some(review);
        Ok(())
    }
}

fn policy_of<'p>(decision: &Decision, policies: &'p [Policy]) -> Result<&'p Policy, &'static str> {
    let found = policies.iter().find(|policy| policy.digest == decision.policy_sha256);
    found.ok_or("a decision's policy is not in the record")
}

#[cfg(test)]
mod tests;
