//! The files that the chain rests on, which a candidate or a gated worker must not reach.

use std::{
    fs,
    path::{Path, PathBuf},
};

use readyproof_evidence_model::Grant;
use readyproof_exec::Protected;

use crate::{
    config::{OWN_FILE, PROJECT_FILE},
    error::{Error, Result},
    files::read_private_key,
    ledger::Ledger,
};

const DEFAULT_KEYS: &str = "~/.readyproof/keys";

impl Ledger {
    pub fn protected_files(&self) -> Result<Protected> {
        let config = &self.config;
        let mut hidden = vec![self.state.path("")];
        hidden.extend_from_slice(self.environment.files());
        hidden.extend(self.path(DEFAULT_KEYS).ok());
        match &config.store {
            // A URL that is written out can hold a password.
            Some(store) if store.contains("://") => {
                hidden.extend([OWN_FILE, PROJECT_FILE].map(|name| self.root.join(name)));
            }
            Some(store) => hidden.push(self.path(store)?),
            None => {}
        }
        let trust_root = self.path(&config.trust_root)?;
        hidden.extend(private_keys_beside(&trust_root));
        for written in config.authority.key.iter().chain([&config.key]) {
            let key = self.path(written)?;
            hidden.extend(private_keys_beside(&key));
            hidden.push(key);
        }
        let read_only = vec![self.path(&config.policy)?, self.path(&config.principals)?, trust_root];
        Ok(Protected { hidden: without_links(hidden), read_only: without_links(read_only) })
    }

    /// A grant's `paths`, which are written like those of the settings.
    pub fn granted_paths(&self, grant: &Grant) -> Result<Vec<PathBuf>> {
        let find = |written: &String| {
            let path = self.path(written)?;
            path.metadata().map_err(Error::at(&path))?;
            Ok(path)
        };
        grant.paths.iter().map(find).collect()
    }
}

/// The settings do not name the owner's and the reviewers' keys, which are often in the same folder.
fn private_keys_beside(file: &Path) -> Vec<PathBuf> {
    let real = file.canonicalize().ok();
    let folders = file.parent().into_iter().chain(real.as_deref().and_then(Path::parent));
    let paths = folders.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    paths
        .filter(|path| path.extension().is_some_and(|ending| ending == "pem") && read_private_key(path).is_ok())
        .collect()
}

/// Links are followed now, before a worker can point one elsewhere. The store may not have been made yet.
fn without_links(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().map(|path| path.canonicalize().unwrap_or(path)).collect()
}
