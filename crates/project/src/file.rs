//! `readyproof.yaml`, as written.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use jiff::{SignedDuration, Span, SpanRelativeTo};
use readyproof_browser::{ChromiumOptions, Viewport};
use readyproof_catalog::is_blank;
use readyproof_exec::Environment;
use readyproof_files::{LineError, expand, parse_yaml, read_text, server_of, variables_in};
use readyproof_http::BasicAuth;
use readyproof_json::Digest;
use readyproof_needs::{MECHANISM as NEEDS_MECHANISM, Need};
use readyproof_readiness::{BindingKind, CustomIntegration, HookReference};
use readyproof_runner::RuntimeDeclaration;
use readyproof_worker::{Probe, Recipient, WorkerSettings};
use schemars::{JsonSchema, Schema, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use serde_saphyr::Spanned;
use url::Url;

use crate::{
    base_url::value_of,
    error::{Error, ProjectErrorCode, Result},
    network::variables_of,
};

pub const FILE_NAME: &str = "readyproof.yaml";
pub const DEFAULT_BATCH: &str = "default";
pub const MAX_MEBIBYTES: u64 = 16;
const DEFAULT_HOST_TIMEOUT_MS: u32 = 30_000;
const DEFAULT_MAX_AGE: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "`key: value` lines")]
#[schemars(title = "readyproof.yaml")]
pub struct ProjectFile {
    /// A name for the application.
    #[schemars(with = "String")]
    pub target: Spanned<String>,
    /// A name for where it runs, which must be disposable.
    #[schemars(with = "String")]
    pub environment: Spanned<String>,
    /// Where the application is, such as `${BASE_URL:-http://localhost:3000}`.
    #[schemars(with = "Option<String>")]
    pub base_url: Option<Spanned<String>>,
    /// Change it when credentials, access or installed packages change.
    #[schemars(with = "Option<String>")]
    revision: Option<Spanned<String>>,
    /// The folder of the scenarios.
    #[serde(default = "default_catalog")]
    pub catalog: PathBuf,
    /// The module that exports hook functions and `probe`.
    #[schemars(with = "Option<PathBuf>")]
    pub host: Option<Spanned<PathBuf>>,
    host_timeout_ms: Option<NonZeroU32>,
    #[serde(default)]
    pub mechanisms: Vec<String>,
    /// Variables that are no secrets, and whose values an approval is bound to. Those of `baseUrl` count too.
    #[serde(default)]
    pub identity_env: Vec<String>,
    /// How long observations count. The default is `7d`.
    #[schemars(with = "Option<String>")]
    max_age: Option<Spanned<String>>,
    /// A PEM file of private certificate authorities to trust.
    #[schemars(with = "Option<PathBuf>")]
    pub ca_file: Option<Spanned<PathBuf>>,
    #[schemars(with = "Option<Vec<BasicAuth>>")]
    pub basic_auth: Option<Spanned<BasicAuthList>>,
    #[schemars(with = "Option<BrowserSettings>")]
    pub browser: Option<Spanned<BrowserSettings>>,
    /// What the host's `runtime` export will declare, so that it can be reviewed before it is imported.
    #[schemars(with = "Option<RuntimeDeclaration>")]
    pub runtime: Option<Spanned<RuntimeDeclaration>>,
    /// What performs the steps.
    #[serde(default, deserialize_with = "WorkerSettings::deserialize_written")]
    #[schemars(with = "Option<readyproof_worker::WrittenWorker>")]
    pub worker: Option<WorkerSettings>,
    pub evidence: Option<readyproof_evidence_ledger::Config>,
    /// What scenarios need, by name: accounts, roles, data and tools.
    // Opening the project takes these out, to check them.
    #[serde(default)]
    pub needs: BTreeMap<String, Need>,
    #[serde(skip)]
    pub variables_of_needs: BTreeSet<String>,
    /// With a `baseUrl`, opening the project adds those that it finds.
    #[serde(default)]
    pub scenarios: Vec<Scenario>,
}

#[derive(Deserialize)]
#[serde(transparent)]
pub struct BasicAuthList(#[serde(deserialize_with = "BasicAuth::deserialize_list")] pub Vec<BasicAuth>);

fn default_catalog() -> PathBuf {
    "scenarios".into()
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "the browser's settings")]
pub struct BrowserSettings {
    pub origins: Option<Vec<String>>,
    pub executable_path: Option<String>,
    page_timeout_ms: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    viewport: Option<Viewport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    locale: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_zone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<bool>,
}

