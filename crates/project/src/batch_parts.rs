//! Which parts the fingerprints are made of. Scratchpads hold these digests, so a part that is
//! renamed or hashed another way would show as a change.

use std::collections::HashMap;

use readyproof_catalog::{Plan, PlannedTest};
use readyproof_files::variables_in;

use crate::{
    batch::Batch,
    error::Result,
    file::Scenario,
    fingerprint::{Parts, ScenarioFingerprint, SharedFingerprint},
    host_revision::Server,
    project::Project,
};

impl Project {
    pub(crate) fn shared_fingerprint(&self, server: &Server, plan: &Plan) -> SharedFingerprint {
        let file = &self.file;
        let mut of_project_file = Parts::default()
            .with("target", &file.target.value)
            .with("environment", &file.environment.value)
            .with("revision", &file.revision())
            .with("host", &file.host_path())
            .with("browser", &file.browser.as_ref().map(|browser| &browser.value))
            .with("runtime", &file.runtime.as_ref().map(|runtime| &runtime.value))
            .with("worker", &file.worker)
            .with("evidence", &file.evidence);
        if let Some(template) = &file.base_url {
            // A variable's new value shows under `identityEnv`.
            let is_literal = variables_in(&template.value).is_empty();
            let written = if is_literal { server.base_url.as_ref() } else { Some(&template.value) };
            of_project_file = of_project_file.with("baseUrl", &written);
        }
        let mut subjects = SharedFingerprint::from([
            ("project file".into(), of_project_file),
            ("host".into(), Parts::of_map(&self.source.files)),
            ("identityEnv".into(), Parts::of_map(&server.variables)),
            ("catalog".into(), Parts::default().with("failurePolicy", &plan.failure_policy)),
        ]);
        if !self.source.named_imports.is_empty() {
            subjects.insert("imports".into(), Parts::of_map(&self.source.named_imports));
        }
        if let Some(network) = self.network.inputs() {
            let parts = Parts::default().with("caFile", &network.authorities).with("basicAuth", &network.basic_auth);
            subjects.insert("network".into(), parts);
        }
        subjects
    }
}

impl Batch<'_> {
    /// One for each scenario, in their order.
    pub fn fingerprints(&self) -> Result<Vec<ScenarioFingerprint>> {
        let plan = self.inspection()?.plan();
        let tests: HashMap<_, _> = plan.root.all_tests().into_iter().map(|test| (test.id, test)).collect();
        let mut fingerprints = Vec::new();
        for scenario in &self.scenarios {
            let parts = scenario_parts(scenario, tests.get(scenario.id()).copied(), &plan)
                .with("mechanisms", &self.project.file.mechanisms_missing_for(scenario));
            fingerprints.push(ScenarioFingerprint { parts, needs: Parts::of_map(&scenario.needs) });
        }
        Ok(fingerprints)
    }
}

/// There is no `test` if the catalog has lost it.
fn scenario_parts(scenario: &Scenario, test: Option<&PlannedTest>, plan: &Plan) -> Parts {
    let parts = Parts::default()
        .with("revision", &(test.map(|test| test.revision), &scenario.revision))
        .with("hooks", &plan.root.hooks_around(scenario.id()))
        .with("bindings", &scenario.bindings)
        .with("probes", &scenario.probe_slots());
    let Some(test) = test else { return parts };
    // Destructured in full, so that a new field cannot be left out unnoticed.
    let PlannedTest {
        id: _,
        revision: _,
        before_each: _,
        after_each: _,
        // They show among its hooks.
        needs: _,
        read_only,
        section_id,
        prerequisites,
        steps,
        expectations,
        executor,
        instructions,
        evidence,
        retries,
        timeout_ms,
        execution_timeout_ms,
        destinations,
    } = test;
    let parts = if *read_only { parts.with("readOnly", read_only) } else { parts };
    parts
        .with("sectionId", section_id)
        .with("prerequisites", prerequisites)
        .with("steps", steps)
        .with("expectations", expectations)
        .with("executor", executor)
        .with("instructions", instructions)
        .with("evidence", evidence)
        .with("retries", retries)
        .with("timeoutMs", timeout_ms)
        .with("executionTimeoutMs", execution_timeout_ms)
        .with("destinations", destinations)
}
