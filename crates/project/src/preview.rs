//! What a review covers, for the person who approves it.

use std::collections::{BTreeMap, BTreeSet};

use readyproof_catalog::{HookAction, Plan, PlannedTest};
use readyproof_files::expand;
use readyproof_redact::{Redactor, is_secret_name};
use readyproof_worker::Recipient;
use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

use crate::{Project, batch::Batch, error::Result, file::Scenario};

/// Who is handed variables that are not declared public. Only their names are shown.
#[derive(Serialize)]
struct Handover {
    to: String,
    /// Null for the whole environment.
    variables: Option<BTreeSet<String>>,
}

impl Project {
    /// All that verifying or running the batch will load, run and hand out.
    pub fn preview(&self, batch: &str) -> Result<Value> {
        let batch = self.batches(Some(batch))?.remove(0);
        let plan = batch.catalog.plan(|_| true);
        let tests = plan.root.all_tests();
        let scenarios = batch.scenarios.iter().map(|scenario| {
            scenario_preview(scenario, tests.iter().copied().find(|test| test.id == scenario.id()), &plan)
        });
        let bindings = batch.scenarios.iter().flat_map(|scenario| &scenario.bindings);
        let integrations: BTreeSet<_> = bindings
            .filter_map(|binding| binding.custom_integration.as_ref())
            .map(|each| (&each.id, &each.consent))
            .collect();
        let variables: BTreeMap<_, _> = (self.bound_variables.iter())
            .map(|(name, value)| (name, value.as_deref().map(|value| self.redact(value))))
            .collect();
        let mut worker = json!(self.file.worker);
        for argument in worker.get_mut("command").and_then(Value::as_array_mut).into_iter().flatten() {
            *argument = without_credentials(argument.as_str().unwrap_or_default()).into();
        }
        Ok(json!({
            "target": self.file.target.value,
            "environment": self.file.environment.value,
            "files": self.source.files.keys().collect::<Vec<_>>(),
            "variables": variables,
            "secrets": self.handovers(&batch),
            "origins": self.runtime["capabilities"]["origins"],
            "browser": self.browser.as_ref().and_then(|browser| browser.executable_path.as_ref()),
            "worker": worker,
            "gate": self.file.evidence.as_ref().map(|config| json!({ "policy": config.policy() })),
            "scenarios": scenarios.collect::<Vec<_>>(),
            "customIntegrations": integrations.iter().map(|(id, consent)| json!({ "id": id, "consent": consent })).collect::<Vec<_>>(),
        }))
    }

    fn handovers(&self, batch: &Batch) -> Vec<Handover> {
        let is_secret = |name: &String| {
            let is_public = self.file.identity_env.contains(name) && !is_secret_name(name);
            !is_public && !name.starts_with("READYPROOF_")
        };
        let worker = self.file.worker.as_ref();
        let of_worker =
            worker.map(|worker| worker.variables().iter().filter(|name| is_secret(name)).cloned().collect());

        let mut given: BTreeMap<String, Option<BTreeSet<String>>> = BTreeMap::new();
        given.insert(format!("the host {}", self.file.host.value.display()), None);
        if let Some(worker) = worker {
            given.insert(format!("the worker {}", worker.program()), of_worker.clone());
        }
        if let Some(program) = self.file.evidence.as_ref().and_then(|config| config.authority_program()) {
            given.insert(format!("the authority {program}"), None);
        }
        for probe in batch.scenarios.iter().flat_map(|scenario| scenario.probes()) {
            match probe.recipient() {
                Recipient::Program(program) => drop(given.insert(format!("the probe {program}"), of_worker.clone())),
                Recipient::Server { url, variables } => {
                    let sent = given.entry(self.origin_of(url)).or_default().get_or_insert_default();
                    sent.extend(variables.into_iter().filter(is_secret));
                }
            }
        }
        given.retain(|_, variables| variables.as_ref().is_none_or(|names| !names.is_empty()));
        given.into_iter().map(|(to, variables)| Handover { to, variables }).collect()
    }

    /// Only variables of `identityEnv` can choose a server, so no other is filled in.
    fn origin_of(&self, template: &str) -> String {
        let Ok(url) = expand::<std::convert::Infallible>(template, |placeholder| {
            let bound = self.bound_variables.get(placeholder.name).and_then(Option::as_deref);
            Ok(bound.filter(|value| !value.is_empty()).or(placeholder.default).unwrap_or(placeholder.source).into())
        });
        Url::parse(&url).map_or_else(|_| self.redact(&url), |url| url.origin().ascii_serialization())
    }
}

/// There is no `test` if the catalog has lost it.
fn scenario_preview(scenario: &Scenario, test: Option<&PlannedTest>, plan: &Plan) -> Value {
    let hooks = plan.root.hooks_around(scenario.id()).unwrap_or_default().into_iter().map(|hook| match hook.action {
        HookAction::Function(name) => format!("{} {name}()", hook.phase),
        HookAction::Instruction(prose) => format!("{} {prose:?}", hook.phase),
    });
    let probes = scenario.bindings.iter().map(|binding| match &binding.probe {
        Some(probe) => format!("{}: {}", binding.id, without_credentials(&probe.to_string())),
        None => format!("{}: the host's probe()", binding.id),
    });
    json!({
        "testId": scenario.id(),
        "instructions": test.map_or(&[][..], |test| &test.instructions),
        "prerequisites": test.map_or(&[][..], |test| test.prerequisites),
        "steps": test.map_or(&[][..], |test| test.steps),
        "expectations": test.map_or(&[][..], |test| test.expectations),
        "destinations": test.map_or(&[][..], |test| test.destinations),
        "hooks": hooks.collect::<Vec<_>>(),
        "probes": probes.collect::<Vec<_>>(),
    })
}

/// Settings are shown as written, so only a credential that is written into one needs hiding.
fn without_credentials(setting: &str) -> String {
    Redactor::default().redact(setting)
}
