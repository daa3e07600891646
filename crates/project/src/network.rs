//! The project file's `caFile` and `basicAuth`, for the browser and the `http` probes alike.

use std::path::Path;

use readyproof_exec::{Access, Environment};
use readyproof_files::{LineError, variables_in};
use readyproof_http::{Authorities, BasicAuth, Credentials, Network};
use readyproof_json::Digest;
use serde::Serialize;

use crate::{
    error::{Error, ProjectErrorCode, Result},
    file::{ProjectFile, line_of},
    project::Project,
};

/// It holds no password, so a person who has none can still review the project.
#[derive(Default)]
pub struct ProjectNetwork {
    pub authorities: Authorities,
    /// Each origin is filled in. The user name and the password are as written.
    pub basic_auth: Vec<BasicAuth>,
}

/// What an approval covers of it.
#[derive(Serialize)]
pub struct NetworkInputs<'p> {
    pub authorities: Vec<Digest>,
    /// The origin, the user name and the password's variable.
    pub basic_auth: Vec<[&'p str; 3]>,
}

impl ProjectNetwork {
    pub fn read(file: &ProjectFile, root: &Path, environment: &Environment) -> std::result::Result<Self, LineError> {
        let mut network = Self::default();
        if let Some(path) = &file.ca_file {
            network.authorities = Authorities::read(&root.join(&path.value))
                .map_err(|problem| LineError::new(line_of(path), format!("caFile: {problem}")))?;
        }
        if let Some(entries) = &file.basic_auth {
            network.basic_auth = with_origins(&entries.value.0, file, environment)
                .map_err(|problem| LineError::new(line_of(entries), format!("basicAuth: {problem}")))?;
        }
        Ok(network)
    }

    /// `None` for a project that uses neither setting.
    pub fn inputs(&self) -> Option<NetworkInputs<'_>> {
        if self.authorities.is_empty() && self.basic_auth.is_empty() {
            return None;
        }
        let mut basic_auth = Vec::new();
        for BasicAuth { origin, username, password } in &self.basic_auth {
            basic_auth.push([origin, username, password].map(String::as_str));
        }
        Some(NetworkInputs { authorities: self.fingerprints(), basic_auth })
    }

    /// The SHA-256 of each authority's certificate.
    pub fn fingerprints(&self) -> Vec<Digest> {
        self.authorities.certificates().iter().map(|certificate| Digest::of_bytes(certificate)).collect()
    }
}

impl Project {
    /// With the credentials filled in.
    pub(crate) fn job_network(&self) -> Result<Network> {
        let invalid = |problem: String| {
            let message = format!("{}: basicAuth: {problem}", self.path.display());
            Error::new(ProjectErrorCode::InvalidProject, message)
        };
        let access = Access::of_coordinator(&self.environment, self.root.clone());
        let mut entries = self.network.basic_auth.clone();
        for entry in &mut entries {
            entry.username = access.expand_text(&entry.username).map_err(invalid)?;
            entry.password = access.expand_text(&entry.password).map_err(invalid)?;
        }
        let credentials = Credentials::new(entries).map_err(invalid)?;
        Ok(Network { authorities: self.network.authorities.clone(), credentials })
    }
}

pub fn variables_of(entry: &BasicAuth) -> impl Iterator<Item = String> {
    variables_in(&entry.username).into_iter().chain(variables_in(&entry.password))
}

fn with_origins(
    written: &[BasicAuth],
    file: &ProjectFile,
    environment: &Environment,
) -> std::result::Result<Vec<BasicAuth>, String> {
    let mut entries = Vec::new();
    for entry in written {
        require_secret_variable(&entry.password, file)?;
        entries.push(BasicAuth { origin: file.expand_origin(&entry.origin, environment)?, ..entry.clone() });
    }
    // A user name is checked once it has been filled in.
    Credentials::new(entries.iter().map(|entry| BasicAuth { username: String::new(), ..entry.clone() }).collect())?;
    Ok(entries)
}

/// A review ID is public. One that covered a password would let anyone test guesses at it.
fn require_secret_variable(password: &str, file: &ProjectFile) -> std::result::Result<(), String> {
    match variables_in(password).as_slice() {
        [name] if file.identity_env.contains(name) => {
            Err(format!("`{name}` is a password, so take it out of `identityEnv`"))
        }
        [name] if password == format!("${{{name}}}") => Ok(()),
        _ => Err("write each `password` as one variable with no default, such as `${STAGING_PASSWORD}`".into()),
    }
}
