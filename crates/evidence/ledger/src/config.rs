//! The `evidence` block, in the project file or in `evidence.yaml`.

use std::path::{Path, PathBuf};

use readyproof_exec::Environment;
use readyproof_files::{LineError, expand, parse_yaml, read_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::{
    error::{Error, Result},
    storage::without_password,
};

pub(crate) const OWN_FILE: &str = "evidence.yaml";
pub(crate) const PROJECT_FILE: &str = "readyproof.yaml";
const MAX_MEBIBYTES: u64 = 16;

/// Paths start from the file's folder, and may use `~/` and `${NAME}`.
#[derive(Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "the evidence settings")]
pub struct Config {
    pub(crate) policy: String,
    pub(crate) principals: String,
    pub(crate) trust_root: String,
    /// The acting identity's private key.
    pub(crate) key: String,
    pub(crate) authority: AuthorityConfig,
    /// A folder, or a `postgres://` URL.
    #[serde(serialize_with = "serialize_store")]
    pub(crate) store: Option<String>,
    /// How many records may wait while the store is down. Without it, none may.
    #[serde(default)]
    pub(crate) outbox: u32,
    pub(crate) runbook: Option<String>,
    /// For `readyproof run`.
    pub task_id: Option<String>,
    pub resource: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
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
        Self::read(&path).map(Some)
    }

    pub fn policy(&self) -> &str {
        &self.policy
    }

    pub fn authority_program(&self) -> Option<&str> {
        self.authority.command.as_ref()?.first().map(String::as_str)
    }

    /// The file's other keys are not looked at.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            evidence: Option<Config>,
        }
        let invalid = |error: LineError| {
            Error::invalid_project(format_args!("{}:{}: {}", path.display(), error.line, error.problem))
        };
        let text = read_text(path, MAX_MEBIBYTES).map_err(invalid)?;
        match parse_yaml(&text).map_err(invalid)? {
            Some(File { evidence: Some(config) }) => Ok(config),
            _ => Err(invalid(LineError::new(1, "there is no `evidence` block"))),
        }
    }
}

/// The file that is read when the caller names none.
pub(crate) fn default_file() -> &'static Path {
    let own = Path::new(OWN_FILE);
    if own.exists() { own } else { Path::new(PROJECT_FILE) }
}

/// The project is the folder that holds the file.
pub(crate) fn project_of(config_file: &Path) -> Result<PathBuf> {
    let mut folder = std::path::absolute(config_file).map_err(Error::at(config_file))?;
    folder.pop();
    folder.canonicalize().map_err(Error::at(config_file))
}

/// Fills in `~/` and `${NAME}` in a path of the block.
pub(crate) fn resolve(root: &Path, written: &str, environment: &Environment) -> Result<PathBuf> {
    let template = match written.strip_prefix("~/") {
        Some(rest) => format!("${{HOME}}/{rest}"),
        None => written.into(),
    };
    Ok(root.join(fill_in(&template, environment)?))
}

/// Fills in `${NAME}`.
pub(crate) fn fill_in(template: &str, environment: &Environment) -> Result<String> {
    expand(template, |placeholder| match environment.non_empty(placeholder.name).or(placeholder.default) {
        Some(value) => Ok(value.into()),
        None => Err(Error::invalid_project(format_args!("evidence: `{}` is not set", placeholder.name))),
    })
}

/// The settings are hashed into review IDs, which are public, and must outlast a change of password.
fn serialize_store<S: Serializer>(store: &Option<String>, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    store.as_deref().map(without_password).serialize(serializer)
}
