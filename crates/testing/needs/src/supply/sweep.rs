//! Removes what runs that have ended still owe.

use std::{collections::BTreeMap, sync::Arc};

use serde::Serialize;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::{
    owed::{Journal, Owed, journal_paths},
    scope::Scope,
    setting::Setting,
};

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SweepResult {
    /// Seen to be gone.
    pub removed: Vec<Debt>,
    pub left: Vec<Debt>,
    /// Records that cannot be read.
    pub problems: Vec<String>,
    /// How many runs were passed over because they are under way.
    pub live_runs: usize,
}

/// One making of one need.
#[derive(Serialize, TS)]
pub struct Debt {
    pub need: String,
    /// Those that are no secrets, by which a person can find it.
    pub values: BTreeMap<String, String>,
    pub problem: Option<String>,
}

/// `is_approved` says whether a person has approved a need as it is now. With `forgets`, what cannot be removed
/// is struck from the record.
pub async fn sweep(
    setting: Arc<Setting>,
    is_approved: &(dyn Fn(&str) -> bool + Sync),
    forgets: bool,
    stop: &CancellationToken,
) -> SweepResult {
    let mut result = SweepResult::default();
    for path in journal_paths(&setting.state) {
        let journal = match Journal::adopt(path) {
            Ok(Some(journal)) => Arc::new(journal),
            Ok(None) => {
                result.live_runs += 1;
                continue;
            }
            Err(problem) => {
                result.problems.push(problem);
                continue;
            }
        };
        let mut by_scope = BTreeMap::<_, Vec<_>>::new();
        for owed in journal.owed() {
            // What lasts for a run goes after what its attempts made.
            let is_for_run = setting.needs.find(&owed.need).is_some_and(|need| need.is_for_run());
            by_scope.entry((is_for_run, owed.scope.clone())).or_default().push(owed);
        }
        for ((_, id), owed) in by_scope {
            let scope = Scope::of_run(Arc::clone(&setting), &id, Arc::clone(&journal));
            for mut debt in sweep_scope(&scope, owed, is_approved, stop).await {
                if debt.problem.is_some() && forgets && !stop.is_cancelled() {
                    let forgotten = scope.settle(&debt.need).await;
                    debt.problem =
                        Some(forgotten.err().unwrap_or("it is no longer on record; remove it by hand".into()));
                }
                if debt.problem.is_none() { result.removed.push(debt) } else { result.left.push(debt) }
            }
        }
        journal.close();
    }
    result
}

async fn sweep_scope(
    scope: &Scope,
    all_owed: Vec<Owed>,
    is_approved: &(dyn Fn(&str) -> bool + Sync),
    stop: &CancellationToken,
) -> Vec<Debt> {
    let mut debts = Vec::new();
    for Owed { need, base_url, instances, seen_at, unseen_by, .. } in all_owed {
        let own_values = instances.get(&need).into_iter().flat_map(|instance| &instance.saved);
        let values = own_values
            .filter(|(_, value)| !value.is_secret)
            .map(|(key, value)| (key.clone(), value.text.clone()))
            .collect();
        let problem = if base_url != scope.setting.base_url.as_str() {
            Some(format!("it is on {base_url}; sweep with that as the base URL"))
        } else if !scope.setting.needs.find(&need).is_some_and(|need| need.is_owed()) {
            Some("the project file no longer says how to remove it".into())
        } else if !is_approved(&need) {
            Some("no approved scenario has this need; have a person run `readyproof approve`".into())
        } else {
            None
        };
        if problem.is_none() {
            scope.change_progress(&need, |progress| {
                progress.is_owed = true;
                progress.seen_at = seen_at;
                progress.unseen_by = unseen_by;
            });
            let mut known = scope.instances.lock();
            for (name, instance) in instances.into_iter().filter(|(name, _)| scope.setting.needs.find(name).is_some()) {
                // A need's own record has all that it saved.
                if name == need || !known.contains_key(&name) {
                    known.insert(name, instance);
                }
            }
        }
        debts.push(Debt { need, values, problem });
    }
    scope.finish(stop).await;
    for debt in debts.iter_mut().filter(|debt| debt.problem.is_none()) {
        debt.problem = scope.require_gone(&debt.need).err();
    }
    debts
}
