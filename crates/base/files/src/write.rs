//! Files that are replaced whole, and kept from other users.

use std::{
    fs::{DirBuilder, File, OpenOptions, Permissions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::Path,
};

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
    write_whole_with(path, readers, |file| file.write_all(bytes))
}

/// As `write_whole`, for content that `fill` writes in pieces. If that fails, the old file stays.
pub fn write_whole_with(
    path: &Path,
    readers: Readers,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    readers.create_folder(folder)?;
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(readers.file_mode())).tempfile_in(folder)?;
    fill(file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}
