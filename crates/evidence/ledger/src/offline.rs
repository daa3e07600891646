//! What needs only files, and no project: checking a bundle, making keys, deciding, and verifying or reviewing
//! an export.

use std::{
    fs::OpenOptions,
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use readyproof_evidence_model::{self as model, Checked, Envelope, Exported, FileDigests, PrivateKey, Request, Status};
use readyproof_files::create_private_folder;
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    artifacts::write_artifacts,
    authority::DECISION_LIFETIME,
    error::{Error, Result},
    files::{digest_of_file, read_file, read_private_key, read_public_key},
    policy::{MAX_POLICY_MEBIBYTES, read_policy},
    registry::MAX_REGISTRY_MEBIBYTES,
    review::ReviewOptions,
    summary::VerifiedRecord,
};

const MAX_BUNDLE_MEBIBYTES: u64 = 1;
pub(crate) const MAX_EXPORT_MEBIBYTES: u64 = 64;

/// Each is a file's path.
#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct BundleFiles {
    pub bundle: PathBuf,
    pub policy: PathBuf,
    pub artifact: PathBuf,
    pub contract: PathBuf,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct KeyOptions {
    pub name: String,
    pub folder: PathBuf,
}

/// The paths of a new key's two files, and its id.
#[derive(Serialize, TS)]
pub struct KeyPair {
    pub private_key: PathBuf,
    pub public_key: PathBuf,
    pub key_id: Digest,
}

/// Each is a file's path.
#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ExportFiles {
    pub export: PathBuf,
    /// The owner's public key.
    pub trust_root: PathBuf,
    /// A file that must be the record's artifact.
    #[ts(optional)]
    pub artifact: Option<PathBuf>,
    /// Your own copy of the registry, whose withdrawals then count too.
    #[ts(optional)]
    pub principals: Option<PathBuf>,
    /// A new folder, to write the record's artifacts in. The export must have been made for review.
    #[ts(optional)]
    pub files: Option<PathBuf>,
}

pub fn check_bundle(files: &BundleFiles) -> Result<Checked> {
    let digests =
        FileDigests { artifact: digest_of_file(&files.artifact)?, contract: digest_of_file(&files.contract)? };
    let bundle = read_file(&files.bundle, MAX_BUNDLE_MEBIBYTES)?;
    let policy = read_file(&files.policy, MAX_POLICY_MEBIBYTES)?;
    model::check_files(&bundle, &policy, &digests).map_err(Error::invalid)
}

/// It never overwrites.
pub fn generate_key(options: &KeyOptions) -> Result<KeyPair> {
    let KeyOptions { name, folder } = options;
    if name.is_empty() || name.contains(['/', '\\']) || name.starts_with('.') {
        return Err(Error::invalid("a key's name is a plain file name"));
    }
    create_private_folder(folder).map_err(Error::at(folder))?;
    let private_key = folder.join(format!("{name}.pem"));
    let public_key = folder.join(format!("{name}.pub.pem"));
    for path in [&private_key, &public_key] {
        if path.symlink_metadata().is_ok() {
            return Err(Error::at(path)("it exists, and a key is never overwritten"));
        }
    }
    let key = PrivateKey::generate().map_err(Error::invalid)?;
    write_new(&private_key, 0o600, &key.to_pem()).map_err(Error::at(&private_key))?;
    write_new(&public_key, 0o644, &String::from(key.public())).map_err(Error::at(&public_key))?;
    Ok(KeyPair { private_key, public_key, key_id: key.public().id() })
}

fn write_new(path: &Path, mode: u32, text: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

/// What an authority does: signs an allow or a deny, from its own copy of the policy.
pub fn sign_decision(request: Request, policy_file: &Path, key_file: &Path) -> Result<Envelope> {
    let policy = read_policy(policy_file)?;
    Ok(request.decide(&policy, Timestamp::now(), DECISION_LIFETIME, &read_private_key(key_file)?))
}

pub fn verify_export(files: &ExportFiles) -> Result<VerifiedRecord> {
    let exported = read_export(&files.export, &files.trust_root, files.principals.as_deref())?;
    let record = &exported.verified.record;
    if let Some(artifact) = &files.artifact
        && !record.is_about(digest_of_file(artifact)?)
    {
        return Err(Error::not_authentic("that file is not the record's artifact"));
    }
    if let Some(folder) = &files.files {
        require_artifacts(&exported)?;
        write_artifacts(folder, &record.artifacts, |digest| Ok(exported.files[&digest].clone()))?;
    }
    Ok(exported.verified.into())
}

/// Signs a review of an exported record. It is in the ledger only once it has been imported.
pub fn review_export(export: &Path, options: &ReviewOptions) -> Result<Envelope> {
    let exported = read_export(export, &options.trust_root, None)?;
    let Exported { verified, principals, .. } = &exported;
    if verified.review.is_some() {
        return Err(Error::refused(format_args!("{} already has its review", verified.record.record_id)));
    }
    if options.status == Status::Approved {
        require_artifacts(&exported)?;
    }
    options.sign(verified, principals, &read_private_key(&options.key)?, Timestamp::now())
}

fn read_export(export: &Path, trust_root: &Path, registry: Option<&Path>) -> Result<Exported> {
    let text = read_file(export, MAX_EXPORT_MEBIBYTES)?;
    let statements = match registry {
        Some(path) => serde_json::from_str(&read_file(path, MAX_REGISTRY_MEBIBYTES)?).map_err(Error::at(path))?,
        None => Vec::new(),
    };
    model::verify_export(&text, read_public_key(trust_root)?, statements).map_err(Error::not_authentic)
}

fn require_artifacts(exported: &Exported) -> Result<()> {
    if exported.verified.record.artifacts.iter().all(|artifact| exported.files.contains_key(&artifact.sha256)) {
        return Ok(());
    }
    Err(Error::refused("this export lacks the record's artifacts; ask for one that was made with `--for-review`"))
}
