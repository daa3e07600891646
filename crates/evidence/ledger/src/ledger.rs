//! An open project's evidence chain, and what all its parts read: the clock, the policy, the
//! principals and the store.

use std::{
    collections::HashMap,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use readyproof_evidence_model::{Policy, Principals, PrivateKey, Role, Task};
use readyproof_exec::{Environment, EnvironmentSources};
use readyproof_files::{StateFolder, read_at_most};
use rusqlite::Connection;
use serde_json::json;

use crate::{
    config::{Config, resolve},
    error::{Error, Result},
    gate::Admitted,
    journal::{Journal, fact, note, set_fact},
    key_files::{outside, private_key, public_key, registry_text, verify_registry},
    store::{DATABASE_FILE, Store},
    waiting::{Waiting, take_turn},
};

const MAX_POLICY_MEBIBYTES: u64 = 1;
/// A clock that is turned back by more than this is believed, at the price of every earlier decision.
const CLOCK_CORRECTION: SignedDuration = SignedDuration::from_hours(1);

pub struct Ledger {
    pub(crate) root: PathBuf,
    pub(crate) config: Config,
    pub(crate) environment: Environment,
    pub(crate) waiting: Waiting,
    pub(crate) state: StateFolder,
    pub(crate) journal: Journal,
    /// Replaced only by tests. No caller can choose the time.
    pub(crate) clock: Box<dyn Fn() -> Timestamp + Send + Sync>,
    /// Admitted actions whose effect a caller is carrying out, with their record ids, by key.
    pub(crate) under_way: Mutex<HashMap<String, (String, Task, Admitted)>>,
    store: Mutex<Option<Store>>,
    /// With the registry's text, so that its signatures are checked again only when that changes.
    principals: Mutex<Option<(String, Arc<Principals>)>>,
    keys: [OnceLock<PrivateKey>; 2],
}

impl Ledger {
    pub fn open(config_file: Option<&Path>, sources: EnvironmentSources, waiting: Waiting) -> Result<Self> {
        let (config, root) = Config::read(config_file)?;
        let environment = sources.read(&root).map_err(|problem| Error::new("INVALID_PROJECT", problem))?;
        Self::with_config(config, root, environment, waiting)
    }

    pub fn with_config(config: Config, root: PathBuf, environment: Environment, waiting: Waiting) -> Result<Self> {
        if config.authority.key.is_some() == config.authority.command.is_some() {
            return Err(Error::new("INVALID_PROJECT", "evidence.authority needs exactly one of `key` and `command`"));
        }
        let state = StateFolder::new(&root);
        let journal = Journal::open(&state.writable("gate")?, waiting.clone())?;
        let (under_way, store, principals, keys) = Default::default();
        Ok(Self {
            root,
            config,
            environment,
            waiting,
            state,
            journal,
            clock: Box::new(Timestamp::now),
            under_way,
            store,
            principals,
            keys,
        })
    }

    /// Errs unless the configured key is an actor's, and the journal can be read.
    pub fn require_usable(&self) -> Result<()> {
        self.actor(&*self.principals()?)?;
        self.journal.read(|_| Ok(()))
    }

    pub(crate) fn path(&self, written: &str) -> Result<PathBuf> {
        resolve(&self.root, written, &self.environment)
    }

    /// Never earlier than at the last claim, so that turning the clock back revives no decision.
    pub(crate) fn now(&self, journal: &Connection) -> Result<Timestamp> {
        Ok(fact(journal, "clock")?.and_then(|seen| seen.parse().ok()).unwrap_or(Timestamp::MIN).max((self.clock)()))
    }

    /// The policy as it is now, and its epoch. Any write to the file starts a new epoch, so a
    /// change that was undone before we looked still counts. So does a corrected clock.
    pub(crate) fn policy(&self, journal: &Connection) -> Result<(Policy, u64)> {
        let path = self.path(&self.config.policy)?;
        let (policy, written) = read_policy(&path)?;
        let mut epoch = fact(journal, "epoch")?.and_then(|epoch| epoch.parse().ok()).unwrap_or(0);
        // A clock that once ran far ahead would otherwise expire every decision until that day.
        let (remembered, now) = (self.now(journal)?, (self.clock)());
        let is_clock_corrected = now.duration_until(remembered) > CLOCK_CORRECTION;
        if is_clock_corrected {
            set_fact(journal, "clock", &now.to_string())?;
            note(journal, now, "clock-turned-back", json!({ "from": remembered }))?;
        }
        if is_clock_corrected || fact(journal, "policy")?.as_ref() != Some(&written) {
            epoch += 1;
            set_fact(journal, "policy", &written)?;
            set_fact(journal, "epoch", &epoch.to_string())?;
        }
        Ok((policy, epoch))
    }

    /// Under the configured trust root, which is enough for the gate. A reviewer names their own.
    pub(crate) fn principals(&self) -> Result<Arc<Principals>> {
        let path = self.path(&self.config.principals)?;
        let (text, mut cached) = (registry_text(&path)?, self.principals.lock());
        if let Some((_, principals)) = cached.as_ref().filter(|(known, _)| *known == text) {
            return Ok(Arc::clone(principals));
        }
        let principals = Arc::new(self.principals_under(&self.path(&self.config.trust_root)?)?);
        Ok(Arc::clone(&cached.insert((text, principals)).1))
    }

    pub(crate) fn principals_under(&self, trust_root: &Path) -> Result<Principals> {
        let path = self.path(&self.config.principals)?;
        verify_registry(&path, &registry_text(&path)?, public_key(outside(&self.root, trust_root)?)?)
    }

    /// The acting identity is whoever the configured key is enrolled as.
    pub(crate) fn actor(&self, principals: &Principals) -> Result<(String, &PrivateKey)> {
        let key = self.key(Role::Actor, &self.config.key)?;
        let holder = principals.holder(&key.public(), Role::Actor);
        let holder = holder.ok_or_else(|| {
            Error::new(
                "INVALID_PROJECT",
                "evidence.key is not enrolled as an actor; have the owner run `readyproof evidence enrol`",
            )
        })?;
        Ok((holder.name.clone(), key))
    }

    pub(crate) fn key(&self, role: Role, written: &str) -> Result<&PrivateKey> {
        let slot = &self.keys[usize::from(role == Role::Actor)];
        match slot.get() {
            Some(key) => Ok(key),
            None => private_key(&self.path(written)?).map(|key| slot.get_or_init(|| key)),
        }
    }

    /// Never call this while the journal is held: it reads the journal itself.
    pub(crate) fn with_store<T>(&self, act: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        let mut slot = take_turn(&self.store);
        let store = match slot.take().filter(Store::is_in_place) {
            Some(store) => store,
            None => self.open_store()?,
        };
        let store = slot.insert(store);
        act(store).map_err(|error| self.waiting.naming(&store.path, error))
    }

    fn open_store(&self) -> Result<Store> {
        let folder = self.config.store.as_ref().map_or(Ok(self.state.path("ledger")), |written| self.path(written))?;
        let open = |known_id: Option<String>| {
            let opened = Store::open(&folder, known_id.as_deref(), &self.waiting);
            opened.map_err(|error| self.waiting.naming(&folder.join(DATABASE_FILE), error))
        };
        // Only the first use writes, so that reading records never waits for the journal's writers.
        match self.journal.read(|journal| fact(journal, "store"))? {
            Some(known_id) => open(Some(known_id)),
            None => self.journal.write(|journal| {
                let store = open(fact(journal, "store")?)?;
                set_fact(journal, "store", &store.id).map(|()| store)
            }),
        }
    }
}

/// Also gives what identifies this very write of the file.
pub(crate) fn read_policy(path: &Path) -> Result<(Policy, String)> {
    let read = read_at_most(path, MAX_POLICY_MEBIBYTES);
    let (bytes, metadata) = read.map_err(Error::at(path))?;
    let policy = Policy::parse(str::from_utf8(&bytes).map_err(Error::at(path))?).map_err(Error::at(path))?;
    let written = format!("{} {} {}.{}", policy.digest, metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
    Ok((policy, written))
}
