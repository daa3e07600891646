//! Approved verification: an ordinary run whose steps are replaced by probes.

use std::collections::HashMap;

use futures::{FutureExt, future::BoxFuture};
use readyproof_catalog::PlannedTest;
use readyproof_json::Misuse;
use readyproof_runner::{
    Body, Caller, Cause, PendingCall, Performed, RunRecord, RunSetup, TaskPacket, TestRecord, TestReport, Workers,
    new_id, run,
};
use serde::{Deserialize, Serialize};

use crate::{
    approval::Approval,
    inspection::Inspection,
    observation::Observation,
    reason::{Reason, ReviewCode, Status},
    request::{Binding, Scenario},
    review::Review,
};

/// Observes bindings. A call succeeds only if its probe passed.
pub trait Prober: Sync {
    fn probe(&self, packet: &TaskPacket, binding: &Binding) -> PendingCall<()>;

    /// A call that succeeds only if the binding's probe is seen not to pass yet, for a prober that can tell.
    /// A host's own `probe` cannot, since it gives `false` for an error too.
    fn probe_before_teardown<'a>(
        &'a self,
        _packet: &'a TaskPacket,
        _binding: &'a Binding,
    ) -> Option<Box<dyn FnOnce() -> PendingCall<()> + Send + 'a>> {
        None
    }

    /// A deadline for the binding's probe, in place of its test's.
    fn timeout_ms(&self, _binding: &Binding) -> Option<u32> {
        None
    }

    fn context_of_role(&self, _packet: &TaskPacket, _role: &str) -> Option<String> {
        None
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VerifyOptions {
    #[serde(default)]
    pub workers: Workers,
}

#[derive(Serialize)]
pub struct Verification {
    pub review: Review,
    pub observations: Vec<Observation>,
    /// For the durations and evidence of the attempts. Their statuses leave out the last probes.
    #[serde(skip)]
    pub tests: Vec<TestReport>,
}

impl Inspection {
    /// Gives one attempt to each scenario that is `pending` without observations.
    pub async fn verify(
        &self,
        approval: &Approval,
        prober: &dyn Prober,
        setup: RunSetup<'_>,
    ) -> Result<Verification, Misuse> {
        self.check_approval(approval)?;
        let probes = Probes { scenarios: self.eligible_scenarios(), prober };
        let plan = self.request.catalog.plan(|test| probes.scenarios.contains_key(test.id.as_str()));
        let plan = plan.for_verification();
        let record = run(&plan, &probes, &self.host.support, setup).await;

        let tests: HashMap<_, _> = record.tests.iter().map(|test| (test.test.id, test)).collect();
        let mut observations = Vec::new();
        let mut explanations = HashMap::new();
        for scenario in &self.request.scenarios {
            let Some(test) = tests.get(scenario.test_id.as_str()) else { continue };
            let causes = causes_of(test, &record);
            let packet = test.attempts.first().map(|attempt| &attempt.packet);
            let attempt_id = packet.map_or_else(new_id, |packet| packet.attempt_id.clone());
            observations.extend(scenario.bindings.iter().map(|binding| Observation {
                review_id: self.review_id().clone(),
                test_id: scenario.test_id.clone(),
                binding_id: binding.id.to_string(),
                run_id: record.run_id.clone(),
                attempt_id: attempt_id.clone(),
                context_id: packet.and_then(|packet| match &binding.role {
                    Some(role) => prober.context_of_role(packet, role),
                    None => packet.context_id().map(String::from),
                }),
                passed: causes.is_empty(),
                evidence: approval.evidence.clone(),
            }));
            if !causes.is_empty() {
                explanations.insert(&scenario.test_id, explain(scenario, test, &causes));
            }
        }

        // Statuses come from the observations alone, so inspecting them again gives the same ones.
        let mut review = self.review(&observations);
        for scenario in &mut review.scenarios {
            if let Some(reasons) = explanations.remove(&scenario.test_id) {
                scenario.reasons = reasons;
            }
        }
        Ok(Verification { review, observations, tests: record.tests.iter().map(TestReport::from).collect() })
    }

    /// By test id.
    fn eligible_scenarios(&self) -> HashMap<&str, &Scenario> {
        let mut eligible = HashMap::new();
        for (scenario, review) in self.request.scenarios.iter().zip(self.review(&[]).scenarios) {
            if review.status == Status::Pending {
                eligible.insert(scenario.test_id.as_str(), scenario);
            }
        }
        eligible
    }
}

/// The test's first cause, every failure of its cleanup, and then what fails the whole batch. Each is given once.
fn causes_of(test: &TestRecord, run: &RunRecord) -> Vec<Cause> {
    let mut all = Vec::from_iter(test.cause.clone());
    for attempt in &test.attempts {
        all.extend_from_slice(&attempt.cleanup_failures);
    }
    all.extend_from_slice(&test.late_failures);
    all.extend(batch_causes(run));

    let mut distinct = Vec::new();
    for cause in all {
        if !distinct.contains(&cause) {
            distinct.push(cause);
        }
    }
    distinct
}

/// The first run or section hook that failed and every after-hook that did, or else the interruption.
fn batch_causes(run: &RunRecord) -> Vec<Cause> {
    let Some((first, others)) = run.hook_failures.split_first() else {
        return Vec::from_iter(run.interruption.map(Cause::Interrupted));
    };
    let mut causes = vec![first.cause.clone()];
    causes.extend(others.iter().filter(|failure| failure.phase.is_after()).map(|failure| failure.cause.clone()));
    causes
}

fn explain(scenario: &Scenario, test: &TestRecord, causes: &[Cause]) -> Vec<Reason> {
    let mut reasons: Vec<_> = causes.iter().map(|cause| Reason::from_cause(cause, scenario)).collect();
    if let Some(attempt) = test.attempts.first()
        && !attempt.refused_origins.is_empty()
        && !matches!(attempt.cause, Some(Cause::Context(_)))
    {
        let origins = attempt.refused_origins.join(", ");
        let message =
            format!("requests to {origins} were refused; if the page needs them, add them to the runtime's `origins`");
        reasons.push(Reason::new(ReviewCode::RequestsRefused, message));
    }
    reasons
}

/// The body of a verification's attempts.
struct Probes<'r> {
    /// The eligible ones, by test id.
    scenarios: HashMap<&'r str, &'r Scenario>,
    prober: &'r dyn Prober,
}

