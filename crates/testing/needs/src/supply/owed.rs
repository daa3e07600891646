//! The record of what is owed: data that may have been made, and has not been seen to be gone.
//!
//! Each run appends to a file of its own in `.readyproof/owed`, and holds its lock for as long as it lives. A line
//! is on the disk before its data is made, so whatever ends the run, `sweep` knows what to remove.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use readyproof_files::{StateFolder, open_private, read_at_most};
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};

use super::scope::{Instance, Progress, Scope};

const FOLDER: &str = "owed";
const EXTENSION: &str = "jsonl";
const MAX_MEBIBYTES: u64 = 256;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
enum Line {
    /// It replaces any earlier one for the same need and scope.
    Owed(Owed),
    Settled {
        scope: String,
        need: String,
    },
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Owed {
    pub scope: String,
    pub need: String,
    pub base_url: String,
    /// Of the need and its parents. Their values are written out, so that they outlast a change to the project file.
    pub instances: BTreeMap<String, Instance>,
    /// The page that showed the data, and so the only one that can show its absence.
    pub seen_at: Option<String>,
    /// The digest of a declaration whose `exists` did not find the data, and so cannot show its absence.
    pub unseen_by: Option<Digest>,
}

/// By scope and need.
type AllOwed = BTreeMap<(String, String), Owed>;

pub struct Journal {
    path: PathBuf,
    /// Made by the first line.
    open: Mutex<Option<OpenJournal>>,
}

struct OpenJournal {
    file: File,
    owed: AllOwed,
}

impl Journal {
    pub fn new(state: &StateFolder, id: &str) -> Self {
        Self { path: state.path(format!("{FOLDER}/{id}.{EXTENSION}")), open: Mutex::default() }
    }

    /// Takes over the file of a run that has ended. `None` if it still lives, or another command has the file.
    pub(super) fn adopt(path: PathBuf) -> Result<Option<Self>, String> {
        let unreadable = |error: io::Error| format!("cannot read {}: {error}", path.display());
        let mut file = open_private(&path).map_err(unreadable)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(unreadable(error)),
        }
        let (owed, whole_length) = read(&path)?;
        file.set_len(whole_length).and_then(|()| file.flush()).map_err(unreadable)?;
        Ok(Some(Self { path, open: Mutex::new(Some(OpenJournal { file, owed })) }))
    }

    pub(super) fn owed(&self) -> Vec<Owed> {
        self.open.lock().iter().flat_map(|open| open.owed.values().cloned()).collect()
    }

    fn append(&self, state: &StateFolder, line: Line) -> io::Result<()> {
        let mut guard = self.open.lock();
        let open = match &mut *guard {
            Some(open) => open,
            None => guard.insert(OpenJournal { file: self.create(state)?, owed: BTreeMap::new() }),
        };
        open.file.write_all(format!("{}\n", serde_json::json!(line)).as_bytes())?;
        // If the word that it is settled is lost, a sweep only looks again.
        if matches!(line, Line::Owed(_)) {
            open.file.sync_data()?;
        }
        apply(&mut open.owed, line);
        Ok(())
    }

    /// It is locked before it has its name, so that no sweep takes it for a dead run's.
    fn create(&self, state: &StateFolder) -> io::Result<File> {
        state.writable(format!("{FOLDER}/new"))?;
        let folder = state.path(FOLDER);
        let file = tempfile::Builder::new().append(true).tempfile_in(&folder)?;
        file.as_file().lock()?;
        let file = file.persist(&self.path)?;
        File::open(&folder)?.sync_all()?;
        File::open(state.path(""))?.sync_all()?;
        Ok(file)
    }

    /// Gives up the file, and removes it if nothing is owed.
    pub fn close(&self) {
        if let Some(open) = self.open.lock().take()
            && open.owed.is_empty()
        {
            fs::remove_file(&self.path).ok();
        }
    }
}

impl Scope {
    pub(super) async fn write_down(&self, need: &str) -> Result<(), String> {
        let mut instances = BTreeMap::new();
        for each in self.setting.needs.in_order([need]) {
            let mut instance = self.instance(each);
            let values = self.values_of(each).into_iter().filter_map(|(key, value)| Some((key, value.ok()?)));
            instance.saved.extend(values.filter(|(_, value)| !value.is_secret));
            instances.insert(each.into(), instance);
        }
        let base_url = self.setting.base_url.to_string();
        let Progress { seen_at, unseen_by, .. } = self.progress(need);
        self.append(Line::Owed(Owed {
            scope: self.id.clone(),
            need: need.into(),
            base_url,
            instances,
            seen_at,
            unseen_by,
        }))
        .await
    }

    pub(super) async fn settle(&self, need: &str) -> Result<(), String> {
        self.change_progress(need, |progress| progress.is_owed = false);
        self.append(Line::Settled { scope: self.id.clone(), need: need.into() }).await
    }

    async fn append(&self, line: Line) -> Result<(), String> {
        let (journal, setting) = (Arc::clone(&self.journal), Arc::clone(&self.setting));
        let appended = tokio::task::spawn_blocking(move || journal.append(&setting.state, line)).await;
        let appended = appended.unwrap_or_else(|error| Err(io::Error::other(error)));
        appended.map_err(|error| format!("what is owed cannot be written down in .readyproof/{FOLDER}: {error}"))
    }
}

/// How many things runs that have ended may have left. A file that cannot be read counts as one.
pub fn count_owed(state: &StateFolder) -> usize {
    let has_ended = |path: &PathBuf| File::open(path).is_ok_and(|file| file.try_lock_shared().is_ok());
    journal_paths(state).into_iter().filter(has_ended).map(|path| read(&path).map_or(1, |(owed, _)| owed.len())).sum()
}

pub(super) fn journal_paths(state: &StateFolder) -> Vec<PathBuf> {
    let paths = fs::read_dir(state.path(FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION)).collect()
}

/// Also gives the length of its whole lines. A line that a kill cut short owes nothing, since nothing was made after it.
fn read(path: &Path) -> Result<(AllOwed, u64), String> {
    let (bytes, _) =
        read_at_most(path, MAX_MEBIBYTES).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let whole_length = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |index| index + 1);
    let mut owed = BTreeMap::new();
    for (number, line) in (1..).zip(bytes[..whole_length].split_inclusive(|byte| *byte == b'\n')) {
        let damaged =
            |_| format!("{}:{number}: this line is damaged, or was written by a newer release", path.display());
        apply(&mut owed, serde_json::from_slice(line).map_err(damaged)?);
    }
    Ok((owed, whole_length as u64))
}

fn apply(owed: &mut AllOwed, line: Line) {
    match line {
        Line::Owed(entry) => owed.insert((entry.scope.clone(), entry.need.clone()), entry),
        Line::Settled { scope, need } => owed.remove(&(scope, need)),
    };
}
