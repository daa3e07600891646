//! A command worker as a project file or a caller describes it.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use readyproof_exec::{Access, Environment, find_program};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Deserialize, Serialize, JsonSchema, TS)]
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
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub(crate) enum WorkerInput {
    #[default]
    Json,
    Prompt,
}

impl WorkerSettings {
    /// A relative `cwd` starts from `base`.
    pub fn access(&self, environment: &Environment, base: &Path) -> Access {
        Access::of_worker(environment, &self.env, base.join(self.cwd.as_deref().unwrap_or(Path::new("."))))
    }

    pub fn program(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    pub fn find_program(&self, environment: &Environment, base: &Path) -> Result<PathBuf, String> {
        find_program(&self.command, &self.access(environment, base))
    }
}
