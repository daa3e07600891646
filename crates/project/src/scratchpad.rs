//! `.readyproof/scratchpad.json`: reviews, approvals and observations, and nothing else.

use std::{
    collections::BTreeMap,
    fs::{File, Metadata},
    io::{self, BufWriter, ErrorKind, Seek, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use parking_lot::Mutex;
use readyproof_files::{Readers, StateFolder, read_text, write_whole_with};
use readyproof_json::MisuseCode;
use readyproof_readiness::{Approval, Observation, Review};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use ts_rs::TS;

use crate::{
    error::{Error, ProjectErrorCode, Result},
    fingerprint::Fingerprint,
    state::{lock_file, writable},
};

const FILE_NAME: &str = "scratchpad.json";
const FORMAT_VERSION: u64 = 1;
const MAX_MEBIBYTES: u64 = 256;

// An unknown field is damage: writing the file again would lose it.
#[derive(Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Scratchpad {
    #[ts(type = "1")]
    format_version: u64,
    pub(crate) batches: BTreeMap<String, Entry>,
}

#[derive(Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[ts(rename = "ScratchpadEntry")]
pub(crate) struct Entry {
    pub approval: Approval,
    #[ts(as = "String")]
    pub approved_at: Timestamp,
    /// As it was when approved or last verified, with the causes that verification gave.
    pub review: Review,
    /// When the observations were begun. Null while the batch is unverified.
    #[ts(as = "Option<String>")]
    pub observed_at: Option<Timestamp>,
    pub observations: Vec<Observation>,
    #[ts(skip)]
    pub fingerprint: Fingerprint,
}

pub(crate) struct ScratchpadFile {
    state: StateFolder,
    /// Spares the next update from parsing every batch again, unless someone else has written since.
    last_write: Mutex<Option<LastWrite>>,
}

struct LastWrite {
    entries: Entries,
    metadata: Metadata,
    /// While it is open, no other file can be given its inode number.
    _file: File,
}

/// The scratchpad with each entry as its JSON, so that an update parses and prints only those that it changes.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entries {
    format_version: u64,
    batches: BTreeMap<String, Box<RawValue>>,
}

impl Entries {
    fn of(scratchpad: Scratchpad) -> Self {
        let mut entries = Self { format_version: scratchpad.format_version, batches: BTreeMap::new() };
        for (batch, entry) in scratchpad.batches {
            entries.set(&batch, &entry);
        }
        entries
    }

    pub fn get(&self, batch: &str) -> Option<Entry> {
        Some(serde_json::from_str(self.batches.get(batch)?.get()).expect("`set` wrote an entry"))
    }

    pub fn set(&mut self, batch: &str, entry: &Entry) {
        let json = serde_json::to_string_pretty(entry).expect("an entry has only string keys");
        // In the file, an entry stands two levels deep.
        let indented = RawValue::from_string(json.replace('\n', "\n    ")).expect("indenting keeps JSON valid");
        self.batches.insert(batch.into(), indented);
    }

    fn write_to(&self, file: &mut File) -> io::Result<()> {
        let mut writer = BufWriter::new(file);
        serde_json::to_writer_pretty(&mut writer, self)?;
        writer.write_all(b"\n")?;
        writer.flush()?;
        if writer.stream_position()? > MAX_MEBIBYTES << 20 {
            return Err(ErrorKind::FileTooLarge.into());
        }
        Ok(())
    }
}

impl ScratchpadFile {
    pub fn new(state: StateFolder) -> Self {
        Self { state, last_write: Mutex::new(None) }
    }

    pub fn read(&self) -> Result<Scratchpad> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Versioned {
            format_version: u64,
        }
        let path = self.path();
        if path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return Ok(Scratchpad { format_version: FORMAT_VERSION, batches: BTreeMap::new() });
        }
        let damaged = |problem: String| {
            let advice = "restore it from version control, or move it away and approve again";
            let message = format_args!("{} is damaged ({problem}); {advice}", path.display());
            Error::new(ProjectErrorCode::ScratchpadDamaged, message)
        };
        let text = read_text(&path, MAX_MEBIBYTES).map_err(|error| damaged(error.problem))?;
        match serde_json::from_str::<Versioned>(&text).map_err(|error| damaged(error.to_string()))?.format_version {
            FORMAT_VERSION => serde_json::from_str(&text).map_err(|error| damaged(error.to_string())),
            0 => Err(damaged("there is no format version 0".into())),
            newer => Err(Error::new(
                ProjectErrorCode::ScratchpadNewer,
                format_args!(
                    "{} has format version {newer}, which is newer than this release reads; upgrade readyproof",
                    path.display()
                ),
            )),
        }
    }

    /// Reads, changes and writes under one lock, so that two commands never lose each other's work.
    pub fn update<T>(&self, change: impl FnOnce(&mut Entries) -> Result<T>) -> Result<T> {
        let path = writable(&self.state, FILE_NAME)?;
        let lock = lock_file(&self.state, FILE_NAME)?;
        lock.lock().map_err(Error::writing(&path))?;
        let last_write = self.last_write.lock().take();
        let mut entries = match last_write {
            Some(last_write) if last_write.is_still_at(&path) => last_write.entries,
            _ => Entries::of(self.read()?),
        };
        let result = change(&mut entries)?;
        write_whole_with(&path, Readers::Anyone, |file| entries.write_to(file)).map_err(|error| {
            if error.kind() != ErrorKind::FileTooLarge {
                return Error::writing(&path)(error);
            }
            let problem = format_args!("{} may hold at most {MAX_MEBIBYTES} MiB; split the project", path.display());
            Error::misuse(MisuseCode::LimitExceeded, problem)
        })?;
        *self.last_write.lock() = LastWrite::new(entries, &path);
        Ok(result)
    }

    fn path(&self) -> PathBuf {
        self.state.path(FILE_NAME)
    }
}

impl LastWrite {
    fn new(entries: Entries, path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        Some(Self { entries, metadata: file.metadata().ok()?, _file: file })
    }

    fn is_still_at(&self, path: &Path) -> bool {
        let version = |file: &Metadata| (file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec());
        path.metadata().is_ok_and(|now| version(&now) == version(&self.metadata))
    }
}
