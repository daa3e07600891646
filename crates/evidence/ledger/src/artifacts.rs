//! Writes a record's artifacts into a folder, for a reviewer to read.

use std::{fs, path::Path};

use readyproof_evidence_model::Artifact;
use readyproof_files::{Readers, create_private_folder, write_whole};
use readyproof_json::Digest;

use crate::error::{Error, Result};

const LONGEST_NAME: usize = 200;

/// The folder must be new or empty, so that all that is in it is the record's.
pub fn write_artifacts(
    folder: &Path,
    artifacts: &[Artifact],
    mut read: impl FnMut(Digest) -> Result<Vec<u8>>,
) -> Result<()> {
    create_private_folder(folder).map_err(Error::at(folder))?;
    if fs::read_dir(folder).map_err(Error::at(folder))?.next().is_some() {
        return Err(Error::at(folder)("it is not empty; name a new folder"));
    }
    for (number, artifact) in (1..).zip(artifacts) {
        let path = folder.join(file_name(number, artifact));
        write_whole(&path, &read(artifact.sha256)?, Readers::Owner).map_err(Error::at(&path))?;
    }
    Ok(())
}

/// The actor chose the names. With a number in front, none can lead out of the folder, be hidden, replace
/// another, or be one that an editor acts on.
fn file_name(number: usize, artifact: &Artifact) -> String {
    let name = artifact.path.as_ref().unwrap_or(&artifact.name);
    let plain = |character: char| if character.is_ascii_alphanumeric() || character == '.' { character } else { '-' };
    let name: String = name.chars().map(plain).collect();
    format!("{number}-{}", &name[name.len().saturating_sub(LONGEST_NAME)..])
}
