//! Single values that the gate remembers.

use super::{database::Queries, journal::Journal};
use crate::error::Result;

#[derive(Clone, Copy)]
pub enum Fact {
    /// The time of the last claim or denial.
    Clock,
    /// What identified the policy file when it was last read.
    PolicyStamp,
    PolicyEpoch,
    /// The id of the store that this journal's records went to.
    StoreId,
    LastReceipt,
}

impl Fact {
    fn name(self) -> &'static str {
        match self {
            Self::Clock => "clock",
            Self::PolicyStamp => "policy",
            Self::PolicyEpoch => "epoch",
            Self::StoreId => "store",
            Self::LastReceipt => "receipt",
        }
    }
}

impl Journal<'_> {
    pub fn fact(&self, fact: Fact) -> Result<Option<String>> {
        self.database.value("SELECT value FROM facts WHERE name = ?", [fact.name()])
    }

    pub fn set_fact(&self, fact: Fact, value: &str) -> Result<()> {
        self.database.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", [fact.name(), value])
    }
}
