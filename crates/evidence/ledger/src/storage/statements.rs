//! The ledger's copy of the owner's enrolments and withdrawals, for readers whose registry is old or absent.

use std::collections::HashSet;

use readyproof_evidence_model::Envelope;
use readyproof_json::Digest;

use super::{database::params, journal::Journal};
use crate::error::Result;

impl Journal<'_> {
    /// Each is the JSON of an envelope, whose signature has not been checked.
    pub fn statements(&self) -> Result<Vec<String>> {
        self.database.values("SELECT envelope FROM statements ORDER BY number", params![])
    }

    /// Those that are there already are left as they are.
    pub fn add_statements(&self, envelopes: &[&Envelope]) -> Result<()> {
        let known: HashSet<String> =
            HashSet::from_iter(self.database.values("SELECT digest FROM statements", params![])?);
        for envelope in envelopes {
            // Of the whole text, so that a copy with a false signature cannot keep the true one out.
            let text = serde_json::to_string(envelope)?;
            let digest = Digest::of_bytes(text.as_bytes()).to_string();
            if !known.contains(&digest) {
                let sql = "INSERT INTO statements VALUES ((SELECT coalesce(max(number), 0) + 1 FROM statements), ?, ?)
                           ON CONFLICT DO NOTHING";
                self.database.run(sql, params![digest, text])?;
            }
        }
        Ok(())
    }
}
