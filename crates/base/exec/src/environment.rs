//! One snapshot of the environment. A review, the host, probes and workers all get the same one, so
//! nothing that happens later can send approved work to another server.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use readyproof_files::read_text;
use readyproof_redact::{Redactor, is_secret_name};

const DEFAULT_FILE: &str = ".env";
const MAX_MEBIBYTES: u64 = 1;

/// Ours name a browser and a trust root, which a file that nobody approved must not choose.
const OWN_PREFIX: &str = "READYPROOF_";

/// These choose which code a program loads, or which server its requests reach.
const STEERING_NAMES: [&str; 17] = [
    "PATH",
    "NODE_OPTIONS",
    "NODE_PATH",
    "NODE_EXTRA_CA_CERTS",
    "NODE_TLS_REJECT_UNAUTHORIZED",
    "SSL_CERT_FILE",
    "BASH_ENV",
    "PYTHONPATH",
    "RUBYOPT",
    "PERL5OPT",
    "JAVA_TOOL_OPTIONS",
    "LD_PRELOAD",
    "LD_LIBRARY_PATH",
    "DYLD_INSERT_LIBRARIES",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
];

pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub struct Environment {
    variables: Arc<Variables>,
    /// For each variable that a file names, where its value came from.
    sources: Arc<BTreeMap<String, Source>>,
    files: Arc<[PathBuf]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    DefaultFile,
    GivenFile,
    /// A file names it too, but the process's own value wins.
    Process,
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
        let default_file = project.join(DEFAULT_FILE);
        // A Python virtual environment is often a folder of that name.
        let mut variables = if default_file.is_file() { self.read_file(&default_file)? } else { Variables::new() };
        let mut sources: BTreeMap<_, _> = variables.keys().map(|name| (name.clone(), Source::DefaultFile)).collect();
        for path in &self.files {
            let given = self.read_file(path)?;
            sources.extend(given.keys().map(|name| (name.clone(), Source::GivenFile)));
            variables.extend(given);
        }
        for (name, value) in self.inherited {
            if let Some(source) = sources.get_mut(&name) {
                *source = Source::Process;
            }
            variables.insert(name, value);
        }
        let files = self.files.into_iter().chain(default_file.is_file().then_some(default_file)).collect();
        Ok(Environment { variables: variables.into(), sources: sources.into(), files })
    }

    fn read_file(&self, path: &Path) -> Result<Variables, String> {
        let at_line = |line: usize, problem: &str| format!("{}:{line}: {problem}", path.display());
        let text = read_text(path, MAX_MEBIBYTES).map_err(|error| at_line(error.line, &error.problem))?;
        if text.contains('\0') {
            return Err(at_line(1, "this is not UTF-8 text; save the file as UTF-8"));
        }
        let mut variables = (self.parse)(text).map_err(|problem| at_line(1, &problem))?;
        variables.retain(|name, _| !name.starts_with(OWN_PREFIX));
        Ok(variables)
    }
}

impl Environment {
    /// This process's as it is now, for callers that have no project.
    pub fn of_process() -> Self {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self { variables: Arc::new(env::vars_os().filter_map(as_text).collect()), ..Self::default() }
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    /// The files that it was read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// As in a shell's `${NAME:-default}`, an empty value is no value.
    pub fn non_empty(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !value.is_empty())
    }

    /// The variables that are here only because `.env` is read without being asked for.
    pub fn names_by_default(&self) -> impl Iterator<Item = &String> {
        self.sources.iter().filter(|(_, source)| **source == Source::DefaultFile).map(|(name, _)| name)
    }

    /// The variables by which a file loads code or redirects requests. An approval must be bound to them.
    pub fn steering_names(&self) -> impl Iterator<Item = &String> {
        let set_by_files = self.sources.iter().filter(|(_, source)| **source != Source::Process);
        set_by_files.map(|(name, _)| name).filter(|name| STEERING_NAMES.contains(&name.to_uppercase().as_str()))
    }

    /// Hides the variables that are `handed_out`, those in files, and those whose names say that they
    /// are secret. Only the last kind stays hidden if it is among the `public` ones.
    pub fn redactor(&self, handed_out: &[String], public: &[String]) -> Redactor {
        let public_values: Vec<_> = public.iter().filter_map(|name| self.get(name)).collect();
        let mut secrets = Vec::new();
        let mut others = Vec::new();
        for (name, value) in self.variables.iter() {
            let is_switch = ["true", "false", "0", "1"].contains(&value.as_str());
            let is_from_file = self.sources.contains_key(name) && !is_plain_setting(value);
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

/// Files are full of values such as `3000` and `localhost`, and hiding those would make reports unreadable.
fn is_plain_setting(value: &str) -> bool {
    value.len() < 8 || (value.len() < 16 && value.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' '))
}
