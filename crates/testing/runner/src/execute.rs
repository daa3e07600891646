//! A normal run: the runtime performs the steps, and results go to the destinations.

use std::{collections::HashSet, path::Path, sync::atomic::Ordering};

use futures::{FutureExt, future::BoxFuture};
use readyproof_catalog::{Plan, ValidCatalog};
use readyproof_json::{Misuse, parse};
use serde::Deserialize;

use crate::{
    attempt::{Attempt, Body},
    call::{Caller, Cancellation},
    cause::{CallFailure, Cause},
    delivery::Delivery,
    host::{Call, Host, Reply},
    report::{EvidenceRecord, RunReport, Status},
    run::{Workers, new_id, run},
    support::{Method, Support},
};

/// Unknown keys are refused, since a misspelt `testIds` would run everything.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    #[serde(default)]
    workers: Workers,
    test_ids: Option<Vec<String>>,
}

pub async fn execute_catalog(
    catalog_json: &str,
    host_json: &str,
    options_json: &str,
    host: &dyn Host,
    cancellation: &Cancellation,
) -> Result<RunReport, Misuse> {
    let catalog = ValidCatalog::new(parse("catalog", catalog_json)?, "catalog")?;
    let Options { workers, test_ids } = parse("options", options_json)?;
    let plan = select(&catalog, test_ids)?;
    Ok(execute_plan(new_id(), &plan, Path::new(""), host, parse("host", host_json)?, workers, cancellation).await)
}

/// Relative destinations start from `base`.
pub async fn execute_plan<'p>(
    run_id: String,
    plan: &'p Plan<'p>,
    base: &Path,
    host: &dyn Host,
    support: Support,
    workers: Workers,
    cancellation: &Cancellation,
) -> RunReport {
    let steps = Steps(Delivery::new(base));
    let record = run(run_id, plan, &steps, host, support, workers, cancellation).await;
    steps.0.finish(&record).await
}

fn select(catalog: &ValidCatalog, test_ids: Option<Vec<String>>) -> Result<Plan<'_>, Misuse> {
    let Some(test_ids) = test_ids else {
        return Ok(catalog.plan(|_| true));
    };
    let known: HashSet<_> = catalog.tests().iter().map(|test| &test.id).collect();
    if let Some(index) = test_ids.iter().position(|id| !known.contains(id)) {
        let problem = format_args!("the catalog has no test `{}`", test_ids[index]);
        return Err(Misuse::invalid(format_args!("options.testIds[{index}]"), problem));
    }
    let selected: HashSet<_> = test_ids.iter().collect();
    Ok(catalog.plan(|test| selected.contains(&test.id)))
}

struct Steps(Delivery);

impl Body for Steps {
    fn perform<'a>(&'a self, attempt: &'a Attempt<'a>, caller: Caller<'a>) -> BoxFuture<'a, Result<(), Cause>> {
        async move {
            let call = Call::Execute { packet: &attempt.packet };
            attempt.are_steps_unaccounted.store(true, Ordering::Relaxed);
            let reply = caller.call(call, attempt.test.execution_timeout_ms, Cause::Execute).await?;
            let Reply::Outcome { status, is_unknown, worker } = reply else {
                return Err(Cause::Execute(CallFailure::Malformed));
            };
            attempt.are_steps_unaccounted.store(is_unknown, Ordering::Relaxed);
            let worker = worker.map(|worker| attempt.worker.get_or_init(|| worker));
            match status {
                Status::Passed => Ok(()),
                Status::Failed => Err(Cause::ReportedFailed),
                Status::Blocked | Status::Skipped => {
                    Err(Cause::ReportedBlocked(worker.and_then(|worker| worker.problem.clone())))
                }
            }
        }
        .boxed()
    }

    fn gap(&self, support: &Support) -> Option<Cause> {
        (!support.runtime.methods.contains(&Method::Execute)).then_some(Cause::ExecuteMissing)
    }

    fn keep<'a>(&'a self, attempt: &'a Attempt<'a>, record: &'a EvidenceRecord, bytes: &'a [u8]) -> BoxFuture<'a, ()> {
        self.0.evidence(attempt, record, bytes).boxed()
    }
}
