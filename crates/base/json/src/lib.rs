//! What a JSON value is: how it is read, its canonical text (RFC 8785) and its digest.
//! Which values make up a review or a revision is left to the crates above.

mod canonical;
mod digest;
mod input;
mod strict;
#[cfg(test)]
mod tests;

pub use canonical::canonical_json;
pub use digest::{Digest, Hasher};
pub use input::{Misuse, MisuseCode, parse};
pub use strict::parse_strict;
