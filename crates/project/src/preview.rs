//! What a review covers, for the person who approves it.

use std::collections::{BTreeMap, BTreeSet};

use readyproof_catalog::{HookAction, Plan};
use readyproof_files::expand;
use readyproof_readiness::CustomIntegration;
use readyproof_redact::{Redactor, is_secret_name};
use readyproof_worker::{Recipient, WorkerSettings};
use serde::Serialize;
use ts_rs::TS;
use url::Url;

use crate::{
    approve::positions_to_approve, batch::Batch, error::Result, file::Scenario, network::variables_of,
    project::Project, scratchpad::Reader,
};

/// All that verifying or running a batch will load, run and hand out.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    target: String,
    environment: String,
    files: Vec<String>,
    variables: BTreeMap<String, Option<String>>,
    /// Which program or origin gets which variables, beyond those of `identityEnv`.
    secrets: Vec<Handover>,
    /// As the runtime declares them.
    #[ts(as = "Option<Vec<String>>")]
    origins: Option<serde_json::Value>,
    /// The browser's program, if the project file names one.
    browser: Option<String>,
    /// Whether the project file turns the browser's sandbox off.
    is_sandbox_off: bool,
    /// The SHA-256 of each certificate in `caFile`.
    authorities: Vec<String>,
    worker: Option<WorkerSettings>,
    /// Null unless `run` goes through the evidence gate.
    gate: Option<GatePreview>,
    /// What each need of these scenarios does, a line for each step.
    needs: BTreeMap<String, Vec<String>>,
    scenarios: Vec<ScenarioPreview>,
    custom_integrations: BTreeSet<CustomIntegration>,
    base_url: Option<String>,
    to_approve: ToApprove,
}

/// What an approval would now be recorded for. The batch's other scenarios keep the approvals that they have.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct ToApprove {
    test_ids: Vec<String>,
    custom_integrations: BTreeSet<CustomIntegration>,
    base_url_pattern: Option<String>,
}

#[derive(Serialize, TS)]
struct Handover {
    to: String,
    /// Only their names. Null is the whole environment.
    variables: Option<BTreeSet<String>>,
}

#[derive(Serialize, TS)]
struct GatePreview {
    policy: String,
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct ScenarioPreview {
    test_id: String,
    instructions: Vec<String>,
    prerequisites: Vec<String>,
    steps: Vec<String>,
    expectations: Vec<String>,
    destinations: Vec<String>,
    /// Those that its worker is handed.
    needs: Vec<String>,
    hooks: Vec<String>,
    probes: Vec<String>,
}

impl Project {
    pub fn preview(&self, batch: &str, base_url_pattern: Option<&str>) -> Result<Preview> {
        let batch = self.batch(batch)?;
        let plan = batch.inspection()?.plan();
        let mut variables = self.bound_variables.clone();
        for value in variables.values_mut().flatten() {
            *value = self.redact(value);
        }
        let mut worker = self.file.worker.clone();
        for argument in worker.iter_mut().flat_map(|worker| &mut worker.command) {
            *argument = without_credentials(argument);
        }
        Ok(Preview {
            target: self.file.target.value.clone(),
            environment: self.file.environment.value.clone(),
            files: self.source.files.keys().cloned().collect(),
            variables,
            secrets: self.handovers(&batch),
            origins: self.runtime.capabilities.others.get("origins").cloned(),
            browser: self.browser.as_ref().and_then(|browser| browser.executable_path.clone()),
            is_sandbox_off: self.browser.as_ref().is_some_and(|browser| browser.sandbox == Some(false)),
            authorities: self.network.fingerprints().iter().map(ToString::to_string).collect(),
            worker,
            gate: self.file.evidence.as_ref().map(|config| GatePreview { policy: config.policy().into() }),
            needs: needs_of(&batch).map(|name| (name.clone(), self.describe_need(name))).collect(),
            scenarios: batch.scenarios.iter().map(|scenario| scenario_preview(scenario, &plan)).collect(),
            custom_integrations: custom_integrations_of(&batch.scenarios),
            base_url: self.base_url.as_ref().map(|url| self.redact(url.as_str())),
            to_approve: self.to_approve(&batch, base_url_pattern)?,
        })
    }

