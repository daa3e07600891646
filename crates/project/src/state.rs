//! The project's use of its `.readyproof` folder, with errors that name the path.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use readyproof_files::{Readers, StateFolder, create_private_folder, open_private, write_whole};
use readyproof_json::Digest;

use crate::error::{Error, Result};

pub fn writable(state: &StateFolder, name: &str) -> Result<PathBuf> {
    state.writable(name).map_err(Error::writing(&state.path(name)))
}

/// The lock is the caller's to take. It goes with the file, or with the process.
pub fn lock_file(state: &StateFolder, subject: &str) -> Result<File> {
    let path = writable(state, &format!("locks/{}", file_name_for(subject)))?;
    open_private(&path).map_err(Error::writing(&path))
}

/// A user's text never becomes a path.
pub fn file_name_for(text: &str) -> String {
    Digest::of_bytes(text.as_bytes()).to_string()[..32].into()
}

pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    write_whole(path, bytes, Readers::Owner).map_err(Error::writing(path))
}

/// For what is written often, and can be made again.
pub fn write_unsynced(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = open_in_folder(path)?;
        file.set_len(0)?;
        file.write_all(bytes)
    };
    write().map_err(Error::writing(path))
}

/// For appending. The file and its folder are made private if they have to be made.
pub fn open_in_folder(path: &Path) -> io::Result<File> {
    create_private_folder(path.parent().unwrap_or(path))?;
    open_private(path)
}

/// Passes over what is not there.
pub fn remove(path: &Path, remove: fn(&Path) -> io::Result<()>) -> Result<()> {
    match remove(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::writing(path)(error)),
        _ => Ok(()),
    }
}
