//! A batch of scenarios as a support request. Every command builds it here, from static facts, so
//! they all get one review ID.

use std::collections::{BTreeMap, HashMap};

use readyproof_catalog::ValidCatalog;
use readyproof_json::{Digest, Misuse, MisuseCode};
use readyproof_readiness::{Observation, Review};
use serde_json::{Value, json};

use crate::{
    Project,
    error::{Error, Result},
    file::{Scenario, line_of},
};

pub struct Batch<'p> {
    pub project: &'p Project,
    pub name: &'p str,
    pub scenarios: Vec<&'p Scenario>,
    /// Only its own tests and their ancestry.
    pub catalog: ValidCatalog,
    pub request_json: String,
}

impl<'p> Batch<'p> {
    pub fn new(project: &'p Project, name: &'p str, scenarios: Vec<&'p Scenario>, catalog: ValidCatalog) -> Self {
        let file = &project.file;
        let revisions: HashMap<_, _> =
            catalog.tests().iter().map(|test| (test.id.as_str(), test.revision.as_str())).collect();
        let listed = scenarios.iter().map(|scenario| {
            let revision = scenario.revision.as_deref().or(revisions.get(scenario.id()).copied()).unwrap_or("unknown");
            json!({ "testId": scenario.id(), "revision": revision, "bindings": scenario.bindings })
        });
        let probes: BTreeMap<_, _> = scenarios.iter().map(|scenario| (scenario.id(), probes_of(scenario))).collect();
        let host_digest = Digest::of_json("readyproof/host/v1", &(project.host_inputs(), probes));
        let request = json!({
            "target": file.target.value,
            "revision": format!("{}+{host_digest}", file.revision.value),
            "environment": file.environment.value,
            "scenarios": listed.collect::<Vec<_>>(),
            "catalog": catalog.as_written(),
        });
        Self { project, name, scenarios, catalog, request_json: request.to_string() }
    }

    /// `methods` are those of the imported runtime. They are no part of the identity.
    pub fn host_json(&self, methods: &[String]) -> String {
        let mut facts = self.project.host_facts(methods);
        if !self.project.source.functions.contains("probe") {
            let bindings = self
                .scenarios
                .iter()
                .flat_map(|scenario| scenario.bindings.iter().map(|binding| (scenario.id(), binding)));
            facts["unprobed"] = bindings
                .filter(|(_, binding)| binding.probe.is_none())
                .map(|(id, binding)| json!([id, binding.id]))
                .collect();
        }
        facts.to_string()
    }

    pub fn review(&self, observations: &[Observation]) -> Result<Review> {
        readyproof_readiness::inspect(&self.request_json, &self.host_json(&[]), &json!(observations).to_string())
            .map_err(|misuse| self.locate(misuse))
    }

    /// Turns a path in the request into a line of the project file.
    fn locate(&self, misuse: Misuse) -> Error {
        let in_scenario = misuse.message.strip_prefix("request.scenarios[").and_then(|rest| rest.split_once("]."));
        let found = in_scenario
            .and_then(|(index, problem)| Some((*self.scenarios.get(index.parse::<usize>().ok()?)?, problem)));
        let (scenario, problem) = match found {
            Some((scenario, problem)) => (scenario, format!("scenario `{}`: {problem}", scenario.id())),
            None if misuse.code == MisuseCode::LimitExceeded => {
                let problem = misuse.message.split_once(": ").map_or("", |(_, problem)| problem);
                (
                    self.scenarios[0],
                    format!("batch `{}`: {problem}, by giving some scenarios another `batch`", self.name),
                )
            }
            None => return misuse.into(),
        };
        Error::at(&self.project.path, line_of(&scenario.test_id), problem)
    }
}

pub fn probes_of(scenario: &Scenario) -> Value {
    scenario.bindings.iter().map(|binding| json!(binding.probe)).collect()
}

impl Project {
    /// What the host's revision covers, beside the probes of a batch.
    pub(crate) fn host_inputs(&self) -> Value {
        let mut inputs = json!({
            "files": self.source.files,
            "host": self.file.host.value,
            "variables": self.bound_variables,
            "browser": self.file.browser.as_ref().map(|browser| &browser.value),
            "worker": self.file.worker,
            // Otherwise the gate could be taken away under an approval that counted on it.
            "evidence": self.file.evidence,
        });
        // What a project does not use stays out, so that its review ID outlives our new features.
        if !self.source.named_imports.is_empty() {
            inputs["imports"] = json!(self.source.named_imports);
        }
        inputs
    }

    pub(crate) fn host_facts(&self, methods: &[String]) -> Value {
        let mut runtime = self.runtime.clone();
        runtime["methods"] = methods.into();
        json!({ "runtime": runtime, "functions": self.source.functions, "mechanisms": self.file.mechanisms })
    }
}
