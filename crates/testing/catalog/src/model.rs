//! The catalog as it is written, before anything is checked or inherited.

use std::{collections::BTreeMap, fmt, num::NonZeroU32};

use serde::{Deserialize, Serialize};

use crate::hook::{Hook, HookPhase};

/// Declares a struct that has the `Settings` and `Description` keys beside its own.
///
/// `#[serde(flatten)]` would read the same shape, but it loses the path and line of an error and
/// turns an unquoted YAML `1.10` into a number.
macro_rules! catalog_entry {
    ($(#[$meta:meta])* $vis:vis struct $name:ident, $expecting:literal {
        $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        $vis struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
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
                    $($(#[$field_meta])* $field: $type,)*
                    executor: Option<Executor>,
                    instructions: Option<String>,
                    evidence: Option<Vec<String>>,
                    retries: Option<u32>,
                    timeout_ms: Option<std::num::NonZeroU32>,
                    execution_timeout_ms: Option<std::num::NonZeroU32>,
                    destinations: Option<Vec<String>>,
                    hooks: Option<Hooks>,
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
                    },
                })
            }
        }
    };
}
pub(crate) use catalog_entry;

catalog_entry! {
    pub struct Catalog, "a catalog" {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub failure_policy: Option<FailurePolicy>,
        #[serde(default)]
        pub sections: Vec<Section>,
        pub tests: Vec<CatalogTest>,
    }
}

catalog_entry! {
    pub struct Section, "a section" {
        pub id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub parent: Option<String>,
    }
}

catalog_entry! {
    pub struct CatalogTest, "a test" {
        pub id: String,
        pub revision: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub section: Option<String>,
        #[serde(default)]
        pub prerequisites: Vec<String>,
        pub steps: Vec<String>,
        pub expectations: Vec<String>,
    }
}

pub type Hooks = BTreeMap<HookPhase, Vec<Hook>>;

/// Inherited from catalog to section to test. Hooks and instructions accumulate; otherwise the
/// nearest value wins.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor: Option<Executor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution_timeout_ms: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destinations: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Hooks::is_empty")]
    pub hooks: Hooks,
}

/// For people only: it never reaches a plan, and so never an identity.
#[derive(Clone, Debug, Default, Serialize)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailurePolicy {
    #[default]
    Continue,
    StopSection,
    StopRun,
}
