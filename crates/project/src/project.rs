//! Opens a project: everything that its commands agree on, read once.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use readyproof_browser::ChromiumRuntime;
use readyproof_catalog::ValidCatalog;
use readyproof_evidence_ledger::{Config, Ledger, Waiting};
use readyproof_exec::{Environment, EnvironmentSources};
use readyproof_redact::Redactor;
use serde_json::{Value, json};

use crate::{
    batch::Batch,
    error::{Error, Result},
    file::{BrowserSettings, FILE_NAME, ProjectFile, line_of},
    host_source::HostSource,
    state::StateFolder,
};

pub struct Project {
    pub(crate) root: PathBuf,
    /// The project file's path as the caller would write it, for messages.
    pub(crate) path: PathBuf,
    pub(crate) file: ProjectFile,
    pub(crate) catalog: ValidCatalog,
    pub(crate) source: HostSource,
    /// `None` with a custom runtime.
    pub(crate) browser: Option<BrowserSettings>,
    /// The runtime's `id` and `capabilities`.
    pub(crate) runtime: Value,
    pub(crate) bound_variables: BTreeMap<String, Option<String>>,
    /// As it was when the project was opened.
    pub(crate) environment: Environment,
    pub(crate) state: StateFolder,
    redactor: OnceLock<Redactor>,
}

impl Project {
    pub fn open(directory: &Path, sources: EnvironmentSources) -> Result<Self> {
        let directory = directory.strip_prefix(".").unwrap_or(directory);
        let path = directory.join(FILE_NAME);
        let mut file = ProjectFile::read(&path)?;
        file.evidence = match (file.evidence, Config::in_own_file(directory)?) {
            (Some(here), Some(there)) if here != there => {
                return Err(Error::at(
                    &path,
                    1,
                    "this file and evidence.yaml have different `evidence` blocks; keep one",
                ));
            }
            (here, there) => here.or(there),
        };
        let environment = sources.read(directory).map_err(|problem| Error::new("INVALID_PROJECT", problem))?;
        let root = Path::new(".").join(directory).canonicalize().map_err(|error| Error::at(&path, 1, error))?;
        let catalog = ValidCatalog::new(readyproof_catalog::load(&directory.join(&file.catalog))?, "catalog")?;
        let host = directory.join(&file.host.value);
        if !host.is_file() {
            return Err(Error::at(
                &path,
                line_of(&file.host),
                format_args!("the host {} is not there", host.display()),
            ));
        }
        let source = HostSource::read(&root, &host)?;

        let (browser, runtime) = match &file.runtime {
            Some(runtime) if !source.exports_runtime => {
                return Err(Error::at(&path, line_of(runtime), "the host must export `runtime`"));
            }
            Some(runtime) => (None, json!(runtime.value)),
            None => {
                let invalid = |problem: String| {
                    // It may quote a variable's value.
                    let problem = redactor_of(&file, &environment).redact(&problem.replace("options.", "browser."));
                    Error::at(&path, file.browser.as_ref().map_or(1, line_of), problem)
                };
                let options = file.browser_options(&root, &environment).map_err(invalid)?;
                let chromium = readyproof_json::parse("options", &json!(options).to_string())
                    .and_then(ChromiumRuntime::new)
                    .map_err(|error| invalid(error.message))?;
                (Some(options), json!({ "id": chromium.id(), "capabilities": chromium.capabilities() }))
            }
        };
        let read = |name: &String| (name.clone(), environment.get(name).map(String::from));
        let bound_variables = bound_names(&file, &environment).iter().map(read).collect();
        Ok(Self {
            state: StateFolder::new(&root),
            root,
            path,
            file,
            catalog,
            source,
            browser,
            runtime,
            bound_variables,
            environment,
            redactor: OnceLock::new(),
        })
    }

    /// Hides the project's secrets, in any encoding.
    pub fn redact(&self, text: &str) -> String {
        self.redactor().redact(text)
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        self.redactor.get_or_init(|| redactor_of(&self.file, &self.environment))
    }

    pub(crate) fn open_ledger(&self, config: &Config, waiting: Waiting) -> Result<Ledger> {
        Ok(Ledger::with_config(config.clone(), self.root.clone(), self.environment.clone(), waiting)?)
    }

    /// The one that is named, or all of them, in the order of their first scenarios.
    pub(crate) fn batches(&self, name: Option<&str>) -> Result<Vec<Batch<'_>>> {
        let (mut names, mut members) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for scenario in &self.file.scenarios {
            let own = members.entry(scenario.batch()).or_default();
            names.extend(own.is_empty().then_some(scenario.batch()));
            own.push(scenario);
        }
        if let Some(name) = name.filter(|name| !names.contains(name)) {
            return Err(Error::usage(format_args!("there is no batch `{name}`; the project has {}", names.join(", "))));
        }
        let subset = self.catalog.subsets();
        let batch = |name| {
            let scenarios = members.remove(name).unwrap_or_default();
            let catalog = subset(&scenarios.iter().map(|scenario| scenario.id()).collect::<Vec<_>>());
            Batch::new(self, name, scenarios, catalog)
        };
        Ok(names.into_iter().filter(|each| name.is_none_or(|name| name == *each)).map(batch).collect())
    }

    /// What `doctor` checks beyond the files themselves.
    pub fn requirements(&self) -> Value {
        let worker = self.file.worker.as_ref();
        let named = self.file.identity_env.iter().chain(worker.into_iter().flat_map(|worker| worker.variables()));
        json!({
            "browser": self.browser,
            "unsetVariables": named.filter(|name| self.environment.get(name).is_none()).collect::<BTreeSet<_>>(),
            "hasWorker": worker.is_some(),
            "workerProblem": worker.and_then(|worker| worker.find_program(&self.environment, &self.root).err()),
        })
    }
}

fn redactor_of(file: &ProjectFile, environment: &Environment) -> Redactor {
    environment.redactor(&file.variables_handed_out(), &bound_names(file, environment))
}

/// The variables whose values an approval is bound to.
fn bound_names(file: &ProjectFile, environment: &Environment) -> Vec<String> {
    file.identity_env.iter().chain(environment.steering_names()).cloned().collect()
}
