//! Reads the files that the chain rests on, each within its limit.

use std::path::Path;

use readyproof_evidence_model::{PrivateKey, PublicKey};
use readyproof_files::{read_at_most, read_text};
use readyproof_json::Digest;

use crate::error::{Error, Result};

/// Of an evaluation's input, or an action's result.
pub const MAX_ARTIFACT_MEBIBYTES: u64 = 16;
const MAX_KEY_MEBIBYTES: u64 = 1;

pub fn read_file(path: &Path, max_mebibytes: u64) -> Result<String> {
    read_text(path, max_mebibytes).map_err(|error| Error::at(path)(error.problem))
}

pub fn digest_of_file(path: &Path) -> Result<Digest> {
    let (bytes, _) = read_at_most(path, MAX_ARTIFACT_MEBIBYTES).map_err(Error::at(path))?;
    Ok(Digest::of_bytes(&bytes))
}

pub fn read_private_key(path: &Path) -> Result<PrivateKey> {
    PrivateKey::from_pem(&read_file(path, MAX_KEY_MEBIBYTES)?).map_err(Error::at(path))
}

pub fn read_public_key(path: &Path) -> Result<PublicKey> {
    PublicKey::try_from(read_file(path, MAX_KEY_MEBIBYTES)?).map_err(Error::at(path))
}

/// The acting identity can read and replace whatever is in the project. That goes for a link too, so
/// both the file and the folder that names it must be outside.
pub fn require_outside(project: &Path, path: &Path) -> Result<()> {
    let is_inside = |path: &Path| path.canonicalize().is_ok_and(|real| real.starts_with(project));
    let is_folder_inside = std::path::absolute(path).is_ok_and(|absolute| absolute.parent().is_some_and(is_inside));
    if is_inside(path) || is_folder_inside {
        let problem = "an owner's or reviewer's key, and the trust root, must be kept outside the project";
        return Err(Error::at(path)(problem));
    }
    Ok(())
}
