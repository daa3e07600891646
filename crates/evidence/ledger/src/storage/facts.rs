//! Single values that the gate remembers.

use jiff::Timestamp;
use readyproof_json::Digest;

use super::{database::params, journal::Journal};
use crate::error::Result;

#[derive(Clone, Copy)]
pub enum Fact {
    /// The time of the last claim or denial.
    Clock,
    /// The server's time, in microseconds. It is not stored, and a local ledger has none.
    ServerTime,
    /// The digest of the policy that the gate last read.
    PolicyDigest,
    PolicyEpoch,
    /// The id of the store that this journal's records went to.
    StoreId,
    LastReceipt,
    /// The ids of the withdrawn keys, with spaces between them.
    WithdrawnKeys,
    /// The database that has taken this ledger's place.
    MovedTo,
}

impl Fact {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Clock => "clock",
            Self::ServerTime => "now",
            Self::PolicyDigest => "policy",
            Self::PolicyEpoch => "epoch",
            Self::StoreId => "store",
            Self::LastReceipt => "receipt",
            Self::WithdrawnKeys => "withdrawn",
            Self::MovedTo => "moved",
        }
    }
}

impl Journal<'_> {
    pub fn expect_facts(&self) {
        self.database.expect(self.database.facts_query(), params![]);
    }

    pub fn fact(&self, fact: Fact) -> Result<Option<String>> {
        let mut slot = self.facts.borrow_mut();
        let facts = match &mut *slot {
            Some(facts) => facts,
            None => {
                let sql = self.database.facts_query();
                let rows = self.database.rows(sql, params![], |row| Ok((row.take()?, row.take()?)))?;
                slot.insert(rows.into_iter().collect())
            }
        };
        Ok(facts.get(fact.name()).cloned())
    }

    pub fn set_fact(&self, fact: Fact, value: &str) -> Result<()> {
        if let Some(facts) = &mut *self.facts.borrow_mut() {
            facts.insert(fact.name().into(), value.into());
        }
        let sql = "INSERT INTO facts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value";
        self.database.run(sql, params![fact.name(), value])
    }

    pub fn server_time(&self) -> Result<Option<Timestamp>> {
        let microseconds = self.fact(Fact::ServerTime)?.and_then(|text| text.parse().ok());
        Ok(microseconds.and_then(|count| Timestamp::from_microsecond(count).ok()))
    }

    pub fn is_withdrawn(&self, key_id: Option<Digest>) -> Result<bool> {
        let Some(key_id) = key_id else { return Ok(false) };
        Ok(self.fact(Fact::WithdrawnKeys)?.is_some_and(|ids| ids.contains(&key_id.to_string())))
    }

    pub fn mark_withdrawn(&self, key_id: Digest) -> Result<()> {
        if self.is_withdrawn(Some(key_id))? {
            return Ok(());
        }
        let earlier = self.fact(Fact::WithdrawnKeys)?.unwrap_or_default();
        self.set_fact(Fact::WithdrawnKeys, &format!("{earlier}{key_id} "))
    }
}
