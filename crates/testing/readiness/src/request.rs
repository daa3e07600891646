//! A support request, and the rules that it obeys before anything looks at it.

use std::{collections::HashSet, fmt::Display};

use readyproof_catalog::{Catalog, HookPhase, ValidCatalog, is_blank};
use readyproof_json::{Misuse, MisuseCode, parse};
use serde::{Deserialize, Serialize};

const MAX_REQUEST_BYTES: usize = 512 * 1024;
const MAX_SCENARIOS: usize = 100;
const MAX_BINDINGS: usize = 50;

pub(crate) struct Request {
    pub target: String,
    pub revision: String,
    pub environment: String,
    pub catalog: ValidCatalog,
    pub scenarios: Vec<Scenario>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a support request")]
struct WrittenRequest {
    target: String,
    revision: String,
    environment: String,
    catalog: Catalog,
    scenarios: Vec<Scenario>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a scenario")]
pub(crate) struct Scenario {
    pub test_id: String,
    pub revision: String,
    pub bindings: Vec<Binding>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a binding")]
pub(crate) struct Binding {
    pub id: String,
    pub kind: BindingKind,
    pub mechanism: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<HookReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_integration: Option<CustomIntegration>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BindingKind {
    Authentication,
    Fixture,
    Lifecycle,
    Action,
    Environment,
    Lookup,
    Cleanup,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a hook's phase and id")]
pub struct HookReference {
    pub phase: HookPhase,
    pub id: String,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a custom integration")]
pub struct CustomIntegration {
    pub id: String,
    pub consent: String,
}

impl Request {
    pub fn parse(json: &str) -> Result<Self, Misuse> {
        require_at_most("request", json.len(), MAX_REQUEST_BYTES, "bytes of JSON")?;
        let WrittenRequest { target, revision, environment, catalog, scenarios } = parse("request", json)?;
        require_text("request.target", &target)?;
        require_text("request.revision", &revision)?;
        require_text("request.environment", &environment)?;
        require_at_most("request.scenarios", scenarios.len(), MAX_SCENARIOS, "scenarios")?;
        let mut test_ids = HashSet::new();
        for (index, scenario) in scenarios.iter().enumerate() {
            let path = format!("request.scenarios[{index}]");
            scenario.check(&path)?;
            if !test_ids.insert(&scenario.test_id) {
                let problem = format_args!("test `{}` is listed twice", scenario.test_id);
                return Err(Misuse::invalid(format_args!("{path}.testId"), problem));
            }
        }
        let catalog = ValidCatalog::new(catalog, "request.catalog")?;
        Ok(Self { target, revision, environment, catalog, scenarios })
    }

    pub fn names_production(&self) -> bool {
        let name = self.environment.trim_matches(|character: char| !character.is_alphanumeric());
        ["production", "prod"].contains(&name.to_lowercase().as_str())
    }
}

impl Scenario {
    fn check(&self, path: &str) -> Result<(), Misuse> {
        require_text(format_args!("{path}.testId"), &self.test_id)?;
        require_text(format_args!("{path}.revision"), &self.revision)?;
        require_at_most(format_args!("{path}.bindings"), self.bindings.len(), MAX_BINDINGS, "bindings")?;
        if self.bindings.is_empty() {
            return Err(Misuse::invalid(
                format_args!("{path}.bindings"),
                "list at least one thing that the scenario needs",
            ));
        }
        for (index, binding) in self.bindings.iter().enumerate() {
            let path = format_args!("{path}.bindings[{index}]");
            binding.check(&path)?;
            if self.bindings[..index].iter().any(|earlier| earlier.id == binding.id) {
                return Err(Misuse::invalid(
                    format_args!("{path}.id"),
                    format_args!("binding `{}` is listed twice", binding.id),
                ));
            }
        }
        Ok(())
    }
}

impl Binding {
    /// Whether there is anything to observe only once everything has been torn down.
    pub fn is_probed_after_run(&self) -> bool {
        self.kind == BindingKind::Cleanup || self.hook.as_ref().is_some_and(|hook| hook.phase.is_after())
    }

    /// Whether its probe is to show an effect of teardown, which cannot be there before it.
    pub fn is_about_teardown(&self) -> bool {
        matches!(self.kind, BindingKind::Cleanup | BindingKind::Lifecycle) && self.is_probed_after_run()
    }

    fn check(&self, path: &dyn Display) -> Result<(), Misuse> {
        require_text(format_args!("{path}.id"), &self.id)?;
        require_text(format_args!("{path}.mechanism"), &self.mechanism)?;
        if let Some(integration) = &self.custom_integration {
            require_text(format_args!("{path}.customIntegration.id"), &integration.id)?;
            require_text(format_args!("{path}.customIntegration.consent"), &integration.consent)?;
        }
        match (self.kind, &self.hook) {
            (BindingKind::Lifecycle, None) => Err(Misuse::invalid(
                format_args!("{path}.hook"),
                format_args!("lifecycle binding `{}` must name a hook by phase and id", self.id),
            )),
            (BindingKind::Authentication, Some(hook)) if hook.phase != HookPhase::BeforeEach => Err(Misuse::invalid(
                format_args!("{path}.hook.phase"),
                format_args!(
                    "binding `{}` logs in during {}, outside the attempt's fresh context; move it to `beforeEach`",
                    self.id, hook.phase
                ),
            )),
            (_, Some(hook)) => require_text(format_args!("{path}.hook.id"), &hook.id),
            (_, None) => Ok(()),
        }
    }
}

fn require_text(path: impl Display, text: &str) -> Result<(), Misuse> {
    if is_blank(text) { Err(Misuse::invalid(path, "must not be blank")) } else { Ok(()) }
}

fn require_at_most(path: impl Display, count: usize, limit: usize, unit: &str) -> Result<(), Misuse> {
    if count <= limit {
        return Ok(());
    }
    let problem = format_args!("{count} {unit} is over the limit of {limit}; split it into smaller ones");
    Err(Misuse::new(MisuseCode::LimitExceeded, path, problem))
}
