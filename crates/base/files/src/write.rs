//! Files that are replaced whole, and kept from other users.

use std::{
    collections::BTreeMap,
    fs::{self, DirBuilder, File, OpenOptions, Permissions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::Path,
};

/// Up to this many files are synced one by one. One sync of the file system is quicker for more, though it
/// also waits for what other programs have written.
const MAX_SINGLE_SYNCS: usize = 16;

/// Who may read a file that we write.
#[derive(Clone, Copy)]
pub enum Readers {
    /// For all that can hold application data.
    Owner,
    /// For what is meant to be committed. The umask decides.
    Anyone,
}

impl Readers {
    fn file_mode(self) -> u32 {
        match self {
            Self::Owner => 0o600,
            Self::Anyone => 0o666,
        }
    }

    fn create_folder(self, path: &Path) -> io::Result<()> {
        let mode = match self {
            Self::Owner => 0o700,
            Self::Anyone => 0o777,
        };
        DirBuilder::new().recursive(true).mode(mode).create(path)
    }
}

/// With its parents. A folder that exists is left as it is.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    Readers::Owner.create_folder(path)
}

/// For appending. If it has to be made, only this user can read it.
pub fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(Readers::Owner.file_mode()).open(path)
}

/// After a kill or a power cut at any moment, the file is the old one or the new one.
pub fn write_whole(path: &Path, bytes: &[u8], readers: Readers) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    readers.create_folder(folder)?;
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(readers.file_mode())).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}

/// As `write_whole` for each of `files`, which are by name and meant to be committed. None is replaced until all
/// are on the disk. `staging` is a folder on the same file system that nobody else uses meanwhile.
pub fn write_many(folder: &Path, files: &BTreeMap<String, String>, staging: &Path) -> io::Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    // A killed writer may have left files there.
    unless_absent(fs::remove_dir_all(staging))?;
    create_private_folder(staging)?;
    Readers::Anyone.create_folder(folder)?;
    // Opened first, since a sync reports only the errors that came after.
    let open_folder = File::open(folder)?;
    let syncs_each = files.len() <= MAX_SINGLE_SYNCS || cfg!(not(target_os = "linux"));
    for (name, text) in files {
        let mut file = File::create_new(staging.join(name))?;
        file.write_all(text.as_bytes())?;
        if syncs_each {
            rustix::fs::fsync(&file)?;
        }
    }
    #[cfg(target_os = "linux")]
    if !syncs_each {
        rustix::fs::syncfs(&open_folder)?;
    }
    for name in files.keys() {
        fs::rename(staging.join(name), folder.join(name))?;
    }
    open_folder.sync_all()?;
    fs::remove_dir(staging)
}

/// Passes over what is not there. Once this returns, a power cut brings none of them back.
pub fn remove_many(folder: &Path, names: impl IntoIterator<Item = String>) -> io::Result<()> {
    for name in names {
        unless_absent(fs::remove_file(folder.join(name)))?;
    }
    unless_absent(File::open(folder).and_then(|folder| folder.sync_all()))
}

fn unless_absent(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
