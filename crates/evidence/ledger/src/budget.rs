//! A task's budget, which all its runs share.

use readyproof_evidence_model::Task;

use crate::{error::Result, storage::Journal};

/// Spends `cost_usd` if the budget has room for it, and says whether it had.
pub fn try_spend(journal: &Journal, task: &Task, cost_usd: f64) -> Result<bool> {
    if cost_usd == 0.0 {
        return Ok(true);
    }
    let total = journal.spent(&task.task_id)?.saturating_add(in_micro_usd(cost_usd));
    // A negative cost would give money back.
    let has_room = cost_usd > 0.0 && total <= in_micro_usd(task.budget_usd);
    if has_room {
        journal.set_spent(&task.task_id, total)?;
    }
    Ok(has_room)
}

fn in_micro_usd(usd: f64) -> i64 {
    (usd * 1e6).round() as i64
}
