//! Approved verification: an ordinary run whose steps are replaced by probes.

use std::collections::HashMap;

use futures::{FutureExt, StreamExt, future::BoxFuture, stream};
use readyproof_json::{Misuse, parse};
use readyproof_runner::{
    Attempt, Body, Call, CallFailure, Caller, Cancellation, Cause, Host, Reply, RunRecord, RunReport, TestRecord,
    Workers, new_id, run,
};
use serde::{Deserialize, Serialize};

use crate::{
    approval,
    inspect::Inspection,
    observation::Observation,
    request::{Binding, Request, Scenario},
    review::{Reason, Review, Status},
};

/// The JSON text of each of the caller's arguments.
pub struct VerifyInput<'a> {
    pub request: &'a str,
    pub host: &'a str,
    pub approval: &'a str,
    pub options: &'a str,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    #[serde(default)]
    workers: Workers,
}

#[derive(Serialize)]
pub struct Verification {
    pub review: Review,
    pub observations: Vec<Observation>,
    /// The attempts, for their durations and evidence. Their statuses leave out the last probes.
    #[serde(skip)]
    pub attempts: RunReport,
}

pub async fn verify(
    input: VerifyInput<'_>,
    host: &dyn Host,
    cancellation: &Cancellation,
) -> Result<Verification, Misuse> {
    let request = Request::parse(input.request)?;
    let inspection = Inspection::new(&request, input.host)?;
    let Options { workers } = parse("options", input.options)?;
    let approved = approval::check(input.approval, &request, &inspection.review_id)?;

    let eligible = request.scenarios.iter().zip(inspection.review(&[]).scenarios);
    let eligible = eligible.filter(|(_, review)| review.status == Status::Pending);
    let probes =
        Probes { scenarios: eligible.map(|(scenario, _)| (scenario.test_id.as_str(), scenario)).collect(), host };
    let mut plan = request.catalog.plan(|test| probes.scenarios.contains_key(test.id.as_str()));
    plan.root.update_tests(&|test| (test.retries, test.steps, test.expectations) = (0, &[], &[]));

    let record = run(new_id(), &plan, &probes, host, parse("host", input.host)?, workers, cancellation).await;
    let own_causes: HashMap<_, _> = stream::iter(0..record.tests.len())
        .map(|index| probes.conclude(&record.tests[index]))
        .buffer_unordered(workers.count())
        .collect()
        .await;
    // Read last, so that a cancellation during the final probes still counts.
    let batch_causes = batch_causes(&record, cancellation);

    let mut observations = Vec::new();
    let mut reasons = HashMap::new();
    for scenario in &request.scenarios {
        let Some(test) = record.tests.iter().find(|record| record.test.id == scenario.test_id) else { continue };
        let attempt = test.attempts.first();
        let mut causes = Vec::new();
        for cause in own_causes[test.test.id].iter().chain(&batch_causes) {
            if !causes.contains(&cause) {
                causes.push(cause);
            }
        }
        let attempt_id = attempt.map_or_else(new_id, |attempt| attempt.packet.attempt_id.clone());
        observations.extend(scenario.bindings.iter().map(|binding| Observation {
            review_id: inspection.review_id.clone(),
            test_id: scenario.test_id.clone(),
            binding_id: binding.id.clone(),
            run_id: record.run_id.clone(),
            attempt_id: attempt_id.clone(),
            context_id: attempt.and_then(|attempt| attempt.packet.context_id.clone()),
            passed: causes.is_empty(),
            evidence: approved.evidence.clone(),
        }));
        if !causes.is_empty() {
            reasons.insert(&scenario.test_id, explain(scenario, &causes, attempt));
        }
    }

    // Statuses come from the observations alone, so inspecting them again gives the same ones.
    let mut review = inspection.review(&observations);
    for scenario in &mut review.scenarios {
        if let Some(reasons) = reasons.remove(&scenario.test_id) {
            scenario.reasons = reasons;
        }
    }
    Ok(Verification { review, observations, attempts: record.report(Vec::new()) })
}

