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
use readyproof_files::{StateFolder, create_private_folder};

use crate::{
    config::{self, Config},
    draft::Draft,
    error::{Error, ErrorCode, Result},
    storage::{Event, LocalStorage, NewEvent, Server, SharedStorage, Storage, is_url},
    waiting::Waiting,
};

pub(crate) const DEFAULT_RUNBOOK: &str = "docs/runbook.md in the readyproof package";

pub struct Ledger {
    pub(crate) root: PathBuf,
    pub(crate) config: Config,
    pub(crate) environment: Environment,
    pub(crate) waiting: Waiting,
    pub(crate) state: StateFolder,
    pub(crate) storage: Storage,
    /// A local ledger's clock. Replaced only by tests; no caller can choose the time.
    pub(crate) clock: Box<dyn Fn() -> Timestamp + Send + Sync>,
    /// The records of the actions that a caller is carrying out, by idempotency key.
    pub(crate) under_way: Mutex<HashMap<String, Draft>>,
    pub(crate) known_registry: Mutex<Option<KnownRegistry>>,
    pub(crate) actor_key: OnceLock<PrivateKey>,
    pub(crate) authority_key: OnceLock<PrivateKey>,
}

/// Kept so that the registry's signatures are checked again only when its text changes.
pub(crate) struct KnownRegistry {
    pub text: String,
    pub principals: Arc<Principals>,
    /// Whether the ledger has been given its statements.
    pub is_published: bool,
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
        create_private_folder(&gate_folder)?;
        let local_in =
            |folder| Ok::<_, Error>(Storage::Local(LocalStorage::new(&gate_folder, folder, &waiting)?.into()));
        let storage = match &config.store {
            None => local_in(state.path("ledger"))?,
            Some(written) => match config::fill_in(written, &environment)? {
                url if is_url(&url) => {
                    let server = Server::parse(&url, &root, &environment)?;
                    Storage::Shared(SharedStorage::new(server, Some(&gate_folder), &waiting).into())
                }
                _ => local_in(config::resolve(&root, written, &environment)?)?,
            },
        };
        Ok(Self {
            storage,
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

    /// Denials, incidents and resolutions, the oldest first. While a shared ledger is down, they are this
    /// checkout's own, and the last says so.
    pub fn events(&self) -> Result<Vec<Event>> {
        let events = self.storage.read(|journal| journal.events());
        let Some(shared) = self.storage.shared() else { return events };
        let mut events = match events {
            Err(error) if error.code == ErrorCode::LedgerUnavailable => {
                vec![NewEvent::LedgerUnavailable { reason: &error.message }.at(Timestamp::now())]
            }
            events => events?,
        };
        events.extend(shared.read_locally(|local| local.events())?);
        events.sort_by_key(|event| event.at);
        Ok(events)
    }

    /// Resolves a path as it is written in the settings.
    pub(crate) fn path(&self, written: &str) -> Result<PathBuf> {
        config::resolve(&self.root, written, &self.environment)
    }
}
