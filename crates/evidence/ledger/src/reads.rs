//! Reads that may fail for a moment: three attempts, counted before each is made, then a person.

use jiff::SignedDuration;
use readyproof_evidence_model::Task;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Ledger, database::Queries, error::Result, journal::spend};

/// The wait before each attempt.
const BACKOFF_MS: [i64; 3] = [0, 100, 400];

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Turn {
    /// Wait, then try. The attempt must end within `remaining_ms` of that.
    Attempt {
        wait_ms: u64,
        remaining_ms: u64,
    },
    Queued {
        reason: String,
    },
}

impl Ledger {
    pub(crate) fn begin_read(&self, task: &Task, name: &str, cost_usd: f64) -> Result<Turn> {
        self.journal.write(|journal| {
            let ids = (&task.task_id, &task.run_id, name);
            let row = journal
                .first("SELECT attempts, queued FROM reads WHERE task_id = ? AND run_id = ? AND name = ?", ids)?;
            let (attempts, queued): (u32, Option<String>) = row.unwrap_or_default();
            let remaining = self.now(journal)?.duration_until(task.deadline);
            let wait = BACKOFF_MS.get(attempts as usize).copied().map(SignedDuration::from_millis);
            let turn = match (queued, wait) {
                (Some(reason), _) => Turn::Queued { reason },
                (None, None) => Turn::Queued { reason: "attempts-exhausted".into() },
                (None, Some(wait)) if wait >= remaining => Turn::Queued { reason: "deadline-passed".into() },
                (None, Some(_)) if !spend(journal, task, cost_usd)? => {
                    Turn::Queued { reason: "budget-exhausted".into() }
                }
                (None, Some(wait)) => Turn::Attempt {
                    wait_ms: wait.as_millis() as u64,
                    remaining_ms: (remaining - wait).as_millis() as u64,
                },
            };
            let (attempts, queued) =
                if let Turn::Queued { reason } = &turn { (attempts, Some(reason)) } else { (attempts + 1, None) };
            journal
                .run("INSERT OR REPLACE INTO reads VALUES (?, ?, ?, ?, ?)", (ids.0, ids.1, name, attempts, queued))?;
            Ok(turn)
        })
    }

    /// For a read that worked, which also takes the task's earlier runs of it out of the manual queue.
    /// A failure needs no call: the next `begin_read` finds it counted.
    pub(crate) fn end_read(&self, task: &Task, name: &str) -> Result<()> {
        self.journal.write(|journal| {
            journal
                .run(
                    "DELETE FROM reads WHERE task_id = ?1 AND name = ?3 AND (run_id = ?2 OR queued IS NOT NULL OR attempts >= ?4)",
                    (&task.task_id, &task.run_id, name, BACKOFF_MS.len() as u32),
                )
                .map(drop)
        })
    }

    /// All that waits for a person.
    pub(crate) fn manual_queue(&self) -> Result<Vec<Value>> {
        self.journal.read(|journal| {
            // A third attempt that never reported back is as good as failed.
            let reads: Vec<(String, String, String, u32, Option<String>)> = journal.rows("SELECT * FROM reads WHERE queued IS NOT NULL OR attempts >= ?", [BACKOFF_MS.len() as u32])?;
            let claims: Vec<(String, String, String, String)> = journal.rows("SELECT task_id, key, state, owner FROM claims WHERE state IN ('running', 'unknown')", [])?;
            let waiting: Vec<(String,)> = journal.rows("SELECT record_id FROM outbox WHERE envelope IS NOT NULL", [])?;
            let reads = reads.into_iter().map(|(task_id, run_id, name, attempts, reason)| {
                json!({ "kind": "read", "subject": name, "task_id": task_id, "run_id": run_id, "attempts": attempts, "reason": reason.unwrap_or("attempts-exhausted".into()) })
            });
            let doubts = claims.into_iter().filter(|(.., state, owner)| self.is_in_doubt(state, owner));
            let doubts = doubts.map(|(task_id, key, ..)| json!({ "kind": "action", "subject": key, "task_id": task_id, "reason": "unknown" }));
            let waiting = waiting.into_iter().map(|(record_id,)| json!({ "kind": "record", "subject": record_id, "reason": "in-outbox" }));
            let unfiled = self.unfiled(journal)?.into_keys();
            let unfiled = unfiled.map(|record_id| json!({ "kind": "record", "subject": record_id, "reason": "never-filed" }));
            Ok(reads.chain(doubts).chain(waiting).chain(unfiled).collect())
        })
    }
}
