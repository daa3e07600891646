//! Which parts a batch's fingerprint is made of. Scratchpads hold these digests, so a part that is
//! renamed or hashed another way would show as a change.

use std::collections::BTreeMap;

use readyproof_catalog::{Plan, PlannedTest};

use crate::{
    batch::Batch,
    error::Result,
    file::Scenario,
    fingerprint::{Fingerprint, Parts},
};

impl Batch<'_> {
    pub fn fingerprint(&self) -> Result<Fingerprint> {
        let plan = self.inspection()?.plan();
        let tests = plan.root.all_tests();
        let mut scenarios = BTreeMap::new();
        for scenario in &self.scenarios {
            let test = tests.iter().copied().find(|test| test.id == scenario.id());
            scenarios.insert(scenario.id().into(), scenario_parts(scenario, test, &plan));
        }
        Ok(Fingerprint { shared: self.shared_parts(&plan), scenarios })
    }

    fn shared_parts(&self, plan: &Plan) -> BTreeMap<String, Parts> {
        let project = self.project;
        let file = &project.file;
        let mut of_project_file = Parts::default()
            .with("target", &file.target.value)
            .with("environment", &file.environment.value)
            .with("revision", &file.revision())
            .with("host", &file.host_path())
            .with("mechanisms", &file.mechanisms)
            .with("browser", &file.browser.as_ref().map(|browser| &browser.value))
            .with("runtime", &file.runtime.as_ref().map(|runtime| &runtime.value))
            .with("worker", &file.worker)
            .with("evidence", &file.evidence);
        if let Some(base_url) = &file.base_url {
            of_project_file = of_project_file.with("baseUrl", &base_url.value);
        }
        let listed_order: Vec<_> = self.scenarios.iter().map(|scenario| scenario.id()).collect();
        let running_order: Vec<_> = plan.root.all_tests().iter().map(|test| test.id).collect();
        let mut subjects = BTreeMap::from([
            ("project file".into(), of_project_file),
            ("host".into(), Parts::of_map(&project.source.files)),
            ("identityEnv".into(), Parts::of_map(&project.bound_variables)),
            ("catalog".into(), Parts::default().with("failurePolicy", &plan.failure_policy)),
            ("scenarios".into(), Parts::default().with("order", &[listed_order, running_order])),
        ]);
        if !project.source.named_imports.is_empty() {
            subjects.insert("imports".into(), Parts::of_map(&project.source.named_imports));
        }
        let needs: BTreeMap<_, _> = self.scenarios.iter().flat_map(|scenario| scenario.needs.clone()).collect();
        if !needs.is_empty() {
            subjects.insert("needs".into(), Parts::of_map(&needs));
        }
        subjects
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
