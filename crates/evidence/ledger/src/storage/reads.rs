//! How often each named read of a run has been tried.

use std::fmt;

use readyproof_evidence_model::Task;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    database::{Named, Row, params},
    journal::Journal,
};
use crate::error::Result;

/// Why something waits for a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum QueueReason {
    AttemptsExhausted,
    DeadlinePassed,
    BudgetExhausted,
    /// Nobody knows whether the action happened.
    Unknown,
    InOutbox,
    /// Its run died before it filed the record.
    NeverFiled,
    Unavailable,
}

pub struct ReadAttempts {
    pub task_id: String,
    pub run_id: String,
    pub name: String,
    pub count: u32,
    /// Set once it is in the manual queue.
    pub queued: Option<QueueReason>,
}

fn read_attempts(row: &mut Row) -> Result<ReadAttempts> {
    Ok(ReadAttempts {
        task_id: row.take()?,
        run_id: row.take()?,
        name: row.take()?,
        count: row.take()?,
        queued: row.take::<Option<Named<QueueReason>>>()?.map(|reason| reason.0),
    })
}

impl Journal<'_> {
    /// A read that has not been tried has a count of 0.
    pub fn read_attempts(&self, task: &Task, name: &str) -> Result<ReadAttempts> {
        let sql =
            "SELECT task_id, run_id, name, attempts, queued FROM reads WHERE task_id = ? AND run_id = ? AND name = ?";
        let found = self.database.first(sql, params![&task.task_id, &task.run_id, name], read_attempts)?;
        Ok(found.unwrap_or_else(|| ReadAttempts {
            task_id: task.task_id.clone(),
            run_id: task.run_id.clone(),
            name: name.into(),
            count: 0,
            queued: None,
        }))
    }

    pub fn set_read_attempts(&self, attempts: &ReadAttempts) -> Result<()> {
        let ReadAttempts { task_id, run_id, name, count, queued } = attempts;
        let sql = "INSERT INTO reads VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT (task_id, run_id, name) DO UPDATE SET attempts = excluded.attempts, queued = excluded.queued";
        self.database.run(sql, params![task_id, run_id, name, count, queued.map(Named)])
    }

    /// Those that are queued, or have used all their attempts.
    pub fn failed_reads(&self, max_attempts: u32) -> Result<Vec<ReadAttempts>> {
        let sql = "SELECT task_id, run_id, name, attempts, queued FROM reads WHERE queued IS NOT NULL OR attempts >= ?";
        self.database.rows(sql, params![max_attempts], read_attempts)
    }

    /// Forgets this run's attempts at the read, and the failed reads of that name in the task's other runs.
    pub fn forget_read(&self, task: &Task, name: &str, max_attempts: u32) -> Result<()> {
        self.database.run(
            "DELETE FROM reads WHERE task_id = ? AND name = ? AND (run_id = ? OR queued IS NOT NULL OR attempts >= ?)",
            params![&task.task_id, name, &task.run_id, max_attempts],
        )
    }
}

impl fmt::Display for QueueReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
