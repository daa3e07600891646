//! `.readyproof/scratchpad.json`: reviews, approvals and observations, and nothing else.

use std::collections::BTreeMap;

use jiff::Timestamp;
use readyproof_files::{Readers, read_text, write_whole};
use readyproof_readiness::{Observation, Review};
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    fingerprint::Fingerprint,
    state::{StateFolder, lock_file, writable},
};

const FILE_NAME: &str = "scratchpad.json";
const FORMAT_VERSION: u64 = 1;
const MAX_MEBIBYTES: u64 = 256;

/// An unknown field is damage: writing the file again would lose it.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Scratchpad {
    format_version: u64,
    pub batches: BTreeMap<String, Entry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    pub approval: Approval,
    pub approved_at: Timestamp,
    /// As it stood when approved or last verified, with the causes that verification gave.
    pub review: Review,
    /// When the observations were begun. Null while the batch is unverified.
    pub observed_at: Option<Timestamp>,
    pub observations: Vec<Observation>,
    pub fingerprint: Fingerprint,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Approval {
    pub review_id: String,
    disposable: bool,
    evidence: String,
    custom_integrations: Vec<IntegrationApproval>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct IntegrationApproval {
    id: String,
    consent: String,
    final_approval: String,
}

impl Scratchpad {
    pub fn read(state: &StateFolder) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Versioned {
            format_version: u64,
        }
        let path = state.path(FILE_NAME);
        if path.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound) {
            return Ok(Self { format_version: FORMAT_VERSION, batches: BTreeMap::new() });
        }
        let damaged = |problem: String| {
            let advice = "restore it from version control, or move it away and approve again";
            Error::new("SCRATCHPAD_DAMAGED", format_args!("{} is damaged ({problem}); {advice}", path.display()))
        };
        let text = read_text(&path, MAX_MEBIBYTES).map_err(|error| damaged(error.problem))?;
        match serde_json::from_str::<Versioned>(&text).map_err(|error| damaged(error.to_string()))?.format_version {
            FORMAT_VERSION => serde_json::from_str(&text).map_err(|error| damaged(error.to_string())),
            0 => Err(damaged("there is no format version 0".into())),
            newer => Err(Error::new(
                "SCRATCHPAD_NEWER",
                format_args!(
                    "{} has format version {newer}, which is newer than this release reads; upgrade readyproof",
                    path.display()
                ),
            )),
        }
    }

    /// Reads, changes and writes under one lock, so that two commands never lose each other's work.
    pub fn update<T>(state: &StateFolder, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let path = writable(state, FILE_NAME)?;
        let lock = lock_file(state, FILE_NAME)?;
        lock.lock().map_err(Error::writing(&path))?;
        let mut scratchpad = Self::read(state)?;
        let result = change(&mut scratchpad)?;
        let text = serde_json::to_string_pretty(&scratchpad).expect("a scratchpad has only string keys");
        if text.len() as u64 >= MAX_MEBIBYTES << 20 {
            let problem = format_args!("{} may hold at most {MAX_MEBIBYTES} MiB; split the project", path.display());
            return Err(Error::new("LIMIT_EXCEEDED", problem));
        }
        write_whole(&path, format!("{text}\n").as_bytes(), Readers::Anyone).map_err(Error::writing(&path))?;
        Ok(result)
    }
}
