//! `sweep`: remove what runs that have ended still owe, by the needs that a person has approved.

use std::{collections::HashSet, path::PathBuf};

use readyproof_needs::{SweepResult, count_owed, sweep};
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::context::JobContext;
use crate::{
    error::{Error, Result},
    project::Project,
    scratchpad::Reader,
    status::ExitCode,
};

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProjectSweep {
    #[serde(flatten)]
    result: SweepResult,
    /// The private log.
    log: PathBuf,
    #[ts(type = "0 | 3")]
    exit_code: ExitCode,
}

pub(super) struct PlannedSweep {
    approved_needs: HashSet<String>,
    forgets: bool,
}

impl PlannedSweep {
    pub fn new(project: &Project, forgets: bool) -> Result<Self> {
        if project.base_url.is_none() {
            return Err(Error::usage("only what needs create is swept, and this project has no `baseUrl` or `needs`"));
        }
        let mut approved_needs = HashSet::new();
        if count_owed(&project.state) > 0 {
            let reader = Reader::open(project)?;
            for batch in project.batches(None)? {
                for state in batch.states(&reader)?.iter().filter(|state| state.approval.is_some()) {
                    approved_needs.extend(state.scenario.needs.keys().cloned());
                }
            }
        }
        Ok(Self { approved_needs, forgets })
    }

    pub fn has_approved_needs(&self) -> bool {
        !self.approved_needs.is_empty()
    }

    pub async fn perform(&self, context: &JobContext<'_>, log: PathBuf) -> ProjectSweep {
        let setting = context.needs.clone().expect("a project with a base URL has a setting for its needs");
        let stop = CancellationToken::new();
        let is_approved = |need: &str| self.approved_needs.contains(need);
        let until_interrupted = async {
            context.imported.cancellation.interrupted().await;
            stop.cancel();
            std::future::pending().await
        };
        let result = tokio::select! {
            result = sweep(setting, &is_approved, self.forgets, &stop) => result,
            never = until_interrupted => never,
        };
        let is_clean = result.left.is_empty() && result.problems.is_empty();
        ProjectSweep { result, log, exit_code: if is_clean { ExitCode::Fine } else { ExitCode::NotReady } }
    }
}