impl From<BrowserSettings> for ChromiumOptions {
    fn from(settings: BrowserSettings) -> Self {
        let BrowserSettings { origins, executable_path, page_timeout_ms, viewport, locale, time_zone, sandbox } =
            settings;
        Self { origins, executable_path, page_timeout_ms, viewport, locale, time_zone, sandbox, ..Self::default() }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a scenario")]
pub struct Scenario {
    #[schemars(with = "String")]
    pub test_id: Spanned<String>,
    pub revision: Option<String>,
    pub batch: Option<String>,
    #[serde(default)]
    pub bindings: Vec<Binding>,
    /// The digest of each need's definition, by the need's name.
    #[serde(skip)]
    pub needs: BTreeMap<String, Digest>,
}

/// A `SupportBinding`, and perhaps a ready-made probe for it.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a binding")]
pub struct Binding {
    pub id: String,
    pub kind: BindingKind,
    pub mechanism: String,
    pub hook: Option<HookReference>,
    pub custom_integration: Option<CustomIntegration>,
    #[serde(skip_serializing)]
    #[schemars(!skip_serializing)]
    pub probe: Option<Probe>,
    /// Nobody wrote it: it follows from `baseUrl` or from a need, which the review ID covers.
    #[serde(skip)]
    pub is_implied: bool,
    #[serde(skip)]
    pub role: Option<Box<str>>,
}

impl From<&Binding> for readyproof_readiness::Binding {
    fn from(
        Binding { id, kind, mechanism, hook, custom_integration, role, probe: _, is_implied: _ }: &Binding,
    ) -> Self {
        Self {
            id: id.into(),
            kind: *kind,
            mechanism: mechanism.into(),
            hook: hook.clone().map(Box::new),
            custom_integration: custom_integration.clone().map(Box::new),
            role: role.clone(),
        }
    }
}

/// The JSON Schema by which editors complete and check the file.
pub fn project_schema() -> Schema {
    // More editors know this draft than any later one.
    SchemaSettings::draft07().into_generator().into_root_schema_for::<ProjectFile>()
}

pub fn line_of<T>(value: &Spanned<T>) -> usize {
    value.referenced.line() as usize
}

impl Scenario {
    pub fn id(&self) -> &str {
        &self.test_id.value
    }

    /// The ready-made ones.
    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.bindings.iter().filter_map(|binding| binding.probe.as_ref())
    }

    /// Each written binding's ready-made probe, or `None` where it has none.
    pub fn probe_slots(&self) -> Vec<Option<&Probe>> {
        self.bindings.iter().filter(|binding| !binding.is_implied).map(|binding| binding.probe.as_ref()).collect()
    }

    pub fn batch(&self) -> &str {
        self.batch.as_deref().unwrap_or(DEFAULT_BATCH)
    }
}

impl ProjectFile {
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            let problem =
                format_args!("there is no {}; go to the project's folder, or run `readyproof init`", path.display());
            return Err(Error::new(ProjectErrorCode::InvalidProject, problem));
        }
        let read = || {
            let mut file: Self =
                parse_yaml(&read_text(path, MAX_MEBIBYTES)?)?.ok_or(LineError::new(1, "the file is empty"))?;
            file.add_what_base_url_implies();
            file.check().map(|()| file)
        };
        read().map_err(|error| Error::at(path, error.line, error.problem))
    }

    fn add_what_base_url_implies(&mut self) {
        let Some(base_url) = &self.base_url else { return };
        self.identity_env.extend(variables_in(&base_url.value));
        if !self.mechanisms.iter().any(|mechanism| mechanism == NEEDS_MECHANISM) {
            self.mechanisms.push(NEEDS_MECHANISM.into());
        }
    }

    pub fn revision(&self) -> &str {
        self.revision.as_ref().map_or("unset", |revision| &revision.value)
    }

    pub fn host_path(&self) -> Option<&Path> {
        self.host.as_ref().map(|host| host.value.as_path())
    }

    pub fn mechanisms_missing_for<'s>(&self, scenario: &'s Scenario) -> Vec<&'s str> {
        let used = scenario.bindings.iter().map(|binding| &binding.mechanism);
        used.filter(|mechanism| !self.mechanisms.contains(mechanism)).map(String::as_str).collect()
    }

    pub fn max_age(&self) -> SignedDuration {
        self.max_age.as_ref().and_then(|text| parse_age(&text.value)).unwrap_or(DEFAULT_MAX_AGE)
    }

    pub fn host_timeout_ms(&self) -> u32 {
        self.host_timeout_ms.map_or(DEFAULT_HOST_TIMEOUT_MS, NonZeroU32::get)
    }

    /// The variables that the worker, the ready-made probes and servers are given.
    pub fn variables_handed_out(&self) -> Vec<String> {
        let mut names: BTreeSet<_> = self.worker.iter().flat_map(|worker| &worker.env).cloned().collect();
        for probe in self.probes() {
            if let Recipient::Server { variables, .. } = probe.recipient() {
                names.extend(variables);
            }
        }
        names.extend(self.basic_auth_variables());
        names.extend(self.variables_of_needs.iter().cloned());
        names.into_iter().collect()
    }

    pub fn basic_auth_variables(&self) -> impl Iterator<Item = String> {
        self.basic_auth.iter().flat_map(|entries| &entries.value.0).flat_map(variables_of)
    }

    /// Without a worker, a command probe gets the whole environment.
    pub fn hands_out_everything(&self) -> bool {
        self.worker.is_none() && self.probes().any(|probe| matches!(probe.recipient(), Recipient::Program(_)))
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.scenarios.iter().flat_map(Scenario::probes)
    }

    /// The settings of the built-in runtime, with variables filled in.
    pub fn browser_settings(
        &self,
        root: &Path,
        environment: &Environment,
        base_url: Option<&Url>,
    ) -> std::result::Result<BrowserSettings, String> {
        let mut settings = self.browser.as_ref().map(|browser| browser.value.clone()).unwrap_or_default();
        for origin in settings.origins.iter_mut().flatten() {
            *origin = self.expand_origin(origin, environment)?;
        }
        if let Some(origin) = base_url.map(|url| url.origin().ascii_serialization()) {
            let origins = settings.origins.get_or_insert_default();
            if !origins.contains(&origin) {
                origins.push(origin);
            }
        }
        if let Some(path) = settings.executable_path.as_mut().filter(|path| path.contains('/')) {
            *path = root.join(&path).to_string_lossy().into();
        }
        Ok(settings)
    }

    pub fn expand_origin(&self, origin: &str, environment: &Environment) -> std::result::Result<String, String> {
        if !origin.contains("${") {
            return Ok(origin.into());
        }
        let expanded = expand(origin, |placeholder| {
            self.require_bound(placeholder.name)?;
            value_of(placeholder, environment)
        })?;
        // A base URL may well have a path.
        Ok(Url::parse(&expanded).map_or(expanded, |url| url.origin().ascii_serialization()))
    }

    fn check(&self) -> std::result::Result<(), LineError> {
        let mut names = vec![("target", &self.target), ("environment", &self.environment)];
        names.extend(self.revision.as_ref().map(|revision| ("revision", revision)));
        for (key, text) in names {
            if is_blank(&text.value) {
                return Err(LineError::new(line_of(text), format!("`{key}` must not be blank")));
            }
        }
        if let Some(age) = self.max_age.as_ref().filter(|age| parse_age(&age.value).is_none()) {
            return Err(LineError::new(line_of(age), "give `maxAge` a unit of weeks or less, as in `7d` or `12h`"));
        }
        if let (Some(_), Some(browser)) = (&self.runtime, &self.browser) {
            return Err(LineError::new(
                line_of(browser),
                "`browser` sets up the built-in runtime, which `runtime` replaces; remove one",
            ));
        }
        if let Some(runtime) = self.runtime.as_ref().filter(|_| !self.needs.is_empty()) {
            return Err(LineError::new(line_of(runtime), "`needs` use the built-in runtime, which `runtime` replaces"));
        }
        if !self.needs.is_empty() && self.base_url.is_none() {
            return Err(LineError::new(1, "`needs` start from a `baseUrl`; give one"));
        }
        if self.scenarios.is_empty() && self.base_url.is_none() {
            return Err(LineError::new(1, "give a `baseUrl`, or list at least one scenario"));
        }
        let mut lines = HashMap::new();
        for scenario in &self.scenarios {
            let id = scenario.id();
            let line = line_of(&scenario.test_id);
            if let Some(first) = lines.insert(id, line) {
                return Err(LineError::new(line, format!("scenario `{id}` is already listed on line {first}")));
            }
            for binding in &scenario.bindings {
                if self.base_url.is_some() && binding.mechanism == NEEDS_MECHANISM {
                    let problem =
                        format!("binding `{}` of `{id}`: the mechanism `needs` is taken; name another", binding.id);
                    return Err(LineError::new(line, problem));
                }
                if let Some(probe) = &binding.probe
                    && let Err(problem) = self.check_probe(probe)
                {
                    return Err(LineError::new(line, format!("binding `{}` of `{id}`: {problem}", binding.id)));
                }
            }
        }
        Ok(())
    }

    fn check_probe(&self, probe: &Probe) -> std::result::Result<(), String> {
        if probe.needs_bridge() && self.runtime.is_some() {
            return Err("`signedIn` needs the built-in runtime; check the login in the host's `probe`".into());
        }
        variables_in(&server_of(probe.url().unwrap_or_default())).iter().try_for_each(|name| self.require_bound(name))
    }

    fn require_bound(&self, name: &str) -> std::result::Result<(), String> {
        if self.identity_env.iter().any(|bound| bound == name) {
            return Ok(());
        }
        Err(format!(
            "`{name}` chooses a server, so list it in `identityEnv`; an approval must not carry over to another"
        ))
    }
}

fn parse_age(text: &str) -> Option<SignedDuration> {
    let age = text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    age.is_positive().then_some(age)
}
