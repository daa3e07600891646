//! A confirmed breach revokes a task's authority until the owner signs for its return.

use readyproof_evidence_model::{Envelope, Principals};
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    ledger::Ledger,
    storage::{Incident, Journal, NewEvent, StoredIncident},
};

pub const RESUMPTION: &str = "urn:readyproof:resumption:v1";
const LISTED_KEYS: u32 = 20;

/// What the owner signs to end an incident.
#[derive(Deserialize, Serialize)]
pub struct Resumption {
    pub incident_sha256: Digest,
    pub replay_sha256: Digest,
}

impl Ledger {
    /// Anyone may stop a task, so this needs no key.
    pub fn breach(&self, task_id: &str, pointer: &str) -> Result<Incident> {
        if task_id.trim().is_empty() || pointer.trim().is_empty() {
            return Err(Error::invalid("name the task, and give a nonsecret pointer to what was found"));
        }
        self.storage.write(|journal| {
            let incident = Incident {
                id: uuid::Uuid::new_v4().to_string(),
                task_id: task_id.into(),
                at: self.gate_time(journal)?,
                pointer: pointer.into(),
                last_keys: journal.last_keys(task_id, LISTED_KEYS)?,
                runbook: self.runbook().into(),
            };
            journal.add_incident(&incident)?;
            journal.add_event(incident.at, NewEvent::Breach(&incident))?;
            Ok(incident)
        })
    }

    pub fn is_revoked(&self, task_id: &str) -> Result<bool> {
        let principals = self.principals()?;
        self.outlasting_a_restart(|| {
            self.storage.read(|journal| Ok(open_incident(journal, task_id, &principals)?.is_some()))
        })
    }
}

/// The task's latest incident, unless the owner has signed for it.
pub fn open_incident(journal: &Journal, task_id: &str, principals: &Principals) -> Result<Option<StoredIncident>> {
    Ok(journal.last_incident(task_id)?.filter(|incident| !is_resumed(incident, principals)))
}

pub fn digest_of(incident: &StoredIncident) -> Digest {
    Digest::of_bytes(incident.text.as_bytes())
}

fn is_resumed(incident: &StoredIncident, principals: &Principals) -> bool {
    let Some(text) = &incident.resumption else { return false };
    let Ok(envelope) = serde_json::from_str::<Envelope>(text) else { return false };
    let Some(statement) = envelope.open::<Resumption>(RESUMPTION, &principals.root) else { return false };
    statement.predicate.incident_sha256 == digest_of(incident)
}
