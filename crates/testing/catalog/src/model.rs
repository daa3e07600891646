//! The catalog as it is written, before anything is checked or inherited.

use std::{collections::BTreeMap, fmt, num::NonZeroU32};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::hook::{Hook, HookPhase};

/// Declares a struct that has the `Settings` and `Description` keys beside its own.
///
/// `#[serde(flatten)]` would read the same shape, but it loses the path and line of an error and
/// turns an unquoted YAML `1.10` into a number.
macro_rules! catalog_entry {
    ($(#[$meta:meta])* $vis:vis struct $name:ident, $expecting:literal {
        $($(#[doc = $doc:literal])* $(#[serde $serde:tt])? $(#[ts $ts:tt])? pub $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        $vis struct $name {
            $($(#[doc = $doc])* $(#[serde $serde])? $(#[ts $ts])? pub $field: $type,)*
            #[serde(flatten)]
            pub description: $crate::model::Description,
            #[serde(flatten)]
            pub settings: $crate::model::Settings,
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                use $crate::model::{Description, Executor, Hooks, Settings};

                #[derive(serde::Deserialize)]
                #[serde(deny_unknown_fields, rename_all = "camelCase", expecting = $expecting)]
                struct Flat {
                    $($(#[serde $serde])? $field: $type,)*
                    executor: Option<Executor>,
                    instructions: Option<String>,
                    evidence: Option<Vec<String>>,
                    retries: Option<u32>,
                    timeout_ms: Option<std::num::NonZeroU32>,
                    execution_timeout_ms: Option<std::num::NonZeroU32>,
                    destinations: Option<Vec<String>>,
                    hooks: Option<Hooks>,
                    needs: Option<Vec<String>>,
                    read_only: Option<bool>,
                    title: Option<String>,
                    file: Option<String>,
                    tags: Option<Vec<String>>,
                    components: Option<Vec<String>>,
                    levels: Option<Vec<String>>,
                }

                let flat = Flat::deserialize(deserializer)?;
                Ok(Self {
                    $($field: flat.$field,)*
                    description: Description {
                        title: flat.title,
                        file: flat.file,
                        tags: flat.tags,
                        components: flat.components,
                        levels: flat.levels,
                    },
                    settings: Settings {
                        executor: flat.executor,
                        instructions: flat.instructions,
                        evidence: flat.evidence,
                        retries: flat.retries,
                        timeout_ms: flat.timeout_ms,
                        execution_timeout_ms: flat.execution_timeout_ms,
                        destinations: flat.destinations,
                        hooks: flat.hooks.unwrap_or_default(),
                        needs: flat.needs.unwrap_or_default(),
                        read_only: flat.read_only,
                    },
                })
            }
        }
    };
}
pub(crate) use catalog_entry;

catalog_entry! {
    /// Each level runs its own tests and then its sections, both in array order.
    #[derive(TS)]
    #[ts(optional_fields)]
    pub struct Catalog, "a catalog" {
        /// @default 'continue'
        #[serde(skip_serializing_if = "Option::is_none")]
        pub failure_policy: Option<FailurePolicy>,
        #[serde(default)]
        #[ts(as = "Option<_>")]
        pub sections: Vec<Section>,
        pub tests: Vec<CatalogTest>,
    }
}

catalog_entry! {
    #[derive(TS)]
    #[ts(optional_fields)]
    pub struct Section, "a section" {
        pub id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub parent: Option<String>,
    }
}

catalog_entry! {
    #[derive(TS)]
    #[ts(optional_fields)]
    pub struct CatalogTest, "a test" {
        pub id: String,
        pub revision: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub section: Option<String>,
        #[serde(default)]
        #[ts(as = "Option<_>")]
        pub prerequisites: Vec<String>,
        pub steps: Vec<String>,
        pub expectations: Vec<String>,
    }
}

pub type Hooks = BTreeMap<HookPhase, Vec<Hook>>;

/// A test inherits these from its sections and the catalog. `hooks`, `needs` and `instructions` add up; for the
/// rest, the nearest value wins.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Settings {
    /// @default 'browser'
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor: Option<Executor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// What every attempt has to capture, such as `screenshot`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Vec<String>>,
    /// @default 0
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    /// The deadline of one hook, probe or runtime call. @default 30000
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<NonZeroU32>,
    /// The deadline of a scenario's steps. @default 600000
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution_timeout_ms: Option<NonZeroU32>,
    /// Folders for a normal run's report and evidence, relative to the working directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destinations: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Hooks::is_empty")]
    #[ts(as = "Option<_>")]
    pub hooks: Hooks,
    /// The names of needs that a project file declares. Only a project can run a test that has any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>")]
    pub needs: Vec<String>,
    /// Its steps change nothing, so its checks are not expected to fail without them. @default false
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_only: Option<bool>,
}

/// For people only. Changing these never changes a revision or a review ID.
#[derive(Clone, Debug, Default, Serialize, TS)]
#[ts(optional_fields)]
pub struct Description {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub components: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Executor {
    #[default]
    Browser,
    Api,
    Cli,
}

impl fmt::Display for Executor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum FailurePolicy {
    #[default]
    Continue,
    StopSection,
    StopRun,
}
