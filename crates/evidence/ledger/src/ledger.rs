//! An open project's evidence chain: its settings, its journal and its store.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use jiff::Timestamp;
use parking_lot::Mutex;
use readyproof_evidence_model::{Principals, PrivateKey};
use readyproof_exec::{Environment, EnvironmentSources};
use readyproof_files::StateFolder;

use crate::{
    config::{self, Config},
    draft::Draft,
    error::{Error, Result},
    storage::{Event, Fact, JournalFile, Owners, Store},
    waiting::{Waiting, lock_patiently},
};

const DEFAULT_RUNBOOK: &str = "docs/runbook.md in the readyproof package";

pub struct Ledger {
    pub(crate) root: PathBuf,
    pub(crate) config: Config,
    pub(crate) environment: Environment,
    pub(crate) waiting: Waiting,
    pub(crate) state: StateFolder,
    pub(crate) journal: JournalFile,
    pub(crate) owners: Owners,
    /// Replaced only by tests. No caller can choose the time.
    pub(crate) clock: Box<dyn Fn() -> Timestamp + Send + Sync>,
    /// The records of the actions that a caller is carrying out, by idempotency key.
    pub(crate) under_way: Mutex<HashMap<String, Draft>>,
    pub(crate) known_registry: Mutex<Option<KnownRegistry>>,
    pub(crate) actor_key: OnceLock<PrivateKey>,
    pub(crate) authority_key: OnceLock<PrivateKey>,
    store: Mutex<Option<Store>>,
}

/// Kept so that the registry's signatures are checked again only when its text changes.
pub(crate) struct KnownRegistry {
    pub text: String,
    pub principals: Arc<Principals>,
}

impl Ledger {
    pub fn open(config_file: Option<&Path>, sources: EnvironmentSources, waiting: Waiting) -> Result<Self> {
        let config_file = config_file.unwrap_or_else(|| config::default_file());
        let config = Config::read(config_file)?;
        let root = config::project_of(config_file)?;
        let environment = sources.read(&root).map_err(Error::invalid_project)?;
        Self::with_config(config, root, environment, waiting)
    }

    pub fn with_config(config: Config, root: PathBuf, environment: Environment, waiting: Waiting) -> Result<Self> {
        if config.authority.key.is_some() == config.authority.command.is_some() {
            return Err(Error::invalid_project("evidence.authority needs exactly one of `key` and `command`"));
        }
        let state = StateFolder::new(&root);
        let gate_folder = state.writable("gate")?;
        Ok(Self {
            owners: Owners::join(&gate_folder)?,
            journal: JournalFile::new(&gate_folder, waiting.clone()),
            root,
            config,
            environment,
            waiting,
            state,
            clock: Box::new(Timestamp::now),
            under_way: Mutex::default(),
            known_registry: Mutex::default(),
            actor_key: OnceLock::new(),
            authority_key: OnceLock::new(),
            store: Mutex::default(),
        })
    }

    /// The project's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Where the messages about a revoked task send people.
    pub fn runbook(&self) -> &str {
        self.config.runbook.as_deref().unwrap_or(DEFAULT_RUNBOOK)
    }

    /// Denials, incidents and resolutions, the oldest first.
    pub fn events(&self) -> Result<Vec<Event>> {
        self.journal.read(|journal| journal.events())
    }

    /// Resolves a path as it is written in the settings.
    pub(crate) fn path(&self, written: &str) -> Result<PathBuf> {
        config::resolve(&self.root, written, &self.environment)
    }

    /// Never call this while the journal is held: it reads the journal itself.
    pub(crate) fn with_store<T>(&self, act: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        let mut slot = lock_patiently(&self.store);
        let store = match slot.take().filter(Store::is_in_place) {
            Some(store) => store,
            None => self.open_store()?,
        };
        let store = slot.insert(store);
        act(store).map_err(|error| self.waiting.name_locked_file(&store.path, error))
    }

    fn open_store(&self) -> Result<Store> {
        let folder = match &self.config.store {
            Some(written) => self.path(written)?,
            None => self.state.path("ledger"),
        };
        // Only the first use writes, so that reading records never waits for the journal's writers.
        if let Some(known_id) = self.journal.read(|journal| journal.fact(Fact::StoreId))? {
            return Store::open(&folder, Some(&known_id), &self.waiting);
        }
        self.journal.write(|journal| {
            // Another process may have made the store since we looked.
            let known_id = journal.fact(Fact::StoreId)?;
            let store = Store::open(&folder, known_id.as_deref(), &self.waiting)?;
            journal.set_fact(Fact::StoreId, &store.id)?;
            Ok(store)
        })
    }
}
