//! A project's `.readyproof` folder.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use crate::files::write_whole;

const IGNORE_RULES: &str = "# Only the scratchpad is fit to commit. Logs and screenshots can hold secrets.\n*\n!.gitignore\n!scratchpad.json\n";

pub struct StateFolder(PathBuf);

impl StateFolder {
    pub fn new(root: &Path) -> Self {
        Self(root.join(".readyproof"))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// A path whose folder exists, and that git ignores.
    pub fn writable(&self, name: impl AsRef<Path>) -> io::Result<PathBuf> {
        let (ignore, path) = (self.path(".gitignore"), self.path(name));
        if !ignore.exists() {
            write_whole(&ignore, IGNORE_RULES.as_bytes())?;
        }
        path.parent().map_or(Ok(()), fs::create_dir_all).map(|()| path)
    }

    pub fn private_log(&self, command: &str) -> io::Result<PathBuf> {
        self.writable(format!(
            "logs/{}-{command}-{}.log",
            Timestamp::now().strftime("%Y%m%dT%H%M%S"),
            std::process::id()
        ))
    }
}
