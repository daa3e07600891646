//! Tells a claim that is still running from one whose process has gone.
//!
//! Each open ledger holds the lock on a file named after it. The lock goes when the process does,
//! however that happens.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use readyproof_files::create_private_folder;

use crate::error::Result;

pub struct Owners {
    /// Our own name in the claims that we make.
    pub own_id: String,
    folder: PathBuf,
    _own_lock: File,
}

impl Owners {
    pub fn join(gate_folder: &Path) -> Result<Self> {
        let folder = gate_folder.join("owners");
        create_private_folder(&folder)?;
        let own_id = uuid::Uuid::new_v4().to_string();
        // Locked before it has its name, so that nobody takes it for one that was left behind.
        let unnamed = tempfile::NamedTempFile::new_in(gate_folder)?;
        unnamed.as_file().lock()?;
        let own_lock = unnamed.persist(folder.join(&own_id)).map_err(|failure| failure.error)?;
        let owners = Self { own_id, folder, _own_lock: own_lock };
        owners.remove_files_left_behind()?;
        Ok(owners)
    }

    pub fn is_alive(&self, owner: &str) -> bool {
        owner == self.own_id || File::open(self.folder.join(owner)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    fn remove_files_left_behind(&self) -> Result<()> {
        for entry in fs::read_dir(&self.folder)?.flatten() {
            if !self.is_alive(&entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path()).ok();
            }
        }
        Ok(())
    }
}
