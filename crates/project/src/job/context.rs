//! What a verification and a run both work with, once the host has been imported.

use std::sync::Arc;

use readyproof_evidence_ledger::Waiting;
use readyproof_needs::{Functions, NeedsHost, NeedsRun, Setting};
use readyproof_readiness::Prober;
use readyproof_runner::{Cancellation, Host, RuntimeDeclaration, Workers};
use readyproof_worker::{OwnAgent, PreparedWorker, ProbeTools};

use super::progress::ProgressSink;
use crate::project::Project;

/// The imported host, and the means to stop and follow the job.
pub struct Imported<'a> {
    pub host: &'a dyn Host,
    pub prober: &'a dyn Prober,
    pub functions: Arc<dyn Functions>,
    /// What the host's own runtime declares, if the plan asked for it.
    pub runtime: Option<RuntimeDeclaration>,
    pub cancellation: Arc<Cancellation>,
    pub progress: ProgressSink,
    /// Only a job that is for the user's own agent calls it.
    pub own_agent: OwnAgent,
}

pub(super) struct JobContext<'a> {
    pub project: &'a Project,
    pub imported: Imported<'a>,
    /// The imported host, with the project's browser and worker in front of it.
    pub host: &'a dyn Host,
    /// Ready-made probes get the worker's own access.
    pub probe_tools: ProbeTools,
    pub workers: Workers,
    /// `None` in a project that has no base URL.
    pub needs: Option<Arc<Setting>>,
    pub worker: Option<Arc<PreparedWorker>>,
}

impl JobContext<'_> {
    /// What answers the hooks and bindings of the needs in one run.
    pub fn needs_host<'h>(&'h self, prober: &'h dyn Prober) -> Option<NeedsHost<'h>> {
        let run = NeedsRun::new(self.needs.clone()?, Arc::clone(&self.project.needs.of_tests));
        Some(NeedsHost { run, host: self.host, prober })
    }

    /// A wait for the ledger shows as progress, and ends with the job.
    pub fn waiting(&self) -> Waiting {
        let print_line = Arc::clone(&self.imported.progress.print_line);
        let cancellation = Arc::clone(&self.imported.cancellation);
        Waiting::new(move |line| print_line(line), move || cancellation.interruption().is_some())
    }
}
