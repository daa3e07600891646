//! Immutable bytes on disk, named by their SHA-256 digest.
//!
//! Who may read what is not decided here, but by the ledger.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use readyproof_json::{Digest, Hasher};
use rustix::fs::{Access, access};
use tempfile::NamedTempFile;

use crate::write::create_private_folder;

pub struct ContentStore {
    folder: PathBuf,
}

/// Bytes on their way in. Dropping it leaves nothing behind.
pub struct Incoming<'s> {
    store: &'s ContentStore,
    file: NamedTempFile,
    hasher: Hasher,
}

impl ContentStore {
    pub fn open(folder: &Path) -> io::Result<Self> {
        create_private_folder(folder)?;
        Ok(Self { folder: folder.into() })
    }

    pub fn require_writable(&self) -> io::Result<()> {
        Ok(access(self.folder.join("."), Access::WRITE_OK)?)
    }

    pub fn begin(&self) -> io::Result<Incoming<'_>> {
        Ok(Incoming { store: self, file: NamedTempFile::new_in(&self.folder)?, hasher: Hasher::default() })
    }

    pub fn put(&self, bytes: &[u8]) -> io::Result<Digest> {
        let mut incoming = self.begin()?;
        incoming.write(bytes)?;
        incoming.commit()
    }

    /// Bytes that no longer have their digest are `InvalidData`.
    pub fn read(&self, digest: Digest) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(self.path(digest))?.read_to_end(&mut bytes)?;
        if Digest::of_bytes(&bytes) != digest {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "its bytes have been changed"));
        }
        Ok(bytes)
    }

    fn path(&self, digest: Digest) -> PathBuf {
        self.folder.join(digest.to_string())
    }
}

impl Incoming<'_> {
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hasher.update(bytes);
        self.file.write_all(bytes)
    }

    pub fn digest(&self) -> Digest {
        self.hasher.clone().finish()
    }

    /// It is on disk once this returns. What is already stored is never replaced, so that tampering with it stays visible.
    pub fn commit(self) -> io::Result<Digest> {
        let digest = self.hasher.finish();
        self.file.as_file().sync_all()?;
        match self.file.persist_noclobber(self.store.path(digest)) {
            Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => return Err(failure.error),
            // It is there already. Reading it checks that it still has its digest.
            Err(_) => drop(self.store.read(digest)?),
            Ok(_) => {}
        }
        File::open(&self.store.folder)?.sync_all()?;
        Ok(digest)
    }
}
