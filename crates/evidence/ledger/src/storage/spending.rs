//! What each task has spent over all its runs, in millionths of a dollar.

use super::{database::Queries, journal::Journal};
use crate::error::Result;

impl Journal<'_> {
    pub fn spent(&self, task_id: &str) -> Result<i64> {
        Ok(self.database.value("SELECT micro_usd FROM spending WHERE task_id = ?", [task_id])?.unwrap_or(0))
    }

    pub fn set_spent(&self, task_id: &str, micro_usd: i64) -> Result<()> {
        self.database.run("INSERT OR REPLACE INTO spending VALUES (?, ?)", (task_id, micro_usd))
    }
}
