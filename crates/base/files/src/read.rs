//! Reads a file within a limit.

use std::{
    fs::{File, Metadata},
    io::{self, Read},
    os::unix::fs::FileTypeExt,
    path::Path,
};

/// Gives the file's bytes, and its metadata from before the read, so that a write which races with the
/// read shows up as a change. Anything but a regular file is refused: a named pipe would wait for ever.
pub fn read_at_most(path: &Path, max_mebibytes: u64) -> io::Result<(Vec<u8>, Metadata)> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("this is not a regular file"));
    }
    read_open_file(File::open(path)?, max_mebibytes)
}

/// For a path from the command line, where a pipe, as in `--config <(…)`, keeps credentials off the disk.
pub fn read_file_or_pipe(path: &Path, max_mebibytes: u64) -> io::Result<Vec<u8>> {
    let (bytes, _) = if path.metadata()?.file_type().is_fifo() {
        read_open_file(File::open(path)?, max_mebibytes)?
    } else {
        read_at_most(path, max_mebibytes)?
    };
    Ok(bytes)
}

fn read_open_file(file: File, max_mebibytes: u64) -> io::Result<(Vec<u8>, Metadata)> {
    let metadata = file.metadata()?;
    let limit = max_mebibytes << 20;
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize + 1);
    if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        let problem = format!("this file may hold at most {max_mebibytes} MiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
    }
    Ok((bytes, metadata))
}
