//! Signs a record and files it: in the store, or in the bounded outbox while the store is down.

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_evidence_model::{Artifact, Evaluation, Kind, Record, Task};
use readyproof_json::Digest;
use rusqlite::Connection;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Ledger,
    database::Queries,
    error::{Error, Result},
    gate::Admitted,
    journal::{note, set_fact},
    store::RECORD,
};

const MAX_OUTBOX_ENTRY_BYTES: usize = 128 << 20;

#[derive(PartialEq, Eq)]
pub(crate) enum StoreState {
    Ready,
    HasRecord,
    Down,
}

/// A record in the making.
pub struct Draft {
    pub(crate) record: Record,
    /// The claims that filing it completes.
    keys: Vec<String>,
    /// The artifacts that are not in the store yet.
    unstored: Vec<Vec<u8>>,
}

#[derive(Serialize)]
pub struct Filed {
    pub record_id: String,
    pub record_sha256: Digest,
    /// Null while it waits in the outbox, where it cannot be reviewed.
    pub receipt: Option<String>,
}

impl Draft {
    pub fn new(kind: Kind, record_id: String, task: Task) -> Self {
        let (admissions, policies, artifacts) = Default::default();
        let record = Record {
            kind,
            record_id,
            task,
            passed: false,
            admissions,
            policies,
            artifacts,
            evaluation: None,
            outcomes: None,
        };
        Self { record, keys: Vec::new(), unstored: Vec::new() }
    }

    pub fn admit(&mut self, admitted: Admitted) {
        self.keys.push(admitted.key);
        self.record.admissions.push(admitted.admission);
        if !self.record.policies.contains(&admitted.policy) {
            self.record.policies.push(admitted.policy);
        }
    }

    pub fn has_admissions(&self) -> bool {
        !self.record.admissions.is_empty()
    }

    /// Filing the record will not complete this claim, since what it did is not known.
    pub fn leave_open(&mut self, key: &str) {
        self.keys.retain(|own| own != key);
    }

    pub fn conclude(&mut self, passed: bool, evaluation: Option<Evaluation>, outcomes: Option<Value>) {
        (self.record.passed, self.record.evaluation, self.record.outcomes) = (passed, evaluation, outcomes);
    }
}

impl Ledger {
    pub fn attach(&self, draft: &mut Draft, name: String, path: Option<String>, bytes: &[u8]) {
        let sha256 = self.with_store(|store| Ok(store.content.put(bytes)?)).unwrap_or_else(|_| {
            draft.unstored.push(bytes.into());
            Digest::of_bytes(bytes)
        });
        draft.record.artifacts.push(Artifact { name, sha256, path });
    }

    /// Files the record of a single action.
    pub(crate) fn complete(&self, record_id: String, task: Task, admitted: Admitted, result: &Value) -> Result<Filed> {
        let mut draft = Draft::new(Kind::Action, record_id, task);
        draft.admit(admitted);
        draft.conclude(true, None, None);
        self.attach(&mut draft, "result".into(), None, result.to_string().as_bytes());
        self.file(draft, result)
    }

