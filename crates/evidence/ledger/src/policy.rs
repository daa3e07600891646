//! The policy as it is now, and its epoch. A decision holds only in the epoch in which it was made.

use std::path::Path;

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

impl Ledger {
    /// A policy that differs from the last one that the ledger saw starts a new epoch, even if it is an
    /// old one again. A corrected clock starts one too.
    pub(crate) fn current_policy(&self, journal: &Journal) -> Result<CurrentPolicy> {
        let policy = read_policy(&self.path(&self.config.policy)?)?;
        let digest = policy.digest.to_string();
        let mut epoch = journal.fact(Fact::PolicyEpoch)?.and_then(|epoch| epoch.parse().ok()).unwrap_or(0);
        let is_clock_corrected = self.accept_clock_correction(journal)?;
        if is_clock_corrected || journal.fact(Fact::PolicyDigest)?.as_ref() != Some(&digest) {
            epoch += 1;
            journal.set_fact(Fact::PolicyDigest, &digest)?;
            journal.set_fact(Fact::PolicyEpoch, &epoch.to_string())?;
        }
        Ok(CurrentPolicy { policy, epoch })
    }
}

pub fn read_policy(path: &Path) -> Result<Policy> {
    let (bytes, _) = read_at_most(path, MAX_POLICY_MEBIBYTES).map_err(Error::at(path))?;
    let text = str::from_utf8(&bytes).map_err(Error::at(path))?;
    Policy::parse(text).map_err(Error::at(path))
}
