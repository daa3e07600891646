//! What an attempt does between its `beforeEach` and `afterEach` hooks.

use futures::future::BoxFuture;
use readyproof_catalog::PlannedTest;

use crate::{
    call::Caller, cause::Cause, host::Host, outcome::EvidenceRecord, packet::TaskPacket, worker_report::WorkerReport,
};

pub trait Body: Sync {
    fn perform<'a>(
        &'a self,
        test: &'a PlannedTest,
        packet: &'a TaskPacket,
        caller: Caller<'a>,
    ) -> BoxFuture<'a, Performed>;

    /// What the host lacks for this body.
    fn gap(&self, _host: &dyn Host) -> Option<Cause> {
        None
    }

    /// Receives evidence as it is captured. The runner keeps only its digest.
    fn keep<'a>(&'a self, _test: &'a PlannedTest, _record: &'a EvidenceRecord, _bytes: &'a [u8]) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }

    /// Called for every attempt after the last hook of the run, even a cancelled one. Gives all that it finds wrong.
    fn check_cleanup<'a>(
        &'a self,
        _test: &'a PlannedTest,
        _packet: &'a TaskPacket,
        _caller: Caller<'a>,
    ) -> BoxFuture<'a, Vec<Cause>> {
        Box::pin(async { Vec::new() })
    }
}

#[derive(Default)]
pub struct Performed {
    /// `None` is a pass.
    pub cause: Option<Cause>,
    /// The steps were begun, and no report says how far they got.
    pub is_outcome_unknown: bool,
    pub worker: Option<WorkerReport>,
}
