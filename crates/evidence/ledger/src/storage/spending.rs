//! What each task has spent over all its runs, in millionths of a dollar.

use super::{database::params, journal::Journal};
use crate::error::Result;

impl Journal<'_> {
    pub fn spent(&self, task_id: &str) -> Result<i64> {
        Ok(self.database.value("SELECT micro_usd FROM spending WHERE task_id = ?", params![task_id])?.unwrap_or(0))
    }

    pub fn set_spent(&self, task_id: &str, micro_usd: i64) -> Result<()> {
        let sql =
            "INSERT INTO spending VALUES (?, ?) ON CONFLICT (task_id) DO UPDATE SET micro_usd = excluded.micro_usd";
        self.database.run(sql, params![task_id, micro_usd])
    }
}
