//! The memory that all listeners together may spend on large bodies, coming in or going out.

use std::time::Duration;

use bytes::Bytes;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time,
};

use crate::server::Rejection;

/// Up to this much needs no share, so that peers who stall on large bodies cannot hold up small ones.
pub const SMALL_BYTES: usize = 32 << 10;
const ALL_BYTES: usize = 64 << 20;

static UNUSED_BYTES: Semaphore = Semaphore::const_new(ALL_BYTES);

/// Dropping it gives the memory back.
pub struct Share(Option<SemaphorePermit<'static>>);

impl Share {
    /// Waits in turn until there is room.
    pub async fn of(bytes: usize, timeout: Duration) -> Result<Self, Rejection> {
        if bytes <= SMALL_BYTES {
            return Ok(Self(None));
        }
        match time::timeout(timeout, UNUSED_BYTES.acquire_many(bytes.min(ALL_BYTES) as u32)).await {
            Ok(Ok(permit)) => Ok(Self(Some(permit))),
            _ => Err(Rejection::new(503, "too many large bodies are under way")),
        }
    }

    /// The share then lasts for as long as the bytes do.
    pub fn holding(self, bytes: Vec<u8>) -> Bytes {
        match self.0 {
            Some(permit) => Bytes::from_owner(Held { bytes, _permit: permit }),
            None => bytes.into(),
        }
    }
}

struct Held {
    bytes: Vec<u8>,
    _permit: SemaphorePermit<'static>,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
