//! The host of a job: the imported module, with the project file's worker and probes in front of it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use readyproof_runner::{Call, ContextWatch, Host, PendingCall, Reply, TaskPacket};
use readyproof_worker::{Access, Packet, Probe};
use tokio_util::sync::CancellationToken;

use crate::{
    job::{Job, Session},
    results::Results,
};

pub struct ProjectHost<'a> {
    job: &'a Job,
    session: &'a Session<'a>,
    results: &'a Results,
    access: Arc<Access>,
    probes: HashMap<(&'a str, &'a str), &'a Probe>,
    announced: Mutex<HashSet<String>>,
}

impl<'a> ProjectHost<'a> {
    pub fn new(job: &'a Job, session: &'a Session<'a>, results: &'a Results) -> Self {
        let (file, root) = (&job.project.file, &job.project.root);
        let access =
            file.worker.as_ref().map_or_else(|| Access::of_coordinator(root.clone()), |worker| worker.access(root));
        let probes = file.scenarios.iter().flat_map(|scenario| {
            scenario
                .bindings
                .iter()
                .filter_map(|binding| Some(((scenario.id(), binding.id.as_str()), binding.probe.as_ref()?)))
        });
        Self { job, session, results, access: Arc::new(access), probes: probes.collect(), announced: Mutex::default() }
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
            reply: task.map(|reply| reply.unwrap_or(Reply::Threw)).boxed(),
            abort: Box::new(move || aborter.cancel()),
        })
    }

    fn announce(&self, packet: &TaskPacket) {
        if self.announced.lock().insert(packet.attempt_id.clone()) {
            let retry = if packet.attempt > 1 { format!(" (attempt {})", packet.attempt) } else { String::new() };
            (self.session.progress)(format!("Starting {}{retry}", packet.test_id));
        }
    }
}

impl Host for ProjectHost<'_> {
    fn start<'a>(&'a self, call: &'a Call<'a>) -> BoxFuture<'a, PendingCall> {
        async move {
            call.packet().into_iter().for_each(|packet| self.announce(packet));
            if let Some(pending) = self.answer_here(call) {
                return pending;
            }
            let mut pending = self.session.host.start(call).await;
            if let Call::CaptureEvidence { packet, .. } = call {
                let keep = self.results.image_keeper(packet.test_id);
                pending.reply = pending.reply.inspect(keep).boxed();
            }
            pending
        }
        .boxed()
    }

    fn watch(&self, context_id: &str) -> Option<Arc<dyn ContextWatch>> {
        self.session.host.watch(context_id)
    }
}
