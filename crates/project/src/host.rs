//! The host of a job: the imported module, with the project file's worker and probes in front of it.

use std::{collections::HashMap, future::ready, sync::Arc, time::Instant};

use futures::{FutureExt, future::BoxFuture};
use readyproof_runner::{Call, ContextWatch, EvidenceRecord, Host, PendingCall, Reply, TaskPacket};
use readyproof_worker::{Access, Packet, Probe};
use tokio_util::sync::CancellationToken;

use crate::{
    gated::GatedRun,
    job::{Imported, Job},
    results::Results,
};

pub struct ProjectHost<'a> {
    job: &'a Job,
    imported: &'a Imported<'a>,
    results: &'a Results,
    access: Arc<Access>,
    probes: HashMap<(&'a str, &'a str), &'a Probe>,
    gate: Option<&'a GatedRun>,
}

impl<'a> ProjectHost<'a> {
    pub fn new(job: &'a Job, imported: &'a Imported<'a>, results: &'a Results, gate: Option<&'a GatedRun>) -> Self {
        let (file, root) = (&job.project.file, &job.project.root);
        let access =
            file.worker.as_ref().map_or_else(|| Access::of_coordinator(root.clone()), |worker| worker.access(root));
        let probes = file.scenarios.iter().flat_map(|scenario| {
            scenario
                .bindings
                .iter()
                .filter_map(|binding| Some(((scenario.id(), binding.id.as_str()), binding.probe.as_ref()?)))
        });
        Self { job, imported, results, access: Arc::new(access), probes: probes.collect(), gate }
    }

    /// `None` leaves the call to the imported host.
    fn answer_here(&self, call: &Call) -> Option<PendingCall> {
        let (access, log, stop) = (Arc::clone(&self.access), self.job.log.clone(), CancellationToken::new());
        let aborter = stop.clone();
        // Spawned, so that it winds down even if the runner stops waiting for it.
        let task = match *call {
            Call::Execute { packet } => {
                let (worker, packet) = (self.job.project.file.worker.clone()?, Packet::from(packet));
                tokio::spawn(async move {
                    let outcome = worker.execute(&packet, &access, &log, &stop).await;
                    Reply::Outcome { status: outcome.status, worker: Some(outcome.report) }
                })
            }
            Call::Probe { packet, binding } => {
                let id = binding["id"].as_str()?.to_owned();
                let (probe, packet) =
                    ((*self.probes.get(&(packet.test_id, id.as_str()))?).clone(), Packet::from(packet));
                tokio::spawn(async move {
                    probe
                        .observe(&packet, &id, &access, &log, &stop)
                        .await
                        .map_or_else(Reply::Unmet, |()| Reply::Probed { passed: true })
                })
            }
            _ => return None,
        };
        Some(PendingCall {
            taken_up: ready(Instant::now()).boxed(),
            reply: task.map(|reply| reply.unwrap_or(Reply::Threw)).boxed(),
            abort: Box::new(move || aborter.cancel()),
        })
    }
}

impl Host for ProjectHost<'_> {
    fn start(&self, call: &Call) -> PendingCall {
        self.answer_here(call).unwrap_or_else(|| self.imported.host.start(call))
    }

    fn admit<'a>(&'a self, packet: &'a TaskPacket<'a>) -> BoxFuture<'a, Result<(), String>> {
        let retry = if packet.attempt > 1 { format!(" (attempt {})", packet.attempt) } else { String::new() };
        (self.imported.progress)(format!("Starting {}{retry}", packet.test_id));
        self.gate.map_or(async { Ok(()) }.boxed(), |gate| gate.admit(packet).boxed())
    }

    fn captured(&self, packet: &TaskPacket, record: &EvidenceRecord, bytes: &[u8]) {
        self.results.keep_image(packet.test_id, record, bytes);
        self.gate.inspect(|gate| gate.keep(packet, &record.kind, bytes));
    }

    fn ended(&self, packet: &TaskPacket) {
        self.gate.inspect(|gate| gate.attempt_ended(packet));
    }

    fn watch(&self, context_id: &str) -> Option<Arc<dyn ContextWatch>> {
        self.imported.host.watch(context_id)
    }
}