    /// Completes the draft's claims. `result` is what a repeat of them will be told.
    pub fn file(&self, draft: Draft, result: &Value) -> Result<Filed> {
        let Draft { record, keys, unstored } = draft;
        let signed = record.sign(self.actor(&*self.principals()?)?.1);
        let (record_id, envelope) = (&record.record_id, serde_json::to_string(&signed)?);
        let stored = self.deliver(record_id, &envelope, &unstored);
        let is_kept = self.journal.write(|journal| {
            let receipt = stored.as_ref().ok();
            let sql = "UPDATE claims SET state = 'completed', receipt = ?, result = ? WHERE key = ? AND state IN ('running', 'completed')";
            keys.iter().try_for_each(|key| journal.run(sql, (receipt, result.to_string(), key)).map(drop))?;
            if let Some(receipt) = receipt {
                return delivered(journal, record_id, receipt).map(|()| true);
            }
            let artifacts = json!(unstored.iter().map(|bytes| BASE64_STANDARD.encode(bytes)).collect::<Vec<_>>()).to_string();
            if artifacts.len() <= MAX_OUTBOX_ENTRY_BYTES && self.has_outbox_room(journal, Some(record_id))? {
                return journal.run("INSERT OR REPLACE INTO outbox VALUES (?, ?, ?)", [record_id, &envelope, &artifacts]).map(|_| true);
            }
            journal.run("DELETE FROM outbox WHERE record_id = ?", [record_id])?;
            note(journal, self.now(journal)?, "record-lost", json!({ "task_id": record.task.task_id, "record_id": record_id })).map(|()| false)
        })?;
        match stored {
            Err(error) if !is_kept => Err(Error::new(
                "LEDGER_UNAVAILABLE",
                format_args!(
                    "the action ran, but {record_id} could not be stored, so it cannot be reviewed: {}",
                    error.message
                ),
            )),
            stored => Ok(Filed { record_id: record_id.clone(), record_sha256: signed.digest(), receipt: stored.ok() }),
        }
    }

    /// Moves the outbox into the store. Run twice, or cut short, it still leaves each record there once.
    pub(crate) fn reconcile(&self) -> Result<Vec<String>> {
        let mut moved = Vec::new();
        let next = |journal: &Connection| {
            journal.first(
                "SELECT record_id, envelope, artifacts FROM outbox WHERE envelope IS NOT NULL ORDER BY rowid LIMIT 1",
                [],
            )
        };
        while let Some::<(String, String, String)>((record_id, envelope, artifacts)) = self.journal.read(next)? {
            let artifacts: Vec<String> = serde_json::from_str(&artifacts)?;
            let artifacts: Vec<_> = artifacts
                .iter()
                .map(|text| BASE64_STANDARD.decode(text))
                .collect::<std::result::Result<_, _>>()
                .map_err(Error::tampered)?;
            let receipt = self.deliver(&record_id, &envelope, &artifacts)?;
            self.journal.write(|journal| {
                journal.run("UPDATE claims SET receipt = ? WHERE record_id = ?", [&receipt, &record_id])?;
                delivered(journal, &record_id, &receipt)
            })?;
            moved.push(record_id);
        }
        self.write_off_unfiled().map(|()| moved)
    }

    pub(crate) fn probe_store(&self, record_id: Option<&str>) -> Result<StoreState> {
        match self.with_store(|store| {
            store.require_writable().and_then(|()| record_id.map_or(Ok(false), |id| store.has_record(id)))
        }) {
            Ok(has_record) => Ok(if has_record { StoreState::HasRecord } else { StoreState::Ready }),
            Err(error) if error.code == "LEDGER_UNAVAILABLE" => Ok(StoreState::Down),
            Err(error) => Err(error),
        }
    }

    /// A place is held from the claim on, so that racing actions cannot overfill it.
    pub(crate) fn has_outbox_room(&self, journal: &Connection, record_id: Option<&str>) -> Result<bool> {
        let others: Option<(u32,)> =
            journal.first("SELECT count(*) FROM outbox WHERE record_id IS NOT ?", [record_id])?;
        Ok(others.is_some_and(|(others,)| others < self.config.outbox))
    }

    /// Artifacts first: a receipt says that all of it is durable.
    fn deliver(&self, record_id: &str, envelope: &str, artifacts: &[Vec<u8>]) -> Result<String> {
        self.with_store(|store| {
            artifacts.iter().try_for_each(|bytes| store.content.put(bytes).map(drop))?;
            store.append(RECORD, record_id, envelope)
        })
    }
}

fn delivered(journal: &Connection, record_id: &str, receipt: &str) -> Result<()> {
    journal.run("DELETE FROM outbox WHERE record_id = ?", [record_id])?;
    set_fact(journal, "receipt", receipt)
}
