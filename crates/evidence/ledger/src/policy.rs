//! The policy as it is now, and its epoch. A decision holds only in the epoch in which it was made.

use std::{os::unix::fs::MetadataExt, path::Path};

use readyproof_evidence_model::Policy;
use readyproof_files::read_at_most;

use crate::{
    error::{Error, Result},
    ledger::Ledger,
    storage::{Fact, Journal},
};

pub const MAX_POLICY_MEBIBYTES: u64 = 1;

pub struct CurrentPolicy {
    pub policy: Policy,
    pub epoch: u64,
}

pub struct PolicyFile {
    pub policy: Policy,
    /// Changes with every write to the file, even one that puts the same bytes back.
    stamp: String,
}

impl Ledger {
    /// Any write to the file starts a new epoch, so a change that was undone before we looked still
    /// counts. A corrected clock starts one too.
    pub(crate) fn current_policy(&self, journal: &Journal) -> Result<CurrentPolicy> {
        let PolicyFile { policy, stamp } = PolicyFile::read(&self.path(&self.config.policy)?)?;
        let mut epoch = journal.fact(Fact::PolicyEpoch)?.and_then(|epoch| epoch.parse().ok()).unwrap_or(0);
        let is_clock_corrected = self.accept_clock_correction(journal)?;
        if is_clock_corrected || journal.fact(Fact::PolicyStamp)?.as_ref() != Some(&stamp) {
            epoch += 1;
            journal.set_fact(Fact::PolicyStamp, &stamp)?;
            journal.set_fact(Fact::PolicyEpoch, &epoch.to_string())?;
        }
        Ok(CurrentPolicy { policy, epoch })
    }
}

impl PolicyFile {
    pub fn read(path: &Path) -> Result<Self> {
        let (bytes, metadata) = read_at_most(path, MAX_POLICY_MEBIBYTES).map_err(Error::at(path))?;
        let text = str::from_utf8(&bytes).map_err(Error::at(path))?;
        let policy = Policy::parse(text).map_err(Error::at(path))?;
        let stamp = format!("{} {} {}.{}", policy.digest, metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
        Ok(Self { policy, stamp })
    }
}
