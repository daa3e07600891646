//! Files that are read within a limit, and replaced whole.

use std::{
    fs::{self, File, Metadata, Permissions},
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

/// Opening a named pipe would wait for ever.
pub fn open_regular(path: &Path) -> io::Result<File> {
    if path.metadata()?.is_file() { File::open(path) } else { Err(io::Error::other("this is not a regular file")) }
}

/// The metadata is from before the read, so a write that races with it shows up as a change.
pub fn read_at_most(file: File, mebibytes: u64) -> io::Result<(Vec<u8>, Metadata)> {
    let (limit, metadata) = (mebibytes << 20, file.metadata()?);
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize + 1);
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("this file may hold at most {mebibytes} MiB")));
    }
    Ok((bytes, metadata))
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
