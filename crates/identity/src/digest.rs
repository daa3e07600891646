//! SHA-256 digests of bytes and of canonical JSON.

use std::fmt;

use serde::{Serialize, Serializer};
use sha2::{Digest as _, Sha256};

/// Shown and serialised as 64 lower-case hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Hashes `value` under a `version` tag, so that two layouts never share a digest.
    pub fn of_json(version: &str, value: &impl Serialize) -> Self {
        let canonical = serde_json_canonicalizer::to_vec(&(version, value))
            .expect("hashed types have string keys and finite numbers");
        Self::of_bytes(&canonical)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
