//! Keys and the registry of principals, as files.

use std::{fs::OpenOptions, io::Write, os::unix::fs::OpenOptionsExt, path::Path};

use readyproof_evidence_model::{Principal, Principals, PrivateKey, PublicKey};
use readyproof_files::{Readers, create_private_folder, read_text, write_whole};
use serde_json::{Value, json};

use crate::{
    Ledger,
    error::{Error, Result},
};

pub fn read_file(path: &Path, max_mebibytes: u64) -> Result<String> {
    read_text(path, max_mebibytes).map_err(|error| Error::at(path)(error.problem))
}

pub fn private_key(path: &Path) -> Result<PrivateKey> {
    PrivateKey::from_pem(&read_file(path, 1)?).map_err(Error::at(path))
}

pub fn public_key(path: &Path) -> Result<PublicKey> {
    read_file(path, 1)?.try_into().map_err(Error::at(path))
}

/// Whatever is in the project, the acting identity can read and replace.
pub fn outside<'p>(root: &Path, path: &'p Path) -> Result<&'p Path> {
    let folder = std::path::absolute(path).ok().and_then(|path| path.parent()?.canonicalize().ok());
    if path.canonicalize().into_iter().chain(folder).any(|real| real.starts_with(root)) {
        return Err(Error::at(path)(
            "an owner's or reviewer's key, and the trust root, must be kept outside the project",
        ));
    }
    Ok(path)
}

/// It never overwrites.
pub fn generate(name: &str, folder: &Path) -> Result<Value> {
    if name.is_empty() || name.contains(['/', '\\']) || name.starts_with('.') {
        return Err(Error::invalid("a key's name is a plain file name"));
    }
    create_private_folder(folder).map_err(Error::at(folder))?;
    let key = PrivateKey::generate().map_err(Error::invalid)?;
    let [private, public] = ["pem", "pub.pem"].map(|extension| folder.join(format!("{name}.{extension}")));
    if let Some(taken) = [&private, &public].into_iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::at(taken)("it exists, and a key is never overwritten"));
    }
    for (path, mode, pem) in [(&private, 0o600, key.to_pem()), (&public, 0o644, key.public().into())] {
        let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path);
        file.and_then(|mut file| file.write_all(pem.as_bytes()).and_then(|()| file.sync_all()))
            .map_err(Error::at(path))?;
    }
    Ok(json!({ "private_key": private, "public_key": public, "key_id": key.public().id() }))
}

/// An absent registry is an empty one.
pub fn registry_text(path: &Path) -> Result<String> {
    if path.exists() { read_file(path, 16) } else { Ok("[]".into()) }
}

pub fn verify_registry(path: &Path, text: &str, root: PublicKey) -> Result<Principals> {
    let enrolments = serde_json::from_str(text).map_err(Error::at(path))?;
    Principals::verify(enrolments, root)
        .map_err(|problem| Error::tampered(format_args!("{}: {problem}", path.display())))
}

impl Ledger {
    pub(crate) fn enrol(&self, principal: Principal, owner_key: &Path) -> Result<Value> {
        let (owner, path) = (private_key(outside(&self.root, owner_key)?)?, self.path(&self.config.principals)?);
        let _turn = self.waiting.lock_file(&self.state.path("gate/registry.lock"))?;
        let root = public_key(outside(&self.root, &self.path(&self.config.trust_root)?)?)?;
        let mut principals = verify_registry(&path, &registry_text(&path)?, root)?;
        let shown = json!({ "name": principal.name, "role": principal.role, "key_id": principal.public_key.id() });
        principals.enrol(principal, &owner).map_err(Error::refused)?;
        let text = serde_json::to_string_pretty(&principals.enrolments())? + "\n";
        write_whole(&path, text.as_bytes(), Readers::Anyone).map(|()| shown).map_err(Error::at(&path))
    }
}
