//! A project's `.readyproof` folder.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use crate::write::{Readers, create_private_folder, write_whole};

const IGNORE_RULES: &str = "# Only the scratchpad is fit to commit. Logs and screenshots can hold secrets.\n*\n!.gitignore\n!scratchpad.json\n";
/// The patterns are narrow, so that git passes over a temporary file that a kill has left.
const SCRATCHPAD_FOLDER_RULES: &str =
    "!/scratchpad/\n!/scratchpad/*/\n!/scratchpad/.gitattributes\n!/scratchpad/**/*.jsonl\n";

pub struct StateFolder(PathBuf);

impl StateFolder {
    pub fn new(root: &Path) -> Self {
        Self(root.join(".readyproof"))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// A path whose folder exists, that git ignores, and that no other user can reach.
    pub fn writable(&self, name: impl AsRef<Path>) -> io::Result<PathBuf> {
        let path = self.path(name);
        create_private_folder(path.parent().unwrap_or(&self.0))?;
        // A checkout makes the folder with open permissions. Only its owner can mend them, and what
        // anyone else writes in it is private all the same.
        fs::set_permissions(&self.0, Permissions::from_mode(0o700)).ok();
        let ignore = self.path(".gitignore");
        if !ignore.exists() {
            write_whole(&ignore, IGNORE_RULES.as_bytes(), Readers::Anyone)?;
        }
        Ok(path)
    }

    /// Lets git see the scratchpad's folder, unless someone has edited the rules to keep the scratchpad out.
    pub fn track_scratchpad_folder(&self) -> io::Result<()> {
        let path = self.writable(".gitignore")?;
        let rules = fs::read_to_string(&path)?;
        let has = |rule: &str| rules.lines().any(|line| line.trim() == rule);
        if !has("!scratchpad.json") || has("!/scratchpad/") {
            return Ok(());
        }
        write_whole(&path, format!("{}\n{SCRATCHPAD_FOLDER_RULES}", rules.trim_end()).as_bytes(), Readers::Anyone)
    }

    pub fn private_log(&self, command: &str) -> io::Result<PathBuf> {
        self.writable(format!(
            "logs/{}-{command}-{}.log",
            Timestamp::now().strftime("%Y%m%dT%H%M%S"),
            std::process::id()
        ))
    }
}
