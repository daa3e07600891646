//! What one scenario's approval and observations depend on: all that its batch's review ID covers, apart from
//! the other scenarios and their order.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use readyproof_catalog::{Plan, PlannedHook, PlannedTest, Scope};
use readyproof_json::{Digest, Misuse};
use readyproof_readiness::{HostFacts, Inspection, Request, ReviewId};
use readyproof_worker::Probe;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    base_url_pattern::mask_variables,
    batch::Batch,
    error::{Error, Result},
    fingerprint::SharedFingerprint,
    host_revision::{Server, host_revision},
    project::Project,
};

/// Digests of all that can change how one scenario runs.
#[derive(Clone, PartialEq, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(rename = "ScenarioInputs")]
pub struct Inputs {
    /// Of what all scenarios share: the review ID of a request that has none.
    pub project: ReviewId,
    pub scenario: Digest,
}

/// What all scenarios share.
pub struct SharedInputs {
    pub id: ReviewId,
    pub fingerprint: SharedFingerprint,
}

impl Project {
    /// Under a pattern, they are the same for every server that matches it. It is an error if this one does not.
    pub(crate) fn shared_inputs(&self, pattern: Option<&str>) -> Result<Arc<SharedInputs>> {
        let key = pattern.map(String::from);
        if let Some(known) = self.known_shared_inputs.lock().get(&key) {
            return Ok(Arc::clone(known));
        }
        let mut server = Server::of(self);
        let mut support = self.support();
        if let Some(pattern) = pattern {
            server = self.any_server_of(pattern)?;
            if self.browser.is_some() {
                // They follow from the browser's settings and the server, which are both hashed.
                support.runtime.capabilities.others.remove("origins");
            }
        }
        let request = Request {
            target: self.file.target.value.clone(),
            revision: host_revision(self, &server, &[]),
            environment: self.file.environment.value.clone(),
            catalog: self.catalog.subset([]),
            scenarios: Vec::new(),
        };
        // A mechanism matters only to the scenarios that use it.
        let host = HostFacts { support, mechanisms: Vec::new() };
        let inspection = Inspection::new(request.validate().map_err(Misuse::from)?, host);
        let fingerprint = self.shared_fingerprint(&server, &inspection.plan());
        let inputs = Arc::new(SharedInputs { id: inspection.review_id().clone(), fingerprint });
        self.known_shared_inputs.lock().insert(key, Arc::clone(&inputs));
        Ok(inputs)
    }

    fn any_server_of(&self, pattern: &str) -> Result<Server> {
        let refused = |problem| Error::usage(format_args!("the pattern of base URLs is refused: {problem}"));
        let (Some(template), Some(url)) = (&self.file.base_url, &self.base_url) else {
            return Err(refused("the project file has no `baseUrl`".into()));
        };
        let mut variables = self.bound_variables.clone();
        for (name, masked) in mask_variables(pattern, &template.value, url, &self.environment).map_err(refused)? {
            variables.insert(name, Some(masked));
        }
        Ok(Server { variables, base_url: Some(pattern.into()) })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OwnInputs<'a> {
    missing_mechanisms: Vec<&'a str>,
    needs: &'a BTreeMap<String, Digest>,
    /// There is none if the catalog has lost the test.
    plan: Option<&'a OwnPlan<'a>>,
    probes: Vec<Option<&'a Probe>>,
    request: &'a readyproof_readiness::Scenario,
}

/// The plan of a run that has only this test.
#[derive(Serialize)]
struct OwnPlan<'a> {
    /// The run, and then its sections from the outermost.
    scopes: Vec<ScopeHooks<'a>>,
    test: &'a PlannedTest<'a>,
}

#[derive(Clone, Serialize)]
struct ScopeHooks<'a> {
    after: &'a [PlannedHook<'a>],
    before: &'a [PlannedHook<'a>],
    section: Option<&'a str>,
}

impl Batch<'_> {
    /// One for each scenario, in their order.
    pub fn inputs(&self) -> Result<Vec<Inputs>> {
        let inspection = self.inspection()?;
        let digests = self.memo.scenario_digests.get_or_init(|| self.scenario_digests(inspection));
        let shared = self.project.shared_inputs(None)?;
        Ok(digests.iter().map(|&scenario| Inputs { project: shared.id.clone(), scenario }).collect())
    }

    fn scenario_digests(&self, inspection: &Inspection) -> Vec<Digest> {
        // Destructured in full, so that a new field cannot be left out unnoticed. The policy is a shared input.
        let Plan { failure_policy: _, root } = inspection.plan();
        let mut plans = HashMap::new();
        add_own_plans(&root, &[], &mut plans);

        let mut digests = Vec::new();
        for (scenario, request) in self.scenarios.iter().zip(inspection.scenarios()) {
            let inputs = OwnInputs {
                missing_mechanisms: self.project.file.mechanisms_missing_for(scenario),
                needs: &scenario.needs,
                plan: plans.get(scenario.id()),
                probes: scenario.probe_slots(),
                request,
            };
            digests.push(Digest::of_json("readyproof/scenario/v1", &inputs));
        }
        digests
    }
}

fn add_own_plans<'a>(scope: &'a Scope, outer: &[ScopeHooks<'a>], plans: &mut HashMap<&'a str, OwnPlan<'a>>) {
    let Scope { section_id, before, tests, children, after } = scope;
    let mut scopes = outer.to_vec();
    scopes.push(ScopeHooks { after, before, section: *section_id });
    for test in tests {
        plans.insert(test.id, OwnPlan { scopes: scopes.clone(), test });
    }
    for child in children {
        add_own_plans(child, &scopes, plans);
    }
}
