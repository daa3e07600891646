//! A support request, and the rules that it obeys before anything looks at it.

use std::{collections::HashSet, fmt::Display};

use compact_str::CompactString;
use readyproof_catalog::{Catalog, HookPhase, ValidCatalog, is_blank};
use readyproof_json::{Misuse, MisuseCode};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

const MAX_REQUEST_BYTES: usize = 512 * 1024;
const MAX_BINDINGS: usize = 50;

/// Nothing in it may be secret.
#[derive(Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, expecting = "a support request")]
#[ts(rename = "SupportRequest")]
pub struct Request {
    /// The application.
    pub target: String,
    /// The host's revision. Change it when its code, access, credentials or environment change.
    pub revision: String,
    pub environment: String,
    pub catalog: Catalog,
    pub scenarios: Vec<Scenario>,
}

// The fields are in the order of their names, as in `Identity`.
#[derive(Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a scenario")]
#[ts(rename = "SupportScenario")]
pub struct Scenario {
    pub bindings: Vec<Binding>,
    /// The test's revision when its bindings were written.
    pub revision: String,
    pub test_id: String,
}

// A request holds thousands, so each is kept small, and short names are not allocated.
/// One thing that a scenario needs, and that a probe will observe.
#[derive(Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a binding")]
#[ts(rename = "SupportBinding", optional_fields)]
pub struct Binding {
    /// No two bindings of a scenario share one.
    #[ts(as = "String")]
    pub id: CompactString,
    pub kind: BindingKind,
    /// A nonsecret name for the API, command or tool that provides it.
    #[ts(as = "String")]
    pub mechanism: CompactString,
    /// A `lifecycle` binding needs one. For `authentication` it can only be a `beforeEach` hook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<Box<HookReference>>,
    /// Custom code, with a pointer to the consent that was given to build it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_integration: Option<Box<CustomIntegration>>,
    /// A project's role, whose own context it is observed in.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub role: Option<Box<str>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema, TS)]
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

#[derive(Clone, Deserialize, Serialize, JsonSchema, TS)]
#[serde(deny_unknown_fields, expecting = "a hook's phase and id")]
pub struct HookReference {
    pub phase: HookPhase,
    pub id: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema, TS)]
#[serde(deny_unknown_fields, expecting = "a custom integration")]
pub struct CustomIntegration {
    pub id: String,
    pub consent: String,
}

/// A request that obeys every rule.
pub struct ValidRequest {
    pub(crate) target: String,
    pub(crate) revision: String,
    pub(crate) environment: String,
    pub(crate) catalog: ValidCatalog,
    pub(crate) scenarios: Vec<Scenario>,
}

#[derive(Debug)]
pub enum RequestError {
    /// The misuse's path starts inside the scenario.
    InScenario {
        index: usize,
        misuse: Misuse,
    },
    Elsewhere(Misuse),
}

impl Request {
    pub const MAX_SCENARIOS: usize = 100;

    /// Refuses a request whose JSON is too long. Ask this before parsing one.
    pub fn require_size(json_bytes: usize) -> Result<(), Misuse> {
        require_at_most("request", json_bytes, MAX_REQUEST_BYTES, "bytes of JSON")
    }

    pub fn validate(self) -> Result<ValidRequest, RequestError> {
        let Self { target, revision, environment, catalog, scenarios } = self;
        require_text("request.target", &target)?;
        require_text("request.revision", &revision)?;
        require_text("request.environment", &environment)?;
        require_at_most("request.scenarios", scenarios.len(), Self::MAX_SCENARIOS, "scenarios")?;
        let mut test_ids = HashSet::new();
        for (index, scenario) in scenarios.iter().enumerate() {
            scenario.check().map_err(|misuse| RequestError::InScenario { index, misuse })?;
            if !test_ids.insert(&scenario.test_id) {
                let misuse = Misuse::invalid("testId", format_args!("test `{}` is listed twice", scenario.test_id));
                return Err(RequestError::InScenario { index, misuse });
            }
        }
        let catalog = ValidCatalog::new(catalog, "request.catalog")?;
        Ok(ValidRequest { target, revision, environment, catalog, scenarios })
    }
}

impl ValidRequest {
    pub(crate) fn names_production(&self) -> bool {
        let name = self.environment.trim_matches(|character: char| !character.is_alphanumeric());
        ["production", "prod"].contains(&name.to_lowercase().as_str())
    }
}

impl From<Misuse> for RequestError {
    fn from(misuse: Misuse) -> Self {
        Self::Elsewhere(misuse)
    }
}

impl From<RequestError> for Misuse {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::InScenario { index, misuse } => misuse.within(format_args!("request.scenarios[{index}]")),
            RequestError::Elsewhere(misuse) => misuse,
        }
    }
}

impl Scenario {
    fn check(&self) -> Result<(), Misuse> {
        require_text("testId", &self.test_id)?;
        require_text("revision", &self.revision)?;
        require_at_most("bindings", self.bindings.len(), MAX_BINDINGS, "bindings")?;
        if self.bindings.is_empty() {
            return Err(Misuse::invalid("bindings", "list at least one thing that the scenario needs"));
        }
        let mut ids = FxHashSet::with_capacity_and_hasher(self.bindings.len(), Default::default());
        for (index, binding) in self.bindings.iter().enumerate() {
            binding.check().map_err(|misuse| misuse.within(format_args!("bindings[{index}]")))?;
            if !ids.insert(&binding.id) {
                let problem = format_args!("binding `{}` is listed twice", binding.id);
                return Err(Misuse::invalid(format_args!("bindings[{index}].id"), problem));
            }
        }
        Ok(())
    }
}

impl Binding {
    pub(crate) fn names_hook(&self, phase: HookPhase, id: &str) -> bool {
        self.hook.as_ref().is_some_and(|hook| hook.phase == phase && hook.id == id)
    }

    /// Whether there is anything to observe only once everything has been torn down.
    pub(crate) fn is_probed_after_run(&self) -> bool {
        self.kind == BindingKind::Cleanup || self.hook.as_ref().is_some_and(|hook| hook.phase.is_after())
    }

    /// Whether its probe is to show an effect of teardown, which cannot be there before it.
    pub(crate) fn is_about_teardown(&self) -> bool {
        matches!(self.kind, BindingKind::Cleanup | BindingKind::Lifecycle) && self.is_probed_after_run()
    }

    fn check(&self) -> Result<(), Misuse> {
        require_text("id", &self.id)?;
        require_text("mechanism", &self.mechanism)?;
        if let Some(integration) = &self.custom_integration {
            require_text("customIntegration.id", &integration.id)?;
            require_text("customIntegration.consent", &integration.consent)?;
        }
        match (self.kind, &self.hook) {
            (BindingKind::Lifecycle, None) => Err(Misuse::invalid(
                "hook",
                format_args!("lifecycle binding `{}` must name a hook by phase and id", self.id),
            )),
            (BindingKind::Authentication, Some(hook)) if hook.phase != HookPhase::BeforeEach => Err(Misuse::invalid(
                "hook.phase",
                format_args!(
                    "binding `{}` logs in during {}, outside the attempt's fresh context; move it to `beforeEach`",
                    self.id, hook.phase
                ),
            )),
            (_, Some(hook)) => require_text("hook.id", &hook.id),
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
