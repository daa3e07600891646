//! A normal run: the runtime performs the steps, and results go to the destinations.

use std::{collections::HashSet, path::Path};

use futures::{FutureExt, future::BoxFuture};
use readyproof_catalog::{Plan, PlannedTest, ValidCatalog};
use readyproof_json::Misuse;
use serde::Deserialize;

use crate::{
    body::{Body, Performed},
    call::Caller,
    cause::Cause,
    delivery::Delivery,
    host::Host,
    outcome::{EvidenceRecord, Outcome, Status},
    packet::TaskPacket,
    report::RunReport,
    run::{RunSetup, Workers},
    schedule::run,
    support::{Method, Support},
    worker_report::WorkerReport,
};

/// Relative destinations start from `base`.
pub async fn execute(plan: &Plan<'_>, base: &Path, support: &Support, setup: RunSetup<'_>) -> RunReport {
    let steps = Steps { delivery: Delivery::new(base, setup.run_id) };
    let record = run(plan, &steps, support, setup).await;
    steps.delivery.finish(&record).await
}

/// Unknown keys are refused, since a misspelt `testIds` would run everything.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ExecuteOptions {
    #[serde(default)]
    pub workers: Workers,
    test_ids: Option<Vec<String>>,
}

impl ExecuteOptions {
    /// The plan of the tests that these options select.
    pub fn plan<'c>(&self, catalog: &'c ValidCatalog) -> Result<Plan<'c>, Misuse> {
        let Some(test_ids) = &self.test_ids else {
            return Ok(catalog.plan(|_| true));
        };
        if let Some(index) = test_ids.iter().position(|id| catalog.test(id).is_none()) {
            let problem = format_args!("the catalog has no test `{}`", test_ids[index]);
            return Err(Misuse::invalid(format_args!("options.testIds[{index}]"), problem));
        }
        let selected: HashSet<_> = test_ids.iter().collect();
        Ok(catalog.plan(|test| selected.contains(&test.id)))
    }
}

struct Steps {
    delivery: Delivery,
}

impl Body for Steps {
    fn perform<'a>(
        &'a self,
        test: &'a PlannedTest,
        packet: &'a TaskPacket,
        caller: Caller<'a>,
    ) -> BoxFuture<'a, Performed> {
        async move {
            match caller.call(|| caller.host.execute(packet), test.execution_timeout_ms, Cause::Execute).await {
                Ok(outcome) => as_reported(outcome),
                Err(cause) => Performed { cause: Some(cause), is_outcome_unknown: true, worker: None },
            }
        }
        .boxed()
    }

    fn gap(&self, host: &dyn Host) -> Option<Cause> {
        if host.has_method(Method::Execute) { None } else { Some(Cause::ExecuteMissing) }
    }

    fn keep<'a>(&'a self, test: &'a PlannedTest, record: &'a EvidenceRecord, bytes: &'a [u8]) -> BoxFuture<'a, ()> {
        self.delivery.evidence(test, record, bytes).boxed()
    }
}

fn as_reported(Outcome { status, is_unknown, worker }: Outcome) -> Performed {
    let cause = match status {
        Status::Passed => None,
        Status::Failed => {
            Some(worker.as_ref().and_then(WorkerReport::failed_check).map_or(Cause::ReportedFailed, Cause::CheckFailed))
        }
        Status::Blocked => Some(Cause::ReportedBlocked(worker.as_ref().and_then(|worker| worker.problem.clone()))),
    };
    Performed { cause, is_outcome_unknown: is_unknown, worker }
}
