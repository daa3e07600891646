//! The needs of one attempt, or those that last for the run: what has been made of each so far.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use readyproof_browser::{ActivityLog, SignedInState};
use readyproof_exec::{TempDir, private_folder};
use readyproof_json::Digest;
use readyproof_runner::{ContextWatch, TaskPacket, new_id};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use super::{owed::Journal, setting::Setting};
use crate::{declare::Text, watch::Watches};

const UNIQUE_CHARACTERS: usize = 10;

pub struct Scope {
    pub setting: Arc<Setting>,
    /// The attempt's id, or the run's.
    pub id: String,
    /// `None` outside an attempt.
    pub packet: Option<TaskPacket>,
    /// Has the needs with `scope: run`. `None` outside an attempt.
    pub(super) run: Option<Arc<Scope>>,
    pub(super) journal: Arc<Journal>,
    pub(super) instances: Mutex<BTreeMap<String, Instance>>,
    /// The id of each role's context. The empty name is for steps that are nobody's.
    pub(super) contexts: Mutex<BTreeMap<String, String>>,
    /// Held while a context is opened.
    pub(super) opening: tokio::sync::Mutex<()>,
    pub(super) signed_in: Mutex<BTreeMap<String, Arc<OnceCell<SignIn>>>>,
    /// Held while a need is made for the whole run.
    pub(super) making: tokio::sync::Mutex<()>,
    pub(super) progress: Mutex<BTreeMap<String, Progress>>,
    /// Where its needs' programs run.
    pub(super) work_folder: Mutex<Option<TempDir>>,
    /// The runner holds it for as long as the attempt lasts.
    pub(super) watches: Mutex<Weak<Watches>>,
    /// For the attempt's trace.
    pub activity: Arc<ActivityLog>,
}

/// With its state, if that is to be copied into other contexts.
pub(super) type SignIn = Result<Option<Arc<SignedInState>>, String>;

/// What sets one making of a need apart from another.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Instance {
    pub unique: String,
    /// Each `${random}` is derived from it.
    pub seed: String,
    pub saved: BTreeMap<String, Text>,
}

#[derive(Clone, Default)]
pub(super) struct Progress {
    /// `None` until it has been tried.
    pub made: Option<Result<(), String>>,
    /// Something may have been made, and has not been seen to be gone.
    pub is_owed: bool,
    /// `None` until it has been looked for after its removal.
    pub gone: Option<Result<(), String>>,
    /// Where `exists` saw it in a browser.
    pub seen_at: Option<String>,
    /// A request of `remove` was answered with "not found".
    pub has_removal_missed: bool,
    /// The digest of the need, if its `create` ran to the end and its `exists` then did not hold.
    pub unseen_by: Option<Digest>,
}

impl Scope {
    pub fn of_run(setting: Arc<Setting>, id: &str, journal: Arc<Journal>) -> Self {
        Self {
            setting,
            id: id.into(),
            packet: None,
            run: None,
            journal,
            instances: Mutex::default(),
            contexts: Default::default(),
            signed_in: Default::default(),
            making: Default::default(),
            progress: Mutex::default(),
            opening: Default::default(),
            work_folder: Mutex::default(),
            watches: Mutex::default(),
            activity: Arc::default(),
        }
    }

    /// `first_role` gets the context that the runner opened.
    pub fn of_attempt(run: &Arc<Self>, packet: &TaskPacket, first_role: Option<&str>) -> Self {
        let own_context = first_role.zip(packet.context_id());
        let contexts = BTreeMap::from_iter(own_context.map(|(role, id)| (role.to_owned(), id.to_owned())));
        Self {
            packet: Some(packet.clone()),
            run: Some(Arc::clone(run)),
            contexts: contexts.into(),
            ..Self::of_run(Arc::clone(&run.setting), &packet.attempt_id, Arc::clone(&run.journal))
        }
    }

    pub(super) fn instance(&self, need: &str) -> Instance {
        self.change_instance(need, |instance| instance.clone())
    }

    pub(super) fn change_instance<T>(&self, need: &str, change: impl FnOnce(&mut Instance) -> T) -> T {
        change(self.instances.lock().entry(need.into()).or_insert_with(|| Instance::new(&self.id, need)))
    }

    pub(super) fn progress(&self, need: &str) -> Progress {
        self.progress.lock().get(need).cloned().unwrap_or_default()
    }

    pub(super) fn change_progress(&self, need: &str, change: impl FnOnce(&mut Progress)) {
        change(self.progress.lock().entry(need.into()).or_default());
    }

    pub fn is_made(&self, need: &str) -> bool {
        self.progress(need).made == Some(Ok(()))
    }

    /// A watch on the attempt's own context, and on each that the scope opens from now on.
    pub fn watch(&self, own: Option<Arc<dyn ContextWatch>>) -> Arc<dyn ContextWatch> {
        let watches = Arc::new(Watches::default());
        watches.add(own);
        *self.watches.lock() = Arc::downgrade(&watches);
        watches
    }

    pub(super) fn work_folder(&self) -> Result<PathBuf, String> {
        let mut made = self.work_folder.lock();
        let folder = match &*made {
            Some(folder) => folder,
            None => made.insert(private_folder().map_err(|error| format!("cannot make a folder for it: {error}"))?),
        };
        Ok(folder.path().into())
    }

    pub fn log(&self, need: &str, text: &str) {
        let test_id = self.packet.as_ref().map_or("run", |packet| &packet.test_id);
        self.setting.log.write(&format!("{test_id} {} need {need}", self.id), &self.redact(text));
    }
}

impl Instance {
    fn new(scope_id: &str, need: &str) -> Self {
        let digits = Digest::of_json("readyproof/unique/v1", &(scope_id, need)).to_string();
        // Many names may not start with a digit.
        let unique = format!("u{}", &digits[..UNIQUE_CHARACTERS - 1]);
        Self { unique, seed: new_id(), saved: BTreeMap::new() }
    }

    /// It has each kind of character that password rules ask for.
    pub fn random(&self, key: &str) -> String {
        let digits = Digest::of_json("readyproof/random/v1", &(&self.seed, key)).to_string();
        format!("K{}q7!{}", &digits[..8], &digits[8..16])
    }
}
