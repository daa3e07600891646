//! One snapshot of the environment. A review, the host, probes and workers all get the same one, so
//! nothing that happens later can send approved work to another server.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use readyproof_redact::{Redactor, is_secret_name};

use crate::text::read_text;

const DEFAULT_FILE: &str = ".env";
const MAX_MEBIBYTES: u64 = 1;

/// Ours name a browser and a trust root, which a file that nobody approved must not choose.
const OWN_PREFIX: &str = "READYPROOF_";

/// A shorter value in a file is a setting such as `true` or `test`, unless its name says otherwise.
const MIN_FILE_SECRET_BYTES: usize = 8;

pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub struct Environment {
    variables: Arc<Variables>,
    names_in_files: Arc<BTreeSet<String>>,
}

/// What a snapshot is made from, beside the project's `.env`.
pub struct EnvironmentSources<'a> {
    /// The process's own, which no file overrides.
    pub inherited: Variables,
    /// Each overrides `.env` and those before it.
    pub files: Vec<PathBuf>,
    /// Node users write these files for Node's `dotenv`. Rust's parsers expand a `$` in a password.
    pub parse: &'a dyn Fn(String) -> Result<Variables, String>,
}

impl EnvironmentSources<'_> {
    /// The error names the file and the line.
    pub fn read(self, project: &Path) -> Result<Environment, String> {
        // A Python virtual environment is often a folder of that name.
        let default_file = Some(project.join(DEFAULT_FILE)).filter(|path| path.is_file());
        let mut variables = Variables::new();
        for path in default_file.iter().chain(&self.files) {
            let at_line = |line: usize, problem: &str| format!("{}:{line}: {problem}", path.display());
            let text = read_text(path, MAX_MEBIBYTES).map_err(|error| at_line(error.line, &error.problem))?;
            if text.contains('\0') {
                return Err(at_line(1, "this is not UTF-8 text; save the file as UTF-8"));
            }
            variables.extend((self.parse)(text).map_err(|problem| at_line(1, &problem))?);
        }
        variables.retain(|name, _| !name.starts_with(OWN_PREFIX));
        let names_in_files = Arc::new(variables.keys().cloned().collect());
        variables.extend(self.inherited);
        Ok(Environment { variables: Arc::new(variables), names_in_files })
    }
}

impl Environment {
    /// This process's as it is now, for callers that have no project.
    pub fn of_process() -> Self {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self { variables: Arc::new(env::vars_os().filter_map(as_text).collect()), names_in_files: Arc::default() }
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// As in a shell's `${NAME:-default}`, an empty value is no value.
    pub fn non_empty(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !value.is_empty())
    }

    /// Hides the variables that are `handed_out`, those in files, and those whose names say that they
    /// are secret. Only the last kind stays hidden if it is among the `public` ones.
    pub fn redactor(&self, handed_out: &[String], public: &[String]) -> Redactor {
        let public_values: Vec<_> = public.iter().filter_map(|name| self.get(name)).collect();
        let (mut secrets, mut others) = (Vec::new(), Vec::new());
        for (name, value) in self.variables.iter() {
            let is_switch = ["true", "false", "0", "1"].contains(&value.as_str());
            let is_from_file = self.names_in_files.contains(name) && value.len() >= MIN_FILE_SECRET_BYTES;
            let is_private = (handed_out.contains(name) || is_from_file) && !public_values.contains(&value.as_str());
            if !is_switch && (is_private || is_secret_name(name)) {
                secrets.push(value.clone());
            } else {
                others.push(value.clone());
            }
        }
        Redactor::new(secrets, others)
    }
}
