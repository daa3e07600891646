//! The private log: the one place for errors and output that may hold secrets.

use std::{
    fs::{File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
    sync::Arc,
};

use readyproof_files::open_private;

/// The default discards what it is given.
#[derive(Clone, Default)]
pub struct PrivateLog(Option<Arc<File>>);

impl PrivateLog {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = open_private(path)?;
        file.set_permissions(Permissions::from_mode(0o600))?;
        Ok(Self(Some(Arc::new(file))))
    }

    /// Each line gets the label, since parallel attempts interleave. A full disk loses the entry,
    /// which must not stop cleanup.
    pub fn write(&self, label: &str, text: &str) {
        if let Some(mut file) = self.0.as_deref() {
            let entry: String = text.lines().flat_map(|line| ["[", label, "] ", line, "\n"]).collect();
            // The log is read in a terminal, which would obey control characters.
            let entry =
                entry.replace(|character: char| character.is_control() && !"\n\t".contains(character), "\u{FFFD}");
            file.write_all(entry.as_bytes()).ok();
        }
    }
}
