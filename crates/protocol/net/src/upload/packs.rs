//! Where uploaded bytes lie: end to end in a few temporary files, since a file for each costs more than
//! writing a small one. The files have no names, so they go with the process however it ends.

use std::{
    fs::File,
    io::{self, IoSlice, Seek, SeekFrom, Write},
    os::unix::fs::FileExt,
    sync::Arc,
};

use parking_lot::Mutex;
use rustix::fs::{FallocateFlags, fallocate};

/// Writes that end on such a boundary let the kernel fill its cache in large pages.
const ALIGNMENT: u64 = 128 << 10;

/// An upload has a pack to itself while it is under way.
#[derive(Default)]
pub struct Packs {
    idle: Mutex<Vec<Pack>>,
}

#[derive(Clone)]
struct Pack {
    file: Arc<File>,
    /// Of what has been kept.
    length: u64,
}

/// Bytes on their way in. Dropping it without `keep` leaves nothing behind.
pub struct Appending<'p> {
    packs: &'p Packs,
    pack: Pack,
    /// Where the next write goes.
    position: u64,
    /// What came after the last boundary.
    unwritten: Vec<u8>,
    is_kept: bool,
}

/// Bytes that have been kept.
#[derive(Clone)]
pub struct Extent {
    file: Arc<File>,
    offset: u64,
    size: u64,
}

impl Packs {
    pub fn begin(&self) -> io::Result<Appending<'_>> {
        let idle = self.idle.lock().pop();
        let pack = match idle {
            Some(pack) => pack,
            None => Pack { file: Arc::new(tempfile::tempfile()?), length: 0 },
        };
        let position = (&*pack.file).seek(SeekFrom::Start(pack.length))?;
        Ok(Appending { packs: self, pack, position, unwritten: Vec::new(), is_kept: false })
    }

    /// A file goes once its extents have gone too.
    pub fn close(&self) {
        self.idle.lock().clear();
    }
}

impl Appending<'_> {
    /// Sets disk space aside for the first `size` bytes, which makes writing them cheaper.
    pub fn expect(&mut self, size: u64) {
        // Where this cannot be done, the writes find their own space.
        if cfg!(target_os = "linux") {
            let missing = self.pack.length + size - self.position;
            fallocate(&*self.pack.file, FallocateFlags::empty(), self.position, missing).ok();
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let end = self.position + (self.unwritten.len() + bytes.len()) as u64;
        let Some(aligned_length) = bytes.len().checked_sub((end % ALIGNMENT) as usize) else {
            self.unwritten.extend_from_slice(bytes);
            return Ok(());
        };
        let (aligned, rest) = bytes.split_at(aligned_length);
        self.flush_with(aligned)?;
        self.unwritten.extend_from_slice(rest);
        Ok(())
    }

    pub fn keep(mut self) -> io::Result<Extent> {
        self.flush_with(&[])?;
        let offset = std::mem::replace(&mut self.pack.length, self.position);
        self.is_kept = true;
        Ok(Extent { file: Arc::clone(&self.pack.file), offset, size: self.position - offset })
    }

    /// The file is never synced, so this only copies into the page cache and does not block.
    fn flush_with(&mut self, bytes: &[u8]) -> io::Result<()> {
        let end = self.position + (self.unwritten.len() + bytes.len()) as u64;
        let mut slices = &mut [IoSlice::new(&self.unwritten), IoSlice::new(bytes)][..];
        while self.position < end {
            let written = (&*self.pack.file).write_vectored(slices)?;
            if written == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            IoSlice::advance_slices(&mut slices, written);
            self.position += written as u64;
        }
        self.unwritten.clear();
        Ok(())
    }
}

impl Drop for Appending<'_> {
    fn drop(&mut self) {
        if !self.is_kept {
            // If this fails, the next upload writes over what is left.
            self.pack.file.set_len(self.pack.length).ok();
        }
        self.packs.idle.lock().push(self.pack.clone());
    }
}

impl Extent {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size as usize];
        self.file.read_exact_at(&mut bytes, self.offset)?;
        Ok(bytes)
    }
}
