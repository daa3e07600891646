//! Where the scratchpad's files are, and how they are read.

use std::{
    collections::BTreeMap,
    fmt::Display,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use readyproof_files::{StateFolder, read_text};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{migration::BatchEntry, records::Record};
use crate::{
    error::{Error, ProjectErrorCode, Result},
    state::file_name_for,
};

pub const FORMAT_VERSION: u64 = 2;
pub const HEAD: &str = "scratchpad.json";
pub const FOLDER: &str = "scratchpad";
pub const FINGERPRINTS: &str = "scratchpad/fingerprints.jsonl";
const MAX_MEBIBYTES: u64 = 256;

/// `scratchpad.json`. Its version is that of every file, and keeps an older release from writing.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Head {
    pub format_version: u64,
    /// What format 1 stored, until it has been migrated.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub batches: BTreeMap<String, BatchEntry>,
}

/// `None` if there is no scratchpad yet.
pub fn read_head(state: &StateFolder) -> Result<Option<Head>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Versioned {
        format_version: u64,
    }
    let path = state.path(HEAD);
    // Asked first, since a first write makes the folder last.
    let has_folder = state.path(FOLDER).exists();
    let Some(text) = read_if_there(&path)? else {
        // Whoever removed the file may have meant to withdraw every approval.
        return if has_folder { Err(damaged(&state.path(FOLDER), format_args!("{HEAD} is gone"))) } else { Ok(None) };
    };
    match serde_json::from_str::<Versioned>(&text).map_err(|error| damaged(&path, error))?.format_version {
        0 => Err(damaged(&path, "there is no format version 0")),
        1..=FORMAT_VERSION => serde_json::from_str(&text).map(Some).map_err(|error| damaged(&path, error)),
        newer => Err(Error::new(
            ProjectErrorCode::ScratchpadNewer,
            format_args!(
                "{} has format version {newer}, which is newer than this release reads; upgrade readyproof",
                path.display()
            ),
        )),
    }
}

pub fn file_name(test_id: &str) -> String {
    format!("{}.jsonl", file_name_for(test_id))
}

pub fn path_of<R: Record>(state: &StateFolder, test_id: &str) -> PathBuf {
    state.path(R::FOLDER).join(file_name(test_id))
}

/// We write one. Git leaves several when it merges branches that each wrote one.
pub fn read_records<R: Record>(state: &StateFolder, test_id: &str) -> Result<Vec<R>> {
    let path = path_of::<R>(state, test_id);
    let records = read_lines::<R>(&path)?;
    if records.iter().any(|record| record.test_id() != test_id) {
        return Err(damaged(&path, format_args!("it is the file of `{test_id}`, and names another scenario")));
    }
    Ok(records)
}

/// A file that is not there has none.
pub fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let Some(text) = read_if_there(path)? else { return Ok(Vec::new()) };
    let lines = serde_json::Deserializer::from_str(&text).into_iter().collect::<serde_json::Result<Vec<T>>>();
    let lines = lines.map_err(|error| damaged(path, error))?;
    if lines.is_empty() { Err(damaged(path, "it is empty")) } else { Ok(lines) }
}

pub fn as_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a record has only string keys") + "\n"
}

fn read_if_there(path: &Path) -> Result<Option<String>> {
    let is_absent = || path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    match read_text(path, MAX_MEBIBYTES) {
        Ok(text) => Ok(Some(text)),
        Err(_) if is_absent() => Ok(None),
        // Readers take no lock, so the file may have come only just now.
        Err(_) => read_text(path, MAX_MEBIBYTES).map(Some).map_err(|error| damaged(path, error.problem)),
    }
}

fn damaged(path: &Path, problem: impl Display) -> Error {
    let advice = "restore it from version control, or move it away and approve again";
    Error::new(ProjectErrorCode::ScratchpadDamaged, format_args!("{} is damaged ({problem}); {advice}", path.display()))
}
