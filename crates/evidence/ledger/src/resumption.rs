//! Gives a revoked task its authority back, on the owner's signature and a passing replay.

use std::path::PathBuf;

use readyproof_evidence_model::{Envelope, Kind, Subject, Verified};
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    error::{Error, Result},
    incident::{RESUMPTION, Resumption, digest_of, open_incident},
    ledger::Ledger,
    storage::NewEvent,
};

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ResumeOptions {
    pub task_id: String,
    /// The record id of a passing replay that began after the incident.
    pub replay: String,
    /// The path of the owner's private key.
    pub owner_key: PathBuf,
    /// The path of the owner's public key.
    pub trust_root: PathBuf,
}

impl Ledger {
    pub fn resume(&self, options: &ResumeOptions) -> Result<()> {
        let ResumeOptions { task_id, replay: replay_id, owner_key, trust_root } = options;
        let trusted = self.reader().trust(trust_root)?;
        let principals = &trusted.principals;
        let owner = self.read_personal_key(owner_key)?;
        if owner.public() != principals.root {
            return Err(Error::refused("only the owner's key can resume a task"));
        }
        let replay = self.reader().read_chain(replay_id, &trusted)?.verified;
        if !self.is_passing_replay(&replay, task_id) {
            return Err(Error::refused(format_args!(
                "{replay_id} is not a passing replay of {task_id} as it now stands"
            )));
        }
        self.storage.write(|journal| {
            let Some(incident) = open_incident(journal, task_id, principals)? else {
                return Err(Error::invalid(format_args!("{task_id} is not revoked")));
            };
            let replay_claim = journal.claim_number(&replay.first_decision().idempotency_key)?;
            if replay_claim.is_none_or(|number| number <= incident.last_claim) {
                return Err(Error::refused(format_args!("{replay_id} began before the incident; run a new replay")));
            }
            if let Some(open) = journal.open_claims()?.iter().find(|claim| claim.task_id == *task_id) {
                return Err(Error::refused(format_args!("the outcome of {} is not known; resolve it first", open.key)));
            }
            let resumption = Resumption { incident_sha256: digest_of(&incident), replay_sha256: replay.record_sha256 };
            let subject = Subject::new(task_id, resumption.incident_sha256);
            let envelope = Envelope::sign(RESUMPTION, vec![subject], &resumption, &owner);
            journal.set_resumption(&incident, &serde_json::to_string(&envelope)?)?;
            journal.add_event(self.gate_time(journal)?, NewEvent::Resumed { task_id, record_id: replay_id })
        })
    }

    fn is_passing_replay(&self, verified: &Verified, task_id: &str) -> bool {
        let record = &verified.record;
        record.kind == Kind::Replay
            && record.task.task_id == task_id
            && verified.failures.is_empty()
            && self.changed_inputs(record).is_empty()
    }
}