impl Body for Probes<'_> {
    fn perform<'a>(
        &'a self,
        test: &'a PlannedTest,
        packet: &'a TaskPacket,
        caller: Caller<'a>,
    ) -> BoxFuture<'a, Performed> {
        async move { Performed { cause: self.probe_live(test, packet, caller).await.err(), ..Performed::default() } }
            .boxed()
    }

    fn check_cleanup<'a>(
        &'a self,
        test: &'a PlannedTest,
        packet: &'a TaskPacket,
        caller: Caller<'a>,
    ) -> BoxFuture<'a, Vec<Cause>> {
        async move {
            let mut failures = Vec::new();
            for binding in self.scenarios[test.id].bindings.iter().filter(|binding| binding.is_probed_after_run()) {
                let start = || self.prober.probe(packet, binding);
                if let Err(cause) = caller.probe(packet, &binding.id, test.timeout_ms, start).await {
                    failures.push(cause);
                }
            }
            failures
        }
        .boxed()
    }
}

impl Probes<'_> {
    /// Stops at the first failure.
    async fn probe_live(&self, test: &PlannedTest<'_>, packet: &TaskPacket, caller: Caller<'_>) -> Result<(), Cause> {
        let bindings = &self.scenarios[test.id].bindings;
        for binding in bindings.iter().filter(|binding| !binding.is_probed_after_run()) {
            let timeout_ms = self.prober.timeout_ms(binding).unwrap_or(test.timeout_ms);
            caller.probe(packet, &binding.id, timeout_ms, || self.prober.probe(packet, binding)).await?;
        }
        // Last, since an action's probe may be what makes the data.
        for binding in bindings.iter().filter(|binding| binding.is_about_teardown()) {
            if let Some(start) = self.prober.probe_before_teardown(packet, binding) {
                caller.probe(packet, &binding.id, test.timeout_ms, start).await?;
            }
        }
        Ok(())
    }
}
