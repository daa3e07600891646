//! Records that wait for the store. A row without an envelope is a place held for an action under way.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{database::Queries, journal::Journal};
use crate::error::{Error, Result};

const MAX_ARTIFACTS_BYTES: usize = 128 << 20;

/// A record on its way to the store.
pub struct SignedRecord {
    pub record_id: String,
    /// Its JSON. The receipt is a digest over this very text.
    pub envelope: String,
    /// Only those that are not in the store yet.
    pub artifacts: Vec<Vec<u8>>,
}

/// The limit is on the artifacts as they are kept, in a JSON list of base64 strings.
pub fn fits_in_outbox(record: &SignedRecord) -> bool {
    let size_with_quotes_and_comma = |bytes: &Vec<u8>| bytes.len().div_ceil(3) * 4 + 3;
    record.artifacts.iter().map(size_with_quotes_and_comma).sum::<usize>() < MAX_ARTIFACTS_BYTES
}

impl Journal<'_> {
    pub fn hold_outbox_place(&self, record_id: &str) -> Result<()> {
        self.database.run("INSERT OR IGNORE INTO outbox (record_id) VALUES (?)", [record_id])
    }

    /// Counts waiting records and held places, apart from this record's own.
    pub fn others_in_outbox(&self, record_id: Option<&str>) -> Result<u32> {
        let count = self.database.value("SELECT count(*) FROM outbox WHERE record_id IS NOT ?", [record_id])?;
        Ok(count.expect("a count has one row"))
    }

    pub fn put_in_outbox(&self, record: &SignedRecord) -> Result<()> {
        let artifacts: Vec<_> = record.artifacts.iter().map(|bytes| BASE64_STANDARD.encode(bytes)).collect();
        self.database.run(
            "INSERT OR REPLACE INTO outbox VALUES (?, ?, ?)",
            [&record.record_id, &record.envelope, &serde_json::to_string(&artifacts)?],
        )
    }

    pub fn remove_from_outbox(&self, record_id: &str) -> Result<()> {
        self.database.run("DELETE FROM outbox WHERE record_id = ?", [record_id])
    }

    pub fn ids_in_outbox(&self) -> Result<Vec<String>> {
        self.database.values("SELECT record_id FROM outbox WHERE envelope IS NOT NULL", [])
    }

    pub fn oldest_in_outbox(&self) -> Result<Option<SignedRecord>> {
        let sql = "SELECT record_id, envelope, artifacts FROM outbox WHERE envelope IS NOT NULL ORDER BY rowid LIMIT 1";
        let row = self.database.first(sql, [], |row| <(String, String, String)>::try_from(row))?;
        let Some((record_id, envelope, encoded)) = row else { return Ok(None) };
        let mut artifacts = Vec::new();
        for text in serde_json::from_str::<Vec<String>>(&encoded)? {
            artifacts.push(BASE64_STANDARD.decode(text).map_err(Error::not_authentic)?);
        }
        Ok(Some(SignedRecord { record_id, envelope, artifacts }))
    }
}
