//! A confirmed breach revokes a task's authority until the owner signs for its return.

use std::path::Path;

use readyproof_evidence_model::{Envelope, Kind, Principals, Subject};
use readyproof_json::Digest;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Ledger,
    claims::claim_number,
    database::Queries,
    error::{Error, Result},
    journal::note,
    key_files::{outside, private_key},
};

const RESUMPTION: &str = "urn:readyproof:resumption:v1";
const DEFAULT_RUNBOOK: &str = "docs/runbook.md in the readyproof package";
const LISTED_KEYS: u32 = 20;

pub struct Incident {
    number: i64,
    /// Claims are numbered, so "after the incident" does not rest on any clock.
    last_claim: i64,
    digest: Digest,
}

#[derive(Deserialize, Serialize)]
struct Resumption {
    incident_sha256: Digest,
    replay_sha256: Digest,
}

impl Ledger {
    pub fn runbook(&self) -> &str {
        self.config.runbook.as_deref().unwrap_or(DEFAULT_RUNBOOK)
    }

    /// Anyone may stop a task. What is kept is identifiers and a pointer: no arguments, output or secrets.
    pub(crate) fn breach(&self, task_id: &str, pointer: &str) -> Result<Value> {
        if task_id.trim().is_empty() || pointer.trim().is_empty() {
            return Err(Error::invalid("name the task, and give a nonsecret pointer to what was found"));
        }
        self.journal.write(|journal| {
            let keys: Vec<(String,)> = journal.rows("SELECT key FROM claims WHERE task_id = ? ORDER BY number DESC LIMIT ?", (task_id, LISTED_KEYS))?;
            let (now, keys) = (self.now(journal)?, keys.into_iter().map(|(key,)| key).collect::<Vec<_>>());
            let incident = json!({ "id": uuid::Uuid::new_v4().to_string(), "task_id": task_id, "at": now, "pointer": pointer, "last_keys": keys, "runbook": self.runbook() });
            let sql = "INSERT INTO incidents (task_id, last_claim, incident) VALUES (?, (SELECT coalesce(max(number), 0) FROM claims), ?)";
            journal.run(sql, (task_id, incident.to_string()))?;
            note(journal, now, "breach", incident.clone()).map(|()| incident)
        })
    }

    /// The task's latest incident, unless the owner has signed for it.
    pub(crate) fn open_incident(
        &self,
        journal: &Connection,
        task_id: &str,
        principals: &Principals,
    ) -> Result<Option<Incident>> {
        let sql = "SELECT number, last_claim, incident, resumption FROM incidents WHERE task_id = ? ORDER BY number DESC LIMIT 1";
        let Some::<(_, _, String, Option<String>)>((number, last_claim, incident, resumption)) =
            journal.first(sql, [task_id])?
        else {
            return Ok(None);
        };
        let digest = Digest::of_bytes(incident.as_bytes());
        let signed = resumption.and_then(|text| {
            serde_json::from_str::<Envelope>(&text).ok()?.open::<Resumption>(RESUMPTION, &principals.root)
        });
        Ok(signed.is_none_or(|signed| signed.predicate.incident_sha256 != digest).then_some(Incident {
            number,
            last_claim,
            digest,
        }))
    }

    pub(crate) fn resume(&self, task_id: &str, replay_id: &str, owner_key: &Path, trust_root: &Path) -> Result<()> {
        let (principals, owner) = (self.principals_under(trust_root)?, private_key(outside(&self.root, owner_key)?)?);
        if owner.public() != principals.root {
            return Err(Error::refused("only the owner's key can resume a task"));
        }
        let replay = self.audited(|| self.verified(replay_id, &principals))?.0;
        let (record, decision) = (&replay.record, &replay.decisions[0]);
        if record.kind != Kind::Replay
            || record.task.task_id != task_id
            || !replay.failures.is_empty()
            || !self.changed_inputs(record).is_empty()
        {
            return Err(Error::refused(format_args!(
                "{replay_id} is not a passing replay of {task_id} as it now stands"
            )));
        }
        self.journal.write(|journal| {
            let incident = self
                .open_incident(journal, task_id, &principals)?
                .ok_or_else(|| Error::invalid(format_args!("{task_id} is not revoked")))?;
            if claim_number(journal, &decision.idempotency_key)?.is_none_or(|number| number <= incident.last_claim) {
                return Err(Error::refused(format_args!("{replay_id} began before the incident; run a new replay")));
            }
            let open: Vec<(String,)> = journal
                .rows("SELECT key FROM claims WHERE task_id = ? AND state IN ('running', 'unknown')", [task_id])?;
            if let Some((key,)) = open.first() {
                return Err(Error::refused(format_args!("the outcome of {key} is not known; resolve it first")));
            }
            let resumption = Resumption { incident_sha256: incident.digest, replay_sha256: replay.record_sha256 };
            let envelope =
                Envelope::sign(RESUMPTION, vec![Subject::new(task_id, incident.digest)], &resumption, &owner);
            journal.run(
                "UPDATE incidents SET resumption = ? WHERE number = ?",
                (serde_json::to_string(&envelope)?, incident.number),
            )?;
            note(journal, self.now(journal)?, "resumed", json!({ "task_id": task_id, "record_id": replay_id }))
        })
    }
}
