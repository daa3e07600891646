//! Reads that may fail for a moment: three attempts, counted before each is made, then a person.

use std::time::Duration;

use readyproof_evidence_model::Task;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    budget::try_spend,
    error::Result,
    ledger::Ledger,
    storage::{Journal, QueueReason, ReadAttempts},
};

/// The wait before each attempt.
const BACKOFF: [Duration; 3] = [Duration::ZERO, Duration::from_millis(100), Duration::from_millis(400)];
pub const MAX_ATTEMPTS: u32 = BACKOFF.len() as u32;
const DEFAULT_TIMEOUT_MS: f64 = 30_000.0;
/// JavaScript fires a longer timer at once.
const LONGEST_TIMEOUT_MS: f64 = i32::MAX as f64;

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ReadOptions {
    pub task: Task,
    /// Attempts are counted for each name in each run.
    pub name: String,
    /// Of each attempt.
    pub cost_usd: Option<f64>,
    /// For each attempt. @default 30000
    pub timeout_ms: Option<f64>,
}

/// What a reader is to do next.
#[derive(Serialize, TS)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum ReadTurn {
    /// Try now, and give up after this long.
    Attempt {
        timeout_ms: f64,
    },
    Queued {
        reason: QueueReason,
    },
}

/// An attempt that has been counted and paid for.
struct Attempt {
    wait: Duration,
    /// From the end of the wait to the task's deadline.
    time_left: Duration,
}

impl Ledger {
    /// Counts an attempt, and waits until it may be made. A failed attempt needs no report: call this again.
    pub async fn begin_read(&self, options: &ReadOptions) -> Result<ReadTurn> {
        let next = self.storage.write(|journal| {
            let mut attempts = journal.read_attempts(&options.task, &options.name)?;
            let next = self.next_attempt(journal, options, &attempts)?;
            match next {
                Ok(_) => attempts.count += 1,
                Err(reason) => attempts.queued = Some(reason),
            }
            journal.set_read_attempts(&attempts)?;
            Ok(next)
        });
        let next = next.inspect_err(|error| _ = self.note_if_down(error))?;
        let Attempt { wait, time_left } = match next {
            Ok(attempt) => attempt,
            Err(reason) => return Ok(ReadTurn::Queued { reason }),
        };
        tokio::time::sleep(wait).await;
        let asked_ms = options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS);
        Ok(ReadTurn::Attempt { timeout_ms: asked_ms.min(time_left.as_millis() as f64).min(LONGEST_TIMEOUT_MS) })
    }

    /// For a read that worked. It also takes the task's earlier runs of that read out of the manual queue.
    pub fn end_read(&self, task: &Task, name: &str) -> Result<()> {
        self.storage.write(|journal| journal.forget_read(task, name, MAX_ATTEMPTS))
    }

    /// The inner error is why the read goes to the manual queue instead.
    fn next_attempt(
        &self,
        journal: &Journal,
        options: &ReadOptions,
        so_far: &ReadAttempts,
    ) -> Result<std::result::Result<Attempt, QueueReason>> {
        if let Some(reason) = so_far.queued {
            return Ok(Err(reason));
        }
        let Some(&wait) = BACKOFF.get(so_far.count as usize) else {
            return Ok(Err(QueueReason::AttemptsExhausted));
        };
        let until_deadline = self.gate_time(journal)?.duration_until(options.task.deadline);
        let time_left = Duration::try_from(until_deadline).unwrap_or_default().saturating_sub(wait);
        if time_left.is_zero() {
            return Ok(Err(QueueReason::DeadlinePassed));
        }
        if !try_spend(journal, &options.task, options.cost_usd.unwrap_or(0.0))? {
            return Ok(Err(QueueReason::BudgetExhausted));
        }
        Ok(Ok(Attempt { wait, time_left }))
    }
}
