//! Observes a binding with its ready-made probe, or else with the host's `probe`.

use std::collections::HashMap;

use readyproof_readiness::{Binding, Prober};
use readyproof_runner::{CallFailure, PendingCall, TaskPacket};
use readyproof_worker::{Aim, Probe};

use super::context::JobContext;
use crate::batch::Batch;

pub(super) struct BatchProber<'a> {
    context: &'a JobContext<'a>,
    /// By test id and binding id.
    ready_made: HashMap<(&'a str, &'a str), &'a Probe>,
}

impl<'a> BatchProber<'a> {
    pub fn new(context: &'a JobContext, batch: &'a Batch) -> Self {
        let mut ready_made = HashMap::new();
        for scenario in &batch.scenarios {
            for binding in &scenario.bindings {
                if let Some(probe) = &binding.probe {
                    ready_made.insert((scenario.id(), binding.id.as_str()), probe);
                }
            }
        }
        Self { context, ready_made }
    }

    fn start(&self, probe: &Probe, aim: Aim, packet: &TaskPacket, binding: &Binding) -> PendingCall<()> {
        let probe = probe.clone();
        let packet = packet.clone();
        let binding_id = binding.id.to_string();
        let tools = self.context.probe_tools.clone();
        PendingCall::spawn(|stop| async move {
            let observed = probe.observe(aim, &packet, &binding_id, &tools, &stop).await;
            observed.map_err(match aim {
                Aim::Pass => CallFailure::Unmet,
                Aim::NotYet => CallFailure::CannotFail,
            })
        })
    }
}

impl Prober for BatchProber<'_> {
    fn probe(&self, packet: &TaskPacket, binding: &Binding) -> PendingCall<()> {
        match self.ready_made.get(&(&packet.test_id, &binding.id)) {
            Some(probe) => self.start(probe, Aim::Pass, packet, binding),
            None => self.context.imported.prober.probe(packet, binding),
        }
    }

    fn probe_before_teardown<'a>(
        &'a self,
        packet: &'a TaskPacket,
        binding: &'a Binding,
    ) -> Option<Box<dyn FnOnce() -> PendingCall<()> + Send + 'a>> {
        let probe = self.ready_made.get(&(&packet.test_id, &binding.id))?;
        Some(Box::new(|| self.start(probe, Aim::NotYet, packet, binding)))
    }
}
