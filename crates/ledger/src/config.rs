//! The `evidence` block of a project file.

use std::{
    env,
    path::{Path, PathBuf},
};

use readyproof_catalog::text::{LineError, parse_yaml, read_text};
use readyproof_worker::expand;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const MAX_MEBIBYTES: u64 = 16;

/// Paths start from the file's folder, and may use `~/` and `${NAME}`.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "the evidence settings")]
pub struct Config {
    pub(crate) policy: String,
    pub(crate) principals: String,
    pub(crate) trust_root: String,
    /// The acting identity's private key.
    pub(crate) key: String,
    pub(crate) authority: AuthorityConfig,
    pub(crate) store: Option<String>,
    /// How many records may wait while the store is down. Without it, none may.
    #[serde(default)]
    pub(crate) outbox: u32,
    pub(crate) runbook: Option<String>,
    /// For `readyproof run`.
    pub task_id: Option<String>,
    pub resource: Option<String>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "the authority's `key` or `command`")]
pub(crate) struct AuthorityConfig {
    pub key: Option<String>,
    pub command: Option<Vec<String>>,
    pub timeout_ms: Option<u32>,
}

impl Config {
    /// Also gives the project's folder. The file's other keys are not looked at.
    pub(crate) fn read(path: Option<&Path>) -> Result<(Self, PathBuf)> {
        #[derive(Deserialize)]
        struct File {
            evidence: Option<Config>,
        }
        let default = Path::new(if Path::new("evidence.yaml").exists() { "evidence.yaml" } else { "readyproof.yaml" });
        let path = path.unwrap_or(default);
        let file = read_text(path, MAX_MEBIBYTES).and_then(|text| parse_yaml::<File>(&text));
        let config = file.and_then(|file| {
            file.and_then(|file| file.evidence).ok_or(LineError::new(1, "there is no `evidence` block"))
        });
        let config = config.map_err(|error| {
            Error::new("INVALID_PROJECT", format_args!("{}:{}: {}", path.display(), error.line, error.problem))
        })?;
        let mut root = std::path::absolute(path).map_err(Error::at(path))?;
        root.pop();
        Ok((config, root.canonicalize().map_err(Error::at(path))?))
    }
}

pub(crate) fn resolve(root: &Path, written: &str) -> Result<PathBuf> {
    let written = written.strip_prefix("~/").map_or(written.into(), |rest| format!("${{HOME}}/{rest}"));
    let expanded = expand(&written, |placeholder| {
        let value =
            env::var(placeholder.name).ok().filter(|value| !value.is_empty()).or(placeholder.default.map(String::from));
        value.ok_or_else(|| Error::new("INVALID_PROJECT", format_args!("evidence: `{}` is not set", placeholder.name)))
    });
    Ok(root.join(expanded?))
}
