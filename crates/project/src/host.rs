//! The host of a job: the imported module, with the project file's worker and probes in front of it.

use std::{collections::HashMap, future::ready, sync::Arc, time::Instant};

use futures::{FutureExt, future::BoxFuture};
use readyproof_exec::Access;
use readyproof_runner::{Call, ContextWatch, EvidenceRecord, Host, PendingCall, Reply, TaskPacket};
use readyproof_worker::{Aim, Packet, Probe};
use tokio_util::sync::CancellationToken;

use crate::{
    Project,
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
        let Project { file, root, environment, .. } = &*job.project;
        let access = match &file.worker {
            Some(worker) => worker.access(environment, root),
            None => Access::of_coordinator(environment, root.clone()),
        };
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
        let probe = |aim, packet: &TaskPacket, binding_id: &str| {
            let probe = (*self.probes.get(&(packet.test_id, binding_id))?).clone();
            let (packet, binding_id) = (Packet::from(packet), binding_id.to_owned());
            let (access, log, stop) = (Arc::clone(&access), log.clone(), stop.clone());
            Some(tokio::spawn(async move {
                let observed = probe.observe(aim, &packet, &binding_id, &access, &log, &stop).await;
                observed.map_or_else(Reply::Unmet, |()| Reply::Probed { passed: true })
            }))
        };
        // Spawned, so that it winds down even if the runner stops waiting for it.
        let task = match *call {
            Call::Execute { packet } => {
                let (worker, packet) = (self.job.project.file.worker.clone()?, Packet::from(packet));
                let redactor = self.job.project.redactor().clone();
                tokio::spawn(async move {
                    let outcome = worker.execute(&packet, &access, &redactor, &log, &stop).await;
                    Reply::Outcome {
                        status: outcome.status,
                        is_unknown: outcome.is_unknown,
                        worker: Some(outcome.report),
                    }
                })
            }
            Call::Probe { packet, binding } => probe(Aim::Pass, packet, binding["id"].as_str()?)?,
            Call::ProbeBeforeTeardown { packet, binding_id } => probe(Aim::NotYet, packet, binding_id)?,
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

    fn ended(&self, packet: &TaskPacket, is_outcome_known: bool) {
        self.gate.inspect(|gate| gate.attempt_ended(packet, is_outcome_known));
    }

    /// Behind the gate, an effect must not happen twice.
    fn retries_unknown_outcomes(&self) -> bool {
        self.gate.is_none()
    }

    fn probes_before_teardown(&self, test_id: &str, binding_id: &str) -> bool {
        self.probes.contains_key(&(test_id, binding_id))
    }

    fn redact(&self, text: &str) -> String {
        self.job.project.redact(text)
    }

    fn watch(&self, context_id: &str) -> Option<Arc<dyn ContextWatch>> {
        self.imported.host.watch(context_id)
    }
}
