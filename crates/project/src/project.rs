//! Opens a project: everything that its commands agree on, read once.

use std::{
    collections::{BTreeMap, HashMap},
    mem,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use readyproof_browser::{ChromiumOptions, ChromiumRuntime};
use readyproof_catalog::ValidCatalog;
use readyproof_evidence_ledger::{Config, Ledger, Waiting};
use readyproof_exec::{Environment, EnvironmentSources};
use readyproof_files::StateFolder;
use readyproof_http::Network;
use readyproof_needs::Surroundings;
use readyproof_redact::Redactor;
use readyproof_runner::RuntimeDeclaration;
use url::Url;

use crate::{
    base_url,
    batch::BatchMemo,
    discovery::discover,
    error::{Error, ProjectErrorCode, Result},
    file::{BrowserSettings, FILE_NAME, ProjectFile, Scenario, line_of},
    host_source::HostSource,
    inputs::SharedInputs,
    needs::ProjectNeeds,
    network::ProjectNetwork,
};

/// What scenarios may upload.
const FILES_FOLDER: &str = "files";

pub struct Project {
    pub(crate) root: PathBuf,
    /// The project file's path as the caller would write it, for messages.
    pub(crate) path: PathBuf,
    pub(crate) file: ProjectFile,
    pub(crate) catalog: ValidCatalog,
    /// With its variables filled in.
    pub(crate) base_url: Option<Url>,
    pub(crate) needs: ProjectNeeds,
    /// Empty if there is no host.
    pub(crate) source: HostSource,
    /// With its variables filled in. `None` if the host has its own runtime.
    pub(crate) browser: Option<BrowserSettings>,
    pub(crate) network: ProjectNetwork,
    pub(crate) runtime: RuntimeDeclaration,
    /// The values that an approval is bound to.
    pub(crate) bound_variables: BTreeMap<String, Option<String>>,
    /// As it was when the project was opened.
    pub(crate) environment: Environment,
    pub(crate) state: StateFolder,
    pub(crate) batch_list: BatchList,
    /// By the pattern of base URLs that they are under.
    pub(crate) known_shared_inputs: Mutex<HashMap<Option<String>, Arc<SharedInputs>>>,
    /// Where each scenario stands in the project file's list, by test id.
    scenario_positions: OnceLock<HashMap<String, usize>>,
    redactor: OnceLock<Redactor>,
}

/// The batches, in the order of their first scenarios.
#[derive(Default)]
pub(crate) struct BatchList {
    pub members: Vec<BatchMembers>,
    pub positions: HashMap<String, usize>,
}

pub(crate) struct BatchMembers {
    pub name: String,
    /// Where its scenarios stand in the project file's list.
    pub scenario_positions: Vec<usize>,
    pub memo: Arc<BatchMemo>,
}

impl Project {
    pub fn open(directory: &Path, sources: EnvironmentSources) -> Result<Self> {
        let directory = directory.strip_prefix(".").unwrap_or(directory);
        let path = directory.join(FILE_NAME);
        let mut file = ProjectFile::read(&path)?;
        if let Some(in_own_file) = Config::in_own_file(directory)? {
            if file.evidence.as_ref().is_some_and(|here| *here != in_own_file) {
                let problem = "this file and evidence.yaml have different `evidence` blocks; keep one";
                return Err(Error::at(&path, 1, problem));
            }
            file.evidence = Some(in_own_file);
        }
        let environment =
            sources.read(directory).map_err(|problem| Error::new(ProjectErrorCode::InvalidProject, problem))?;
        let root = Path::new(".").join(directory).canonicalize().map_err(|error| Error::at(&path, 1, error))?;
        let mut catalog = ValidCatalog::new(readyproof_catalog::load(&directory.join(&file.catalog))?, "catalog")?;
        let source = read_host(&file, &path, directory, &root)?;
        let mut base_url = None;
        let mut needs = ProjectNeeds::default();
        if let Some(setting) = &file.base_url.clone() {
            let at_setting = |problem| Error::at(&path, line_of(setting), problem);
            let url = base_url::resolve(&setting.value, &environment).map_err(at_setting)?;
            let bound = bound_names(&file, &environment);
            let surroundings = Surroundings { environment: &environment, bound: &bound, functions: &source.functions };
            (needs, catalog) = ProjectNeeds::compile(&mut file, &path, catalog, &surroundings)?;
            file.scenarios = discover(mem::take(&mut file.scenarios), &catalog, setting, &needs);
            if file.scenarios.is_empty() {
                return Err(at_setting(format!("the catalog {} has no test; write one", file.catalog.display())));
            }
            base_url = Some(url);
        }

        let (browser, runtime) = match &file.runtime {
            Some(runtime) if !source.exports_runtime => {
                return Err(Error::at(&path, line_of(runtime), "the host must export `runtime`"));
            }
            Some(runtime) => (None, runtime.value.clone()),
            None => built_in_runtime(&file, &root, &environment, base_url.as_ref()).map_err(|problem| {
                // It may quote a variable's value.
                let problem = redactor_of(&file, &environment).redact(&problem);
                Error::at(&path, file.browser.as_ref().map_or(1, line_of), problem)
            })?,
        };
        let network = ProjectNetwork::read(&file, &root, &environment)
            .map_err(|error| Error::at(&path, error.line, redactor_of(&file, &environment).redact(&error.problem)))?;
        let with_value = |name: String| {
            let value = environment.get(&name).map(String::from);
            (name, value)
        };
        Ok(Self {
            bound_variables: bound_names(&file, &environment).into_iter().map(with_value).collect(),
            batch_list: BatchList::of(&file),
            state: StateFolder::new(&root),
            known_shared_inputs: Mutex::default(),
            scenario_positions: OnceLock::new(),
            redactor: OnceLock::new(),
            root,
            path,
            file,
            catalog,
            base_url,
            needs,
            source,
            browser,
            network,
            runtime,
            environment,
        })
    }

    pub(crate) fn scenario(&self, test_id: &str) -> Option<&Scenario> {
        let scenarios = &self.file.scenarios;
        let positions =
            self.scenario_positions.get_or_init(|| scenarios.iter().map(|each| each.id().into()).zip(0..).collect());
        Some(&scenarios[*positions.get(test_id)?])
    }

    /// Hides the project's secrets, in any encoding.
    pub fn redact(&self, text: &str) -> String {
        self.redactor().redact(text)
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        self.redactor.get_or_init(|| redactor_of(&self.file, &self.environment))
    }

    /// A runtime for one job, unless the host has its own.
    pub(crate) fn new_chromium(&self, network: &Network, is_headed: bool) -> Result<Option<Arc<ChromiumRuntime>>> {
        let Some(settings) = &self.browser else {
            if is_headed {
                return Err(Error::usage(
                    "`--headed` shows the built-in browser, which this project's `runtime` replaces",
                ));
            }
            return Ok(None);
        };
        let files = Some(self.root.join(FILES_FOLDER));
        let options = ChromiumOptions { files, headed: Some(is_headed), ..settings.clone().into() };
        let chromium = ChromiumRuntime::on_network(options, network.clone())?;
        if is_headed {
            chromium.require_browser().map_err(|error| Error::usage(format_args!("`--headed`: {error}")))?;
        }
        Ok(Some(Arc::new(chromium)))
    }

    pub(crate) fn open_ledger(&self, config: &Config, waiting: Waiting) -> Result<Ledger> {
        Ok(Ledger::with_config(config.clone(), self.root.clone(), self.environment.clone(), waiting)?)
    }
}

impl BatchList {
    fn of(file: &ProjectFile) -> Self {
        let mut list = Self::default();
        for (position, scenario) in file.scenarios.iter().enumerate() {
            let name = scenario.batch();
            if !list.positions.contains_key(name) {
                list.positions.insert(name.into(), list.members.len());
                let memo = Arc::default();
                list.members.push(BatchMembers { name: name.into(), scenario_positions: Vec::new(), memo });
            }
            list.members[list.positions[name]].scenario_positions.push(position);
        }
        list
    }
}

fn read_host(file: &ProjectFile, path: &Path, directory: &Path, root: &Path) -> Result<HostSource> {
    let Some(setting) = &file.host else { return Ok(HostSource::default()) };
    let host = directory.join(&setting.value);
    if !host.is_file() {
        return Err(Error::at(path, line_of(setting), format_args!("the host {} is not there", host.display())));
    }
    HostSource::read(root, &host)
}

fn built_in_runtime(
    file: &ProjectFile,
    root: &Path,
    environment: &Environment,
    base_url: Option<&Url>,
) -> std::result::Result<(Option<BrowserSettings>, RuntimeDeclaration), String> {
    let settings = file.browser_settings(root, environment, base_url)?;
    let chromium = ChromiumRuntime::new(settings.clone().into()).map_err(|misuse| {
        // What a program calls `options`, the project file calls `browser`.
        format!("browser{}: {}", misuse.path.trim_start_matches("options"), misuse.problem)
    })?;
    Ok((Some(settings), chromium.declaration()))
}

fn redactor_of(file: &ProjectFile, environment: &Environment) -> Redactor {
    let handed_out = file.variables_handed_out();
    let mut public = bound_names(file, environment);
    // An application's own `.env` often has its address, which every reply and report shows.
    if let Some(url) = file.base_url.as_ref().and_then(|url| base_url::resolve(&url.value, environment).ok()) {
        let is_in_url =
            |(name, value): &(&String, &String)| url.as_str().contains(*value) && !handed_out.contains(name);
        public.extend(environment.variables().iter().filter(is_in_url).map(|(name, _)| name.clone()));
    }
    environment.redactor(&handed_out, &public)
}

/// The variables whose values an approval is bound to.
fn bound_names(file: &ProjectFile, environment: &Environment) -> Vec<String> {
    file.identity_env.iter().chain(environment.steering_names()).cloned().collect()
}
