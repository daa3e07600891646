//! Reviews a request from declarations and earlier observations. It calls nothing.

use std::collections::{HashMap, HashSet};

use readyproof_catalog::{Plan, PlannedHook, PlannedTest};
use readyproof_json::Misuse;

use crate::{
    approval::Approval,
    identity::{HostFacts, ReviewId},
    observation::{Observation, reasons_not_ready},
    reason::{Reason, ReviewCode},
    request::{Scenario, ValidRequest},
    review::{Review, ScenarioReview},
};

/// A request and a host's declarations, which together have one review ID.
pub struct Inspection {
    pub(crate) request: ValidRequest,
    pub(crate) host: HostFacts,
    review_id: ReviewId,
    /// By test id and binding id: what to do about a binding that no probe covers.
    unprobed: HashMap<String, HashMap<String, String>>,
}

impl Inspection {
    pub fn new(request: ValidRequest, host: HostFacts) -> Self {
        let review_id = ReviewId::of(&request, &plan_of(&request), &host);
        Self { request, host, review_id, unprobed: HashMap::new() }
    }

    /// Makes the binding `missing`. Only a project file can know in advance that nothing probes it.
    pub fn mark_unprobed(&mut self, test_id: &str, binding_id: &str, advice: String) {
        self.unprobed.entry(test_id.into()).or_default().insert(binding_id.into(), advice);
    }

    pub fn review_id(&self) -> &ReviewId {
        &self.review_id
    }

    /// The plan that the review ID covers.
    pub fn plan(&self) -> Plan<'_> {
        plan_of(&self.request)
    }

    /// Refuses an approval that verification would refuse.
    pub fn check_approval(&self, approval: &Approval) -> Result<(), Misuse> {
        approval.check(&self.request, &self.review_id)
    }

    /// As `check_approval` for one scenario, but without the review ID. The caller must know in its own way that
    /// the scenario is as it was approved.
    pub fn check_decision(&self, approval: &Approval, scenario: &Scenario) -> Result<(), Misuse> {
        approval.check_environment(&self.request)?;
        approval.check_integrations(scenario)
    }

    /// In the order of the request.
    pub fn scenarios(&self) -> &[Scenario] {
        &self.request.scenarios
    }

    /// Observations of other review IDs are ignored.
    pub fn review(&self, observations: &[Observation]) -> Review {
        let mut observations_by_test = HashMap::<&str, Vec<&Observation>>::new();
        for observation in observations.iter().filter(|observation| observation.review_id == self.review_id) {
            observations_by_test.entry(&observation.test_id).or_default().push(observation);
        }
        let plan = self.plan();
        let tests: HashMap<_, _> = plan.root.all_tests().into_iter().map(|test| (test.id, test)).collect();

        let mut reviews = Vec::new();
        for scenario in &self.request.scenarios {
            let id = scenario.test_id.as_str();
            let mut reasons = Vec::new();
            if self.request.names_production() {
                let message = "the environment is production; point the request at a disposable one";
                reasons.push(Reason::new(ReviewCode::ProductionEnvironment, message));
            }
            if let Some(test) = tests.get(id) {
                let hooks = plan.root.hooks_around(id).unwrap_or_default();
                reasons.extend(self.test_obstacles(scenario, test, &hooks));
                reasons.extend(self.binding_obstacles(scenario, &hooks));
                let own_observations = observations_by_test.remove(id).unwrap_or_default();
                reasons.extend(reasons_not_ready(scenario, test.executor, &own_observations));
            } else {
                let message = format!("the catalog has no test `{id}`; restore it, or drop the scenario");
                reasons.push(Reason::new(ReviewCode::TestRemoved, message));
            }
            reviews.push(ScenarioReview::new(id, reasons));
        }
        Review::new(self.review_id.clone(), reviews)
    }

    /// A test that has changed, or that needs what the host does not declare.
    fn test_obstacles(&self, scenario: &Scenario, test: &PlannedTest, hooks: &[PlannedHook]) -> Vec<Reason> {
        let mut reasons = Vec::new();
        if test.revision != scenario.revision {
            let message = format!(
                "the test is now at revision `{}`, not `{}`; check its bindings, then update the scenario's revision",
                test.revision, scenario.revision
            );
            reasons.push(Reason::new(ReviewCode::RevisionChanged, message));
        }
        let support = &self.host.support;
        let mut gaps = support.test_gaps(test);
        gaps.extend(hooks.iter().filter_map(|hook| support.hook_gap(hook)));
        reasons.extend(gaps.iter().map(|gap| Reason::from_cause(gap, scenario)));
        reasons
    }

    /// Bindings whose mechanism, probe or hook is not there.
    fn binding_obstacles(&self, scenario: &Scenario, hooks: &[PlannedHook]) -> Vec<Reason> {
        let unprobed = self.unprobed.get(&scenario.test_id);
        let mut reasons = Vec::new();
        for binding in &scenario.bindings {
            let id = binding.id.as_str();
            if !self.host.mechanisms.iter().any(|mechanism| *mechanism == binding.mechanism) {
                let message = format!("binding `{id}` needs mechanism `{}`; add it to the host", binding.mechanism);
                reasons.push(Reason::new(ReviewCode::MechanismMissing, message).about(id));
            }
            if let Some(advice) = unprobed.and_then(|advice| advice.get(id)) {
                reasons.push(Reason::new(ReviewCode::ProbeMissing, advice).about(id));
            }
            if let Some(named) = &binding.hook
                && !hooks.iter().any(|hook| binding.names_hook(hook.phase, hook.id))
            {
                let message = format!(
                    "binding `{id}` names {} hook `{}`, which does not run for this test; add it to the test, its section or the catalog",
                    named.phase, named.id
                );
                reasons.push(Reason::new(ReviewCode::HookMissing, message).about(id));
            }
        }
        reasons
    }
}

fn plan_of(request: &ValidRequest) -> Plan<'_> {
    let selected: HashSet<_> = request.scenarios.iter().map(|scenario| &scenario.test_id).collect();
    request.catalog.plan(|test| selected.contains(&test.id))
}
