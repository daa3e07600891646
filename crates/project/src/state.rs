//! The `.readyproof` folder: whole-file writes, locks and private logs.

use std::{
    fs::{self, File, OpenOptions, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use readyproof_identity::Digest;
use readyproof_worker::PrivateLog;

use crate::error::{Error, Result};

const IGNORE_RULES: &str = "# Only the scratchpad is fit to commit. Logs and screenshots can hold secrets.\n*\n!.gitignore\n!scratchpad.json\n";

pub struct StateFolder(PathBuf);

impl StateFolder {
    pub fn new(root: &Path) -> Self {
        Self(root.join(".readyproof"))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// A path to write to. The folder is never there without its ignore rules.
    pub fn writable(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let ignore = self.path(".gitignore");
        if !ignore.exists() {
            write_whole(&ignore, IGNORE_RULES.as_bytes())?;
        }
        Ok(self.path(name))
    }

    /// The lock is the caller's to take. It goes with the file, or with the process.
    pub fn lock_file(&self, subject: &str) -> Result<File> {
        let path = self.writable(Path::new("locks").join(file_name_for(subject)))?;
        let open = || {
            fs::create_dir_all(self.path("locks"))?;
            OpenOptions::new().create(true).append(true).open(&path)
        };
        open().map_err(Error::writing(&path))
    }

    pub fn private_log(&self, command: &str) -> Result<(PathBuf, PrivateLog)> {
        let name = format!("logs/{}-{command}-{}.log", Timestamp::now().strftime("%Y%m%dT%H%M%S"), std::process::id());
        let path = self.writable(name)?;
        let log = fs::create_dir_all(self.path("logs"))
            .and_then(|()| PrivateLog::open(&path))
            .map_err(Error::writing(&path))?;
        Ok((path, log))
    }
}

/// A user's text never becomes a path.
pub fn file_name_for(text: &str) -> String {
    Digest::of_bytes(text.as_bytes()).to_string()[..32].into()
}

/// After a kill or a power cut at any moment, the file is the old one or the new one.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(folder)?.sync_all()
    };
    write().map_err(Error::writing(path))
}

/// Passes over what is not there.
pub fn remove(path: &Path, remove: fn(&Path) -> io::Result<()>) -> Result<()> {
    match remove(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::writing(path)(error)),
        _ => Ok(()),
    }
}
