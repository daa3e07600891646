//! A reviewer's view of a ledger: from a project, or from the store's URL alone.

use std::path::Path;

use jiff::Timestamp;
use readyproof_evidence_model::{Envelope, Principals, PrivateKey};
use readyproof_exec::Environment;

use crate::{
    error::{Error, Result},
    files::{read_private_key, read_public_key, require_outside},
    ledger::{DEFAULT_RUNBOOK, Ledger},
    storage::{Fact, Server, SharedStorage, Storage},
    waiting::Waiting,
};

/// A shared ledger, opened without a project.
pub struct RemoteLedger(Storage);

pub struct Reader<'l> {
    pub(crate) storage: &'l Storage,
    pub(crate) project: Option<&'l Ledger>,
}

/// What every record of one call is checked against.
pub(crate) struct Trusted {
    pub principals: Principals,
    /// What is wrong with the registry or with the chain as a whole.
    pub problems: Vec<String>,
    /// The number of the latest entry that is missing, or 0.
    pub missing_up_to: i64,
}

impl RemoteLedger {
    pub fn open(url: &str, environment: &Environment, waiting: &Waiting) -> Result<Self> {
        let server = Server::parse(url, Path::new("."), environment)?;
        Ok(Self(Storage::Shared(SharedStorage::new(server, None, waiting).into())))
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { storage: &self.0, project: None }
    }
}

impl Ledger {
    pub fn reader(&self) -> Reader<'_> {
        Reader { storage: &self.storage, project: Some(self) }
    }
}

impl Reader<'_> {
    pub(crate) fn trust(&self, trust_root: &Path) -> Result<Trusted> {
        let (principals, mut problems) = self.principals_under(trust_root)?;
        let last_known = self.storage.read(|journal| journal.fact(Fact::LastReceipt))?;
        let missing_up_to = self.storage.read_store(|store| {
            if let Some(receipt) = &last_known
                && store.number_of(receipt)?.is_none()
            {
                problems.push("the ledger's last entries have been changed or removed".into());
                return Ok(i64::MAX);
            }
            let gap = store.last_gap()?;
            problems.extend(gap.map(|number| format!("entry {number} of the ledger has been removed")));
            Ok(gap.unwrap_or(0))
        })?;
        Ok(Trusted { principals, problems, missing_up_to })
    }

    /// From the project's registry and the ledger's copy. An entry that the owner did not sign is left out,
    /// and is a problem.
    pub(crate) fn principals_under(&self, trust_root: &Path) -> Result<(Principals, Vec<String>)> {
        let mut entries = Vec::new();
        if let Some(project) = self.project {
            require_outside(&project.root, trust_root)?;
            let (path, listed) = project.registry_entries()?;
            entries
                .extend((1..).zip(listed).map(|(number, text)| (format!("{}: entry {number}", path.display()), text)));
        }
        let copied = self.storage.read(|journal| journal.statements())?;
        entries
            .extend((1..).zip(copied).map(|(number, text)| (format!("the ledger's registry: entry {number}"), text)));

        let mut principals = Principals::under(read_public_key(trust_root)?);
        let mut problems = Vec::new();
        for (place, text) in entries {
            let envelope = serde_json::from_str::<Envelope>(&text).map_err(|_| "it is not a DSSE envelope".to_owned());
            if let Err(problem) = envelope.and_then(|envelope| principals.merge(envelope)) {
                problems.push(format!("{place}: {problem}"));
            }
        }
        // With nothing under it, the trust root is the likely fault.
        if let (None, Some(problem)) = (principals.all().next(), problems.first()) {
            return Err(Error::not_authentic(problem));
        }
        Ok((principals, problems))
    }

    pub(crate) fn read_personal_key(&self, path: &Path) -> Result<PrivateKey> {
        match self.project {
            Some(project) => project.read_personal_key(path),
            None => read_private_key(path),
        }
    }

    pub(crate) fn now(&self) -> Result<Timestamp> {
        match self.project {
            Some(project) => project.now(),
            None => Ok(self.storage.read(|journal| journal.server_time())?.unwrap_or_else(Timestamp::now)),
        }
    }

    pub(crate) fn runbook(&self) -> &str {
        self.project.map_or(DEFAULT_RUNBOOK, Ledger::runbook)
    }
}
