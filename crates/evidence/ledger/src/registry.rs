//! The registry of principals, and the keys that this process signs with.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use readyproof_evidence_model::{Principal, Principals, PrivateKey, Role};
use readyproof_files::{Readers, write_whole};
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{
    error::{Error, Result},
    files::{read_file, read_private_key, read_public_key, require_outside},
    ledger::{KnownRegistry, Ledger},
};

pub(crate) const MAX_REGISTRY_MEBIBYTES: u64 = 16;

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct EnrolOptions {
    pub name: String,
    pub role: Role,
    /// The path of the principal's public key.
    pub public_key: PathBuf,
    /// The path of the owner's private key.
    pub owner_key: PathBuf,
}

#[derive(Serialize, TS)]
pub struct Enrolled {
    pub name: String,
    pub role: Role,
    pub key_id: Digest,
}

/// The acting identity, which is whoever the configured key is enrolled as.
pub(crate) struct Actor<'l> {
    pub name: String,
    pub key: &'l PrivateKey,
}

impl Ledger {
    pub fn enrol(&self, options: EnrolOptions) -> Result<Enrolled> {
        let EnrolOptions { name, role, public_key, owner_key } = options;
        let principal = Principal { name, role, public_key: read_public_key(&public_key)? };
        let enrolled = Enrolled { name: principal.name.clone(), role, key_id: principal.public_key.id() };
        let owner = self.read_personal_key(&owner_key)?;
        let _turn = self.lock_registry()?;
        let mut principals = self.principals_under(&self.configured_trust_root()?)?;
        principals.enrol(principal, &owner).map_err(Error::refused)?;
        if self.storage.shared().is_some() {
            // Another checkout may have given the name or the key another role.
            let (mut everyone, _) = self.reader().principals_under(&self.configured_trust_root()?)?;
            for statement in principals.statements() {
                everyone.merge(statement.clone()).map_err(Error::refused)?;
            }
        }
        self.publish(&principals)?;
        self.write_registry(&principals)?;
        Ok(enrolled)
    }

    /// Two changes at once would each write a registry that lacks the other.
    pub(crate) fn lock_registry(&self) -> Result<File> {
        self.waiting.lock_file(&self.state.path("gate/registry.lock"))
    }

    pub(crate) fn write_registry(&self, principals: &Principals) -> Result<()> {
        let path = self.path(&self.config.principals)?;
        let text = serde_json::to_string_pretty(&principals.statements())? + "\n";
        write_whole(&path, text.as_bytes(), Readers::Anyone).map_err(Error::at(&path))
    }

    /// The registry's path, and the JSON of each entry.
    pub(crate) fn registry_entries(&self) -> Result<(PathBuf, Vec<String>)> {
        let path = self.path(&self.config.principals)?;
        let entries: Vec<Value> = serde_json::from_str(&read_registry(&path)?).map_err(Error::at(&path))?;
        Ok((path, entries.iter().map(Value::to_string).collect()))
    }

    /// Gives the ledger a copy of the registry. A withdrawal then holds in a checkout whose own registry is
    /// older, and a reviewer needs no checkout.
    pub(crate) fn publish(&self, principals: &Principals) -> Result<()> {
        if self.storage.shared().is_none() && principals.withdrawals().next().is_none() {
            return Ok(());
        }
        self.storage.write(|journal| {
            journal.add_statements(&principals.statements())?;
            principals.withdrawals().try_for_each(|withdrawal| journal.mark_withdrawn(withdrawal.key_id))
        })
    }

    /// The same as `principals`, once the ledger knows of them.
    pub(crate) fn published_principals(&self) -> Result<Arc<Principals>> {
        let principals = self.principals()?;
        let is_this = |known: &KnownRegistry| Arc::ptr_eq(&known.principals, &principals);
        if !self.known_registry.lock().as_ref().is_some_and(|known| is_this(known) && known.is_published) {
            self.publish(&principals)?;
            if let Some(known) = self.known_registry.lock().as_mut().filter(|known| is_this(known)) {
                known.is_published = true;
            }
        }
        Ok(principals)
    }

    /// Fails unless the configured key is an actor's, and the journal can be read.
    pub fn require_usable(&self) -> Result<()> {
        self.actor(&*self.principals()?)?;
        self.now().map(drop)
    }

    /// Under the configured trust root, which is enough for the gate. A reviewer names their own.
    pub(crate) fn principals(&self) -> Result<Arc<Principals>> {
        let text = read_registry(&self.path(&self.config.principals)?)?;
        let mut known = self.known_registry.lock();
        if let Some(known) = known.as_ref().filter(|known| known.text == text) {
            return Ok(Arc::clone(&known.principals));
        }
        let principals = Arc::new(self.principals_under(&self.configured_trust_root()?)?);
        *known = Some(KnownRegistry { text, principals: Arc::clone(&principals), is_published: false });
        Ok(principals)
    }

    pub(crate) fn principals_under(&self, trust_root: &Path) -> Result<Principals> {
        let path = self.path(&self.config.principals)?;
        let text = read_registry(&path)?;
        require_outside(&self.root, trust_root)?;
        let root = read_public_key(trust_root)?;
        let enrolments = serde_json::from_str(&text).map_err(Error::at(&path))?;
        Principals::verify(enrolments, root)
            .map_err(|problem| Error::not_authentic(format_args!("{}: {problem}", path.display())))
    }

    pub(crate) fn configured_trust_root(&self) -> Result<PathBuf> {
        self.path(&self.config.trust_root)
    }

    pub(crate) fn actor(&self, principals: &Principals) -> Result<Actor<'_>> {
        let key = self.read_key_once(&self.actor_key, &self.config.key)?;
        match principals.holder(&key.public(), Role::Actor) {
            Some(holder) => Ok(Actor { name: holder.name.clone(), key }),
            None => Err(Error::invalid_project(
                "evidence.key is not enrolled as an actor; have the owner run `readyproof evidence enrol`",
            )),
        }
    }

    pub(crate) fn read_key_once<'s>(&self, slot: &'s OnceLock<PrivateKey>, written: &str) -> Result<&'s PrivateKey> {
        if let Some(key) = slot.get() {
            return Ok(key);
        }
        let key = read_private_key(&self.path(written)?)?;
        Ok(slot.get_or_init(|| key))
    }

    /// The key of the owner or of a reviewer.
    pub(crate) fn read_personal_key(&self, path: &Path) -> Result<PrivateKey> {
        require_outside(&self.root, path)?;
        read_private_key(path)
    }
}

/// An absent registry is an empty one.
fn read_registry(path: &Path) -> Result<String> {
    if path.exists() { read_file(path, MAX_REGISTRY_MEBIBYTES) } else { Ok("[]".into()) }
}
