//! Reviews a request from declarations and earlier observations. It calls nothing.

use std::collections::HashSet;

use readyproof_catalog::{Plan, PlannedHook, PlannedTest};
use readyproof_json::{Misuse, parse};
use serde::Deserialize;

use crate::{
    observation::{self, Observation},
    request::{Request, Scenario},
    review::{HostFacts, Reason, Review, ReviewId, ScenarioReview, Status},
};

pub fn inspect(request_json: &str, host_json: &str, observations_json: &str) -> Result<Review, Misuse> {
    let request = Request::parse(request_json)?;
    let inspection = Inspection::new(&request, host_json)?;
    Ok(inspection.review(&parse::<Vec<_>>("observations", observations_json)?))
}

pub(crate) struct Inspection<'r> {
    pub review_id: ReviewId,
    request: &'r Request,
    host: HostFacts,
    /// Test and binding ids that no probe covers. Only a project file can know that in advance.
    unprobed: HashSet<(String, String)>,
    plan: Plan<'r>,
}

impl<'r> Inspection<'r> {
    pub fn new(request: &'r Request, host_json: &str) -> Result<Self, Misuse> {
        #[derive(Deserialize)]
        struct Provided {
            mechanisms: Vec<String>,
            #[serde(default)]
            unprobed: HashSet<(String, String)>,
        }
        let Provided { mechanisms, unprobed } = parse("host", host_json)?;
        let host = HostFacts { support: parse("host", host_json)?, mechanisms };
        let selected: HashSet<_> = request.scenarios.iter().map(|scenario| &scenario.test_id).collect();
        let plan = request.catalog.plan(|test| selected.contains(&test.id));
        Ok(Self { review_id: ReviewId::of(request, &plan, &host), request, host, unprobed, plan })
    }

    pub fn review(&self, observations: &[Observation]) -> Review {
        let tests = self.plan.root.all_tests();
        let scenarios = self.request.scenarios.iter().map(|scenario| {
            let test = tests.iter().copied().find(|test| test.id == scenario.test_id);
            let mut reasons = self.declared_obstacles(scenario, test);
            if let Some(test) = test {
                reasons.extend(observation::doubts(scenario, test.executor, &self.review_id, observations));
            }
            ScenarioReview::new(&scenario.test_id, reasons)
        });
        Review::new(self.review_id.clone(), scenarios.collect())
    }

    fn declared_obstacles(&self, scenario: &Scenario, test: Option<&PlannedTest>) -> Vec<Reason> {
        let mut reasons = Vec::new();
        if self.request.names_production() {
            let message = "the environment is production; point the request at a disposable one";
            reasons.push(Reason::new(Status::Blocked, "PRODUCTION_ENVIRONMENT", message));
        }
        let Some(test) = test else {
            let message = format!("the catalog has no test `{}`; restore it, or drop the scenario", scenario.test_id);
            reasons.push(Reason::new(Status::Blocked, "TEST_REMOVED", message));
            return reasons;
        };
        if test.revision != scenario.revision {
            let message = format!(
                "the test is now at revision `{}`, not `{}`; check its bindings, then update the scenario's revision",
                test.revision, scenario.revision
            );
            reasons.push(Reason::new(Status::Blocked, "REVISION_CHANGED", message));
        }
        let support = &self.host.support;
        let hooks = self.plan.root.hooks_around(test.id).unwrap_or_default();
        let gaps = support.test_gaps(test).into_iter().chain(hooks.iter().filter_map(|hook| support.hook_gap(hook)));
        reasons.extend(gaps.map(|gap| Reason::from_cause(&gap, scenario)));
        reasons.extend(self.unbound(scenario, &hooks));
        reasons
    }

    /// Bindings that point at a mechanism or a hook that is not there.
    fn unbound(&self, scenario: &Scenario, hooks: &[PlannedHook]) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for binding in &scenario.bindings {
            let id = &binding.id;
            if !self.host.mechanisms.contains(&binding.mechanism) {
                let message = format!("binding `{id}` needs mechanism `{}`; add it to the host", binding.mechanism);
                reasons.push(Reason::new(Status::Missing, "MECHANISM_MISSING", message).about(id));
            }
            if self.unprobed.contains(&(scenario.test_id.clone(), id.clone())) {
                let message =
                    format!("nothing probes binding `{id}`; give it a `probe`, or export `probe` from the host");
                reasons.push(Reason::new(Status::Missing, "PROBE_MISSING", message).about(id));
            }
            if let Some(named) = &binding.hook
                && !hooks.iter().any(|hook| hook.phase == named.phase && hook.id == named.id)
            {
                let message = format!(
                    "binding `{id}` names {} hook `{}`, which does not run for this test; add it to the test, its section or the catalog",
                    named.phase, named.id
                );
                reasons.push(Reason::new(Status::Missing, "HOOK_MISSING", message).about(id));
            }
        }
        reasons
    }
}
