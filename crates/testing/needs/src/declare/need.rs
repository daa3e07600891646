//! One need. Its serialised form is hashed into review IDs, so what it does not use is left out.

use std::{collections::BTreeMap, fmt, num::NonZeroU32, time::Duration};

use readyproof_worker::SignedInCheck;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::action::{Action, Actions};

const DEFAULT_TIMEOUT_MS: u32 = 5000;

/// Something that a scenario needs, with how to make it, see it and remove it.
#[skip_serializing_none]
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a need")]
pub struct Need {
    /// The needs that are made before it, and removed after it.
    #[serde(rename = "needs")]
    pub parents: Vec<String>,
    pub scope: Option<Scope>,
    /// The worker is told these.
    pub values: BTreeMap<String, String>,
    /// The worker can use these by name, and never sees them.
    pub secrets: BTreeMap<String, String>,
    pub create: Option<Actions>,
    /// Holds once it has been made, and shows absence once it has been removed.
    pub exists: Option<Actions>,
    pub remove: Option<Actions>,
    /// What `create` makes is left behind on purpose.
    pub keep: Option<bool>,
    /// In a run the scenario makes it, and `create` is left out. `verify` uses `create` to prove `exists` and `remove`.
    pub made_by_scenario: Option<bool>,
    /// Makes it a role whose browser never signs in.
    pub anonymous: Option<bool>,
    /// Makes it a role, with a browser context of its own.
    pub sign_in: Option<Actions>,
    pub signed_in: Option<SignedInCheck>,
    /// Where else than at the base URL and its API a worker may use its secrets.
    pub origins: Option<Vec<String>>,
    pub api: Option<Api>,
    pub cli: Option<Cli>,
    pub tools: Option<BTreeMap<String, NamedTool>>,
    /// Steps that show, with only a worker's powers, that its tools work.
    pub probe: Option<Actions>,
    /// How long a step that reads is tried again. The default is 5000.
    pub timeout_ms: Option<NonZeroU32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Each attempt has its own. This is the default.
    Attempt,
    /// One is made for the whole run.
    Run,
}

/// Where `http` steps by this need go, and with which credentials.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an API's `url` and `headers`")]
pub struct Api {
    pub url: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basic: Option<Basic>,
}

/// HTTP Basic credentials.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a `username` and a `password`")]
pub struct Basic {
    pub username: String,
    pub password: String,
}

/// The programs that `command` steps by this need may run, and their variables.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "`programs`, and their `env`")]
pub struct Cli {
    pub programs: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a tool's `description`, `inputs` and `steps`")]
pub struct NamedTool {
    pub description: String,
    /// The description of each. The steps get one as `${input.NAME}`.
    #[serde(default)]
    pub inputs: BTreeMap<String, String>,
    pub steps: Actions,
}

/// One of a need's lists of steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part<'n> {
    Create,
    Exists,
    Remove,
    SignIn,
    Probe,
    Tool(&'n str),
    /// A scenario's `check` block, which is no need's.
    Check,
}

impl fmt::Display for Part<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Create => "create",
            Self::Exists => "exists",
            Self::Remove => "remove",
            Self::SignIn => "signIn",
            Self::Probe => "probe",
            Self::Check => "check",
            Self::Tool(name) => name,
        })
    }
}

impl Need {
    pub fn is_role(&self) -> bool {
        self.sign_in.is_some() || self.is_anonymous()
    }

    pub fn is_anonymous(&self) -> bool {
        self.anonymous == Some(true)
    }

    pub fn is_made_by_scenario(&self) -> bool {
        self.made_by_scenario == Some(true)
    }

    pub fn is_for_run(&self) -> bool {
        self.scope == Some(Scope::Run)
    }

    /// Whether it makes something that has to be gone afterwards.
    pub fn is_owed(&self) -> bool {
        self.create.is_some() && self.keep != Some(true)
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.map_or(DEFAULT_TIMEOUT_MS, NonZeroU32::get).into())
    }

    pub fn named_tools(&self) -> impl Iterator<Item = (&String, &NamedTool)> {
        self.tools.iter().flatten()
    }

    pub fn steps(&self, part: Part) -> &[Action] {
        let actions = match part {
            Part::Create => self.create.as_ref(),
            Part::Exists => self.exists.as_ref(),
            Part::Remove => self.remove.as_ref(),
            Part::SignIn => self.sign_in.as_ref(),
            Part::Probe => self.probe.as_ref(),
            Part::Check => None,
            Part::Tool(name) => self.tools.as_ref().and_then(|tools| tools.get(name)).map(|tool| &tool.steps),
        };
        actions.map_or(&[], |actions| &actions.0)
    }

    pub fn all_steps(&self) -> impl Iterator<Item = (Part<'_>, &Action)> {
        let tools = self.named_tools().map(|(name, _)| Part::Tool(name));
        let parts = [Part::Create, Part::Exists, Part::SignIn, Part::Remove, Part::Probe].into_iter().chain(tools);
        parts.flat_map(|part| self.steps(part).iter().map(move |action| (part, action)))
    }

    /// The template of a value or a secret.
    pub fn template(&self, key: &str) -> Option<&String> {
        self.values.get(key).or(self.secrets.get(key))
    }

    /// The texts outside its steps and values that may hold placeholders.
    pub fn settings(&self) -> Vec<&String> {
        let mut texts = Vec::from_iter(self.origins.iter().flatten());
        if let Some(api) = &self.api {
            texts.push(&api.url);
            texts.extend(api.headers.values());
            texts.extend(api.basic.iter().flat_map(|basic| [&basic.username, &basic.password]));
        }
        texts.extend(self.cli.iter().flat_map(|cli| cli.env.values()));
        if let Some(check) = &self.signed_in {
            texts.extend([&check.url, &check.r#as]);
            texts.extend(&check.selector);
        }
        texts
    }

    /// Every text of it that may hold placeholders.
    pub fn all_texts(&self) -> Vec<String> {
        let own = self.values.values().chain(self.secrets.values()).chain(self.settings()).cloned();
        own.chain(self.all_steps().flat_map(|(_, action)| action.texts())).collect()
    }
}
