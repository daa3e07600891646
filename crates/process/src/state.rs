//! A project's `.readyproof` folder, and files that are replaced whole.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

const IGNORE_RULES: &str = "# Only the scratchpad is fit to commit. Logs and screenshots can hold secrets.\n*\n!.gitignore\n!scratchpad.json\n";

pub struct StateFolder(PathBuf);

impl StateFolder {
    pub fn new(root: &Path) -> Self {
        Self(root.join(".readyproof"))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// A path whose folder exists. The folder is never there without its ignore rules.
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

/// After a kill or a power cut at any moment, the file is the old one or the new one.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}
