//! What a JSON value is: how it is read, its canonical text (RFC 8785) and its digest.
//! Which values make up a review or a revision is left to the crates above.

mod canonical;
mod digest;
mod input;
mod strict;

pub use digest::{Digest, Hasher};
pub use input::{Misuse, MisuseCode, parse};
pub use strict::parse_strict;

/// The RFC 8785 text of a JSON document.
pub fn canonical_json(json: &str) -> Result<String, Misuse> {
    let value: serde_json::Value = parse("value", json)?;
    canonical::canonical(&value).map_err(|error| Misuse::invalid("value", error))
}
