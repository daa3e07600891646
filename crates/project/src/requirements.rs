//! What `doctor` checks beyond the project's files.

use std::{collections::BTreeSet, path::PathBuf};

use readyproof_browser::ChromiumOptions;
use readyproof_needs::count_owed;
use serde::Serialize;
use ts_rs::TS;

use crate::{file::BrowserSettings, project::Project};

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Requirements {
    /// Null if the host has its own runtime.
    #[ts(as = "Option<ChromiumOptions>")]
    browser: Option<BrowserSettings>,
    ca_file: Option<PathBuf>,
    unset_variables: BTreeSet<String>,
    /// How many things that needs made may have been left behind.
    owed: usize,
    has_worker: bool,
    worker_problem: Option<String>,
}

impl Project {
    pub fn requirements(&self) -> Requirements {
        let worker = self.file.worker.as_ref();
        let mut named = self.file.identity_env.clone();
        if let Some(worker) = worker {
            named.extend_from_slice(&worker.env);
        }
        named.extend(self.file.basic_auth_variables());
        named.extend(self.file.variables_of_needs.iter().cloned());
        Requirements {
            browser: self.browser.clone(),
            ca_file: self.file.ca_file.as_ref().map(|path| self.root.join(&path.value)),
            unset_variables: named.into_iter().filter(|name| self.environment.get(name).is_none()).collect(),
            owed: count_owed(&self.state),
            has_worker: worker.is_some(),
            worker_problem: worker.and_then(|worker| worker.find_program(&self.environment, &self.root).err()),
        }
    }
}
