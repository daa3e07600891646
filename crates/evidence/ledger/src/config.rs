//! The `evidence` block, in the project file or in `evidence.yaml`.

use std::path::{Path, PathBuf};

use readyproof_exec::Environment;
use readyproof_files::{LineError, expand, parse_yaml, read_text};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const OWN_FILE: &str = "evidence.yaml";
const MAX_MEBIBYTES: u64 = 16;

/// Paths start from the file's folder, and may use `~/` and `${NAME}`.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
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

#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "the authority's `key` or `command`")]
pub(crate) struct AuthorityConfig {
    pub key: Option<String>,
    pub command: Option<Vec<String>>,
    pub timeout_ms: Option<u32>,
}

impl Config {
    /// The block in a project's `evidence.yaml`. If that file is there, it must have one.
    pub fn in_own_file(project: &Path) -> Result<Option<Self>> {
        let path = project.join(OWN_FILE);
        // A link that leads nowhere must not leave the project without its gate.
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        Self::read(Some(&path)).map(|(config, _)| Some(config))
    }

    pub fn policy(&self) -> &str {
        &self.policy
    }

    pub fn authority_program(&self) -> Option<&str> {
        self.authority.command.as_ref()?.first().map(String::as_str)
    }

    /// Also gives the project's folder. The file's other keys are not looked at.
    pub(crate) fn read(path: Option<&Path>) -> Result<(Self, PathBuf)> {
        #[derive(Deserialize)]
        struct File {
            evidence: Option<Config>,
        }
        let default = Path::new(if Path::new(OWN_FILE).exists() { OWN_FILE } else { "readyproof.yaml" });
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

pub(crate) fn resolve(root: &Path, written: &str, environment: &Environment) -> Result<PathBuf> {
    let written = written.strip_prefix("~/").map_or(written.into(), |rest| format!("${{HOME}}/{rest}"));
    let expanded = expand(&written, |placeholder| {
        let value = environment.non_empty(placeholder.name).or(placeholder.default).map(String::from);
        value.ok_or_else(|| Error::new("INVALID_PROJECT", format_args!("evidence: `{}` is not set", placeholder.name)))
    });
    Ok(root.join(expanded?))
}
