//! Reading, reviewing and exporting records. Every read verifies, so nothing tampered with is shown.

use std::path::Path;

use readyproof_evidence_model::{Principals, Review, Role, Status, Verified};
use readyproof_json::Digest;
use serde_json::{Value, json};

use crate::{
    Ledger,
    claims::claim_number,
    error::{Error, Result},
    journal::{fact, set_fact},
    key_files::{outside, private_key},
    store::{Entry, RECORD, REVIEW},
};

impl Ledger {
    /// Every record, oldest first. Without an explicit trust root the configured one is used, and
    /// since the acting identity can change that, no review counts.
    pub fn records(&self, trust_root: Option<&Path>) -> Result<Vec<Value>> {
        let principals = self.principals_under(
            &trust_root.map_or_else(|| self.path(&self.config.trust_root), |path| Ok(path.into()))?,
        )?;
        let show = |id: &String| {
            let mut shown = self.shown(id, &principals)?;
            if trust_root.is_none() && !shown["review"].is_null() {
                (shown["status"], shown["review"], shown["bundle"]) =
                    ("review-not-verified".into(), Value::Null, Value::Null);
            }
            Ok(shown)
        };
        self.audit()?.iter().map(show).collect()
    }

    pub(crate) fn record(&self, record_id: &str, trust_root: &Path) -> Result<Value> {
        self.audited(|| self.shown(record_id, &self.principals_under(trust_root)?))
    }

    /// `digest` is that of the record which the person looked at.
    pub(crate) fn review(
        &self,
        record_id: &str,
        status: Status,
        digest: Digest,
        note: Option<String>,
        key: &Path,
        trust_root: &Path,
    ) -> Result<Value> {
        let (principals, key) = (self.principals_under(trust_root)?, private_key(outside(&self.root, key)?)?);
        let reviewer = principals
            .holder(&key.public(), Role::Reviewer)
            .ok_or_else(|| Error::refused("this key is not that of an enrolled reviewer"))?;
        let (verified, _) = self.audited(|| self.verified(record_id, &principals))?;
        if verified.record_sha256 != digest {
            return Err(Error::refused(format_args!(
                "that is not the digest of {record_id}; look at the record again"
            )));
        }
        let obstacles = self.obstacles(&verified, &principals)?;
        if status == Status::Approved && !obstacles.is_empty() {
            return Err(Error::refused(format_args!("{record_id} cannot be approved: {}", obstacles.join("; "))));
        }
        let review = Review {
            record_id: record_id.into(),
            record_sha256: digest,
            status,
            reviewer: reviewer.name.clone(),
            reviewed_at: (self.clock)(),
            note,
        };
        let receipt =
            self.with_store(|store| store.append(REVIEW, record_id, &serde_json::to_string(&review.sign(&key))?))?;
        self.journal.write(|journal| set_fact(journal, "receipt", &receipt))?;
        self.shown(record_id, &principals)
    }

    /// One DSSE envelope to a line, with all that `verify_export` needs but the trust root.
    pub(crate) fn export(&self, record_id: &str, trust_root: &Path) -> Result<String> {
        let principals = self.principals_under(trust_root)?;
        let (verified, entries) = self.audited(|| self.verified(record_id, &principals))?;
        let decisions = verified.record.admissions.iter().map(|admission| &admission.decision);
        let envelopes =
            principals.enrolments().into_iter().chain(decisions).chain(entries.iter().map(|entry| &entry.envelope));
        envelopes.map(|envelope| Ok(serde_json::to_string(envelope)? + "\n")).collect()
    }

    /// A removed review would not show in the record alone, so the whole chain is checked first.
    pub(crate) fn audited<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        self.audit().and_then(|_| read())
    }

    fn audit(&self) -> Result<Vec<String>> {
        let last_known = self.journal.read(|journal| fact(journal, "receipt"))?;
        self.with_store(|store| store.audit(last_known.as_deref()))
    }

    /// Also gives the record's entry, then its review's if it has one.
    pub(crate) fn verified(&self, record_id: &str, principals: &Principals) -> Result<(Verified, Vec<Entry>)> {
        self.with_store(|store| {
            let record = store
                .entry(RECORD, record_id)?
                .ok_or_else(|| Error::invalid(format_args!("the store has no record {record_id}")))?;
            let review = store.entry(REVIEW, record_id)?;
            let not_authentic = |problem: String| Error::tampered(format_args!("{record_id}: {problem}"));
            let verified = Verified::new(&record.envelope, review.as_ref().map(|review| &review.envelope), principals)
                .map_err(not_authentic)?;
            if verified.record.record_id != record_id {
                return Err(not_authentic("another record is stored under its name".into()));
            }
            for artifact in &verified.record.artifacts {
                store
                    .content
                    .read(artifact.sha256)
                    .map_err(|error| not_authentic(format!("its stored `{}`: {error}", artifact.name)))?;
            }
            Ok((verified, [record].into_iter().chain(review).collect()))
        })
    }

    fn shown(&self, record_id: &str, principals: &Principals) -> Result<Value> {
        let (verified, entries) = self.verified(record_id, principals)?;
        let (obstacles, receipt) = (self.obstacles(&verified, principals)?, &entries[0].receipt);
        let mut shown = summary(&verified);
        shown["review_ready"] = json!(obstacles.is_empty() && verified.review.is_none());
        (shown["obstacles"], shown["receipt"], shown["bundle"]) =
            (json!(obstacles), json!(receipt), json!(verified.bundle(Some(receipt.clone()))));
        Ok(shown)
    }

    /// What keeps an authentic record from being approved now.
    fn obstacles(&self, verified: &Verified, principals: &Principals) -> Result<Vec<String>> {
        let (incident, claim) = self.journal.read(|journal| {
            let claim = claim_number(journal, &verified.decisions[0].idempotency_key)?;
            Ok((self.open_incident(journal, &verified.record.task.task_id, principals)?, claim))
        })?;
        let foreign = claim.is_none().then(|| {
            "the gate in this folder did not admit it, so a breach would not show here; review where it ran".into()
        });
        let changed = self
            .changed_inputs(&verified.record)
            .into_iter()
            .map(|path| format!("{path} is no longer what was evaluated"));
        let revoked = incident.map(|_| format!("its task is revoked; see {}", self.runbook()));
        Ok(verified
            .failures
            .iter()
            .map(|failure| failure.message.clone())
            .chain(changed)
            .chain(revoked)
            .chain(foreign)
            .collect())
    }
}

/// The chain as people and scripts read it, without its envelopes.
pub fn summary(verified: &Verified) -> Value {
    let Verified { record, record_sha256, status, failures, actor, authority, decisions, review, .. } = verified;
    let decisions = decisions.iter().map(|decision| {
        json!({ "decision_id": decision.decision_id, "idempotency_key": decision.idempotency_key, "policy_version": decision.policy_version, "issued_at": decision.issued_at })
    });
    let mut summary = json!({
        "record_id": record.record_id, "record_sha256": record_sha256, "kind": record.kind, "status": status, "failures": failures,
        "task": record.task, "actor": actor, "authority": authority, "decisions": decisions.collect::<Value>(), "artifacts": record.artifacts, "review": review,
    });
    for (key, measured) in [("evaluation", json!(record.evaluation)), ("outcomes", json!(record.outcomes))] {
        if !measured.is_null() {
            summary[key] = measured;
        }
    }
    summary
}
