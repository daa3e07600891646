//! Makes sure that the host which gets imported is the one that was approved.

use std::{collections::BTreeMap, path::PathBuf};

use parking_lot::Mutex;
use readyproof_exec::Variables;
use readyproof_json::Digest;
use readyproof_runner::RuntimeDeclaration;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    error::{Error, Result},
    file::line_of,
    host_source::HostSource,
    project::Project,
};

/// What the caller is to import, and in which environment.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HostPlan {
    /// Null when there is no host, or nothing to run.
    path: Option<PathBuf>,
    /// As read from the host's source.
    functions: Vec<String>,
    /// Whether the host's `runtime` export takes the place of the built-in one.
    has_own_runtime: bool,
    log: PathBuf,
    /// The deadline of the import, and of making the runtime.
    timeout_ms: u32,
    variables: Variables,
    /// The variables that the approval is bound to.
    bound_names: Vec<String>,
    /// Those that the host gets only once it has loaded, each with whether it must have left it alone.
    deferred: BTreeMap<String, bool>,
}

impl HostPlan {
    pub(super) fn new(project: &Project, is_needed: bool, log: PathBuf) -> Self {
        Self {
            path: host_path(project).filter(|_| is_needed),
            functions: project.source.functions.iter().cloned().collect(),
            has_own_runtime: project.file.runtime.is_some(),
            log,
            timeout_ms: project.file.host_timeout_ms(),
            variables: project.environment.variables().clone(),
            bound_names: project.bound_variables.keys().cloned().collect(),
            deferred: deferred_variables(project),
        }
    }
}

/// A host that loads env files itself would find `.env`'s values in the way of its own file's, and go on
/// with the wrong ones. It therefore gets them once it has loaded. It must then agree with `.env` on every
/// variable that a probe or a worker gets too.
fn deferred_variables(project: &Project) -> BTreeMap<String, bool> {
    if !project.source.loads_env_files {
        return BTreeMap::new();
    }
    let handed_out = project.file.variables_handed_out();
    let hands_out_everything = project.file.hands_out_everything();
    let mut deferred = BTreeMap::new();
    for name in project.environment.names_by_default() {
        if !project.bound_variables.contains_key(name) {
            deferred.insert(name.clone(), hands_out_everything || handed_out.contains(name));
        }
    }
    deferred
}

/// Node never loads a module twice, so a script that edits its host and verifies again would observe the
/// old code under the new code's approval.
pub(super) fn claim(project: &Project) -> Result<()> {
    static IMPORTED: Mutex<BTreeMap<PathBuf, Digest>> = Mutex::new(BTreeMap::new());
    let mut imported = IMPORTED.lock();
    for (name, digest) in &project.source.files {
        // The host's top level may have read the variables, too.
        let state = Digest::of_json("readyproof/import/v1", &(digest, &project.bound_variables));
        if *imported.entry(project.root.join(name)).or_insert(state) != state {
            let problem =
                format_args!("this process imported {name} before it or `identityEnv` changed; start a new process");
            return Err(Error::stale(problem));
        }
    }
    Ok(())
}

/// Called after the import, with what the host's own runtime declares.
pub(super) fn confirm(project: &Project, imported: Option<&RuntimeDeclaration>) -> Result<()> {
    let Some(host) = host_path(project) else { return Ok(()) };
    if HostSource::read(&project.root, &host)? != project.source {
        return Err(Error::stale("the host's files changed while they were being loaded; inspect again"));
    }
    if let Some(approved) = &project.file.runtime
        && imported != Some(&approved.value)
    {
        let declared = serde_json::json!(imported);
        let problem = format_args!("the host's runtime is not the one in the project file; it declares {declared}");
        return Err(Error::at(&project.path, line_of(approved), problem));
    }
    Ok(())
}

fn host_path(project: &Project) -> Option<PathBuf> {
    project.file.host_path().map(|host| project.root.join(host))
}
