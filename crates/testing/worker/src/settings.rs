//! A command worker as a project file or a caller describes it.

use std::{
    fmt,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use readyproof_exec::{Access, Environment, find_program};
use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, IntoDeserializer, MapAccess, Visitor, value::MapAccessDeserializer},
};
use ts_rs::TS;
use url::Url;

use crate::presets::{LOCATION_VARIABLES, Preset};

#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a worker's settings")]
#[ts(optional_fields)]
pub struct WorkerSettings {
    /// The program and its arguments. No shell is involved.
    pub command: Vec<String>,
    /// How the packet is written to its standard input. @default 'json'
    #[serde(default)]
    #[ts(as = "Option<_>")]
    pub(crate) input: WorkerInput,
    /// The names of the environment variables that it may see, beside the basics.
    #[serde(default)]
    #[ts(as = "Option<_>")]
    pub env: Vec<String>,
    cwd: Option<PathBuf>,
    /// A deadline shorter than the test's `executionTimeoutMs`.
    pub(crate) timeout_ms: Option<NonZeroU32>,
    /// `trusted` takes a pass on its word, for a script that makes its own assertions. @default 'checked'
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) verdicts: Option<Verdicts>,
    /// The agent that `command` starts, if the project file named one.
    #[serde(skip)]
    pub(crate) preset: Option<Preset>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub(crate) enum WorkerInput {
    #[default]
    Json,
    Prompt,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdicts {
    Checked,
    Trusted,
}

impl WorkerSettings {
    pub fn is_trusted(&self) -> bool {
        self.verdicts == Some(Verdicts::Trusted)
    }

    /// A relative `cwd` starts from `base`.
    pub fn access(&self, environment: &Environment, base: &Path) -> Access {
        let mut named = self.env.clone();
        if self.preset.is_some() {
            named.extend(LOCATION_VARIABLES.map(String::from));
        }
        Access::of_worker(environment, &named, base.join(self.cwd.as_deref().unwrap_or(Path::new("."))))
    }

    pub fn program(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    /// Says what was seen of the worker, or how to mend it. A project's own command is never run.
    pub async fn examine(&self, environment: &Environment, base: &Path) -> Result<String, String> {
        let access = self.access(environment, base);
        match self.preset {
            Some(preset) => preset.examine(&access).await,
            None => find_program(&self.command, &access).map(|_| "its command is there".into()),
        }
    }

    /// Reads a project file's `worker`, which may also be a preset's name or a map with `preset`.
    pub fn deserialize_written<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Self>, D::Error> {
        deserializer.deserialize_any(WrittenVisitor)
    }
}

/// A preset's name, or a worker's settings.
// Only the project file's schema is made from this.
#[derive(JsonSchema)]
#[serde(untagged)]
pub enum WrittenWorker {
    Name(Preset),
    Settings(Written),
}

/// Either a `preset` or a `command`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "WorkerSettings")]
pub struct Written {
    /// The program and its arguments. No shell is involved.
    command: Option<Vec<String>>,
    /// How the packet is written to the command's standard input. The default is `json`.
    input: Option<WorkerInput>,
    cwd: Option<PathBuf>,
    /// An agent that readyproof knows how to start.
    preset: Option<Preset>,
    model: Option<String>,
    api_url: Option<String>,
    /// The names of the environment variables that it may see, beside the basics.
    env: Vec<String>,
    /// A deadline shorter than the test's `executionTimeoutMs`.
    timeout_ms: Option<NonZeroU32>,
    /// `trusted` takes a pass on its word, for a script that makes its own assertions. The default is `checked`.
    verdicts: Option<Verdicts>,
}

impl Written {
    fn settings(self) -> Result<WorkerSettings, &'static str> {
        let Self { command, input, cwd, preset, model, api_url, mut env, timeout_ms, verdicts } = self;
        let (command, input) = if let Some(preset) = preset {
            if command.is_some() || input.is_some() || cwd.is_some() {
                return Err("a worker's `preset` takes the place of `command`, `input` and `cwd`; remove those");
            }
            let api_url = api_url.as_deref().map(parse_api_url).transpose()?;
            env.retain(|name| name != preset.key_variable());
            env.insert(0, preset.key_variable().into());
            (preset.command(model.as_deref(), api_url.as_ref()), WorkerInput::Prompt)
        } else {
            if model.is_some() || api_url.is_some() {
                return Err("a worker's `model` and `apiUrl` go with a `preset`; give one, or remove them");
            }
            (command.ok_or("give the worker a `command` or a `preset`")?, input.unwrap_or_default())
        };
        Ok(WorkerSettings { command, input, env, cwd, timeout_ms, verdicts, preset })
    }
}

/// It goes on a command line, which every user can read.
fn parse_api_url(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        let has_credentials = !url.username().is_empty() || url.password().is_some();
        matches!(url.scheme(), "http" | "https") && !has_credentials && url.query().is_none() && !text.contains("${")
    };
    let url = Url::parse(text).ok().filter(is_plain);
    url.ok_or("a worker's `apiUrl` is an http or https URL, with no credentials, `?` or variables")
}

/// An untagged enum would lose the line and the cause of a mistake.
struct WrittenVisitor;

impl<'de> Visitor<'de> for WrittenVisitor {
    type Value = Option<WorkerSettings>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("`claude-code`, `codex` or a worker's settings")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_none<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        let preset = Preset::deserialize(name.into_deserializer())?;
        Written { preset: Some(preset), ..Written::default() }.settings().map(Some).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Written::deserialize(MapAccessDeserializer::new(map))?.settings().map(Some).map_err(de::Error::custom)
    }
}