/// What fails the whole batch: the first thing that went wrong, and every cleanup that failed.
fn batch_causes(record: &RunRecord, cancellation: &Cancellation) -> Vec<Cause> {
    let Some((first, others)) = record.failures.split_first() else {
        return cancellation.interruption().map(Cause::Interrupted).into_iter().collect();
    };
    let cleanups = others.iter().filter(|failure| failure.phase.is_after());
    [first].into_iter().chain(cleanups).map(|failure| failure.cause.clone()).collect()
}

fn explain(scenario: &Scenario, causes: &[&Cause], attempt: Option<&Attempt>) -> Vec<Reason> {
    let mut reasons: Vec<_> = causes.iter().map(|cause| Reason::from_cause(cause, scenario)).collect();
    if let Some(attempt) = attempt
        && !attempt.refused_origins.is_empty()
        && !matches!(attempt.cause, Some(Cause::Context(_)))
    {
        let origins = attempt.refused_origins.join(", ");
        let message =
            format!("requests to {origins} were refused; if the page needs them, add them to the runtime's `origins`");
        reasons.push(Reason::new(Status::Blocked, "REQUESTS_REFUSED", message));
    }
    reasons
}

struct Probes<'r> {
    /// The eligible ones, by test id.
    scenarios: HashMap<&'r str, &'r Scenario>,
    host: &'r dyn Host,
}

impl Body for Probes<'_> {
    fn perform<'a>(&'a self, attempt: &'a Attempt<'a>, caller: Caller<'a>) -> BoxFuture<'a, Result<(), Cause>> {
        async move {
            let bindings = &self.scenarios[attempt.test.id].bindings;
            for binding in bindings {
                if !binding.is_probed_after_run() {
                    probe(attempt, binding, caller).await?;
                }
            }
            // Last, since an action's probe may be what makes the data.
            for binding in bindings {
                if binding.is_about_teardown() && self.host.probes_before_teardown(attempt.test.id, &binding.id) {
                    probe_before_teardown(attempt, binding, caller).await?;
                }
            }
            Ok(())
        }
        .boxed()
    }
}

impl Probes<'_> {
    /// Runs the probes that waited for the run to end. Gives the test's first cause, and then every
    /// failure of its cleanup.
    async fn conclude<'p>(&self, record: &TestRecord<'p>) -> (&'p str, Vec<Cause>) {
        let mut causes: Vec<_> = record.cause().cloned().into_iter().collect();
        for attempt in &record.attempts {
            causes.extend(attempt.cleanup_failures.iter().cloned());
            for binding in &self.scenarios[record.test.id].bindings {
                if binding.is_probed_after_run() {
                    causes.extend(probe(attempt, binding, Caller::for_cleanup(self.host)).await.err());
                }
            }
        }
        (record.test.id, causes)
    }
}

async fn probe_before_teardown(attempt: &Attempt<'_>, binding: &Binding, caller: Caller<'_>) -> Result<(), Cause> {
    let blame = |failure| {
        let failure = match failure {
            CallFailure::Unmet(reason) => CallFailure::CannotFail(reason),
            other => other,
        };
        Cause::Probe { binding_id: binding.id.clone(), failure }
    };
    let call = Call::ProbeBeforeTeardown { packet: &attempt.packet, binding_id: &binding.id };
    caller.call(call, attempt.test.timeout_ms, blame).await.map(drop)
}

async fn probe(attempt: &Attempt<'_>, binding: &Binding, caller: Caller<'_>) -> Result<(), Cause> {
    let blame = |failure| Cause::Probe { binding_id: binding.id.clone(), failure };
    let call = Call::Probe { packet: &attempt.packet, binding: &serde_json::json!(binding) };
    match caller.call(call, attempt.test.timeout_ms, blame).await? {
        Reply::Probed { passed: true } => Ok(()),
        _ => Err(blame(CallFailure::NotTrue)),
    }
}