    fn to_approve(&self, batch: &Batch, base_url_pattern: Option<&str>) -> Result<ToApprove> {
        // Nobody is asked about a pattern that would then be refused.
        self.shared_inputs(base_url_pattern)?;
        let positions = positions_to_approve(&batch.states(&Reader::open(self)?)?, base_url_pattern);
        let scenarios: Vec<_> = positions.into_iter().map(|position| batch.scenarios[position]).collect();
        Ok(ToApprove {
            test_ids: scenarios.iter().map(|scenario| scenario.id().into()).collect(),
            custom_integrations: custom_integrations_of(&scenarios),
            base_url_pattern: base_url_pattern.map(String::from),
        })
    }

    fn describe_need(&self, name: &str) -> Vec<String> {
        self.needs.declared.describe(name).iter().map(|line| without_credentials(line)).collect()
    }

    fn handovers(&self, batch: &Batch) -> Vec<Handover> {
        let is_secret = |name: &String| {
            let is_public = self.file.identity_env.contains(name) && !is_secret_name(name);
            !is_public && !name.starts_with("READYPROOF_")
        };
        let worker = self.file.worker.as_ref();
        let of_worker = worker.map(|worker| worker.env.iter().filter(|name| is_secret(name)).cloned().collect());

        let mut given: BTreeMap<String, Option<BTreeSet<String>>> = BTreeMap::new();
        if let Some(host) = self.file.host_path() {
            given.insert(format!("the host {}", host.display()), None);
        }
        if let Some(worker) = worker {
            given.insert(format!("the worker {}", worker.program()), of_worker.clone());
        }
        if let Some(program) = self.file.evidence.as_ref().and_then(|config| config.authority_program()) {
            given.insert(format!("the authority {program}"), None);
        }
        for probe in batch.scenarios.iter().flat_map(|scenario| scenario.probes()) {
            match probe.recipient() {
                Recipient::Program(program) => {
                    given.insert(format!("the probe {program}"), of_worker.clone());
                }
                Recipient::Server { url, variables } => {
                    let sent = given.entry(self.origin_of(url)).or_default().get_or_insert_default();
                    sent.extend(variables.into_iter().filter(is_secret));
                }
            }
        }
        for name in needs_of(batch) {
            let declared = &self.needs.declared;
            let read = declared.variables_of(name).into_iter().filter(is_secret).collect();
            given.insert(format!("the need {name}"), if declared.runs_own_commands(name) { None } else { Some(read) });
        }
        for entry in &self.network.basic_auth {
            let sent = given.entry(self.origin_of(&entry.origin)).or_default().get_or_insert_default();
            sent.extend(variables_of(entry).filter(is_secret));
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

fn needs_of<'b>(batch: &'b Batch) -> impl Iterator<Item = &'b String> {
    BTreeSet::from_iter(batch.scenarios.iter().flat_map(|scenario| scenario.needs.keys())).into_iter()
}

fn custom_integrations_of(scenarios: &[&Scenario]) -> BTreeSet<CustomIntegration> {
    let bindings = scenarios.iter().flat_map(|scenario| &scenario.bindings);
    bindings.filter_map(|binding| binding.custom_integration.clone()).collect()
}

fn scenario_preview(scenario: &Scenario, plan: &Plan) -> ScenarioPreview {
    let hooks =
        plan.root.hooks_around(scenario.id()).unwrap_or_default().into_iter().filter_map(|hook| match hook.action {
            HookAction::Function(name) => Some(format!("{} {name}()", hook.phase)),
            HookAction::Instruction(prose) => Some(format!("{} {prose:?}", hook.phase)),
            HookAction::Need(_) => None,
        });
    let probes = scenario.bindings.iter().filter(|binding| !binding.is_implied).map(|binding| match &binding.probe {
        Some(probe) => format!("{}: {}", binding.id, without_credentials(&probe.to_string())),
        None => format!("{}: the host's probe()", binding.id),
    });
    let mut preview = ScenarioPreview {
        test_id: scenario.id().into(),
        hooks: hooks.collect(),
        probes: probes.collect(),
        ..ScenarioPreview::default()
    };
    // The catalog may have lost the test.
    if let Some(test) = plan.root.all_tests().into_iter().find(|test| test.id == scenario.id()) {
        preview.instructions = test.instructions.iter().copied().map(String::from).collect();
        preview.prerequisites = test.prerequisites.into();
        preview.steps = test.steps.into();
        preview.expectations = test.expectations.into();
        preview.needs = test.needs.iter().copied().map(String::from).collect();
        preview.destinations = test.destinations.into();
    }
    preview
}

/// Settings are shown as written, so only a credential that is written into one needs hiding.
fn without_credentials(setting: &str) -> String {
    Redactor::default().redact(setting)
}
