//! Records that wait for a local store. A row without an envelope is a place held for an action under way.

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_json::Digest;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{database::params, journal::Journal};
use crate::error::{Error, Result};

const MAX_ARTIFACTS_BYTES: usize = 128 << 20;

/// A record on its way to the store.
#[derive(Deserialize, Serialize)]
pub struct SignedRecord {
    /// The id of the key that signed it. A local outbox does not keep this.
    pub signer: Option<Digest>,
    pub record_id: String,
    /// Its JSON. The receipt is a digest over this very text.
    pub envelope: String,
    /// Only those that are not in the store yet.
    #[serde(serialize_with = "as_base64", deserialize_with = "from_base64")]
    pub artifacts: Vec<Vec<u8>>,
}

/// The limit is on the artifacts as they are kept, in a JSON list of base64 strings.
pub fn fits_in_outbox(record: &SignedRecord) -> bool {
    let size_with_quotes_and_comma = |bytes: &Vec<u8>| bytes.len().div_ceil(3) * 4 + 3;
    record.artifacts.iter().map(size_with_quotes_and_comma).sum::<usize>() < MAX_ARTIFACTS_BYTES
}

impl Journal<'_> {
    pub fn hold_outbox_place(&self, record_id: &str) -> Result<()> {
        self.database.run("INSERT OR IGNORE INTO outbox (record_id) VALUES (?)", params![record_id])
    }

    /// Counts waiting records and held places, apart from this record's own.
    pub fn others_in_outbox(&self, record_id: Option<&str>) -> Result<u32> {
        let count = self.database.value("SELECT count(*) FROM outbox WHERE record_id IS NOT ?", params![record_id])?;
        Ok(count.expect("a count has one row"))
    }

    pub fn put_in_outbox(&self, record: &SignedRecord) -> Result<()> {
        let artifacts = as_base64(&record.artifacts, serde_json::value::Serializer)?;
        self.database.run(
            "INSERT OR REPLACE INTO outbox VALUES (?, ?, ?)",
            params![&record.record_id, &record.envelope, &serde_json::to_string(&artifacts)?],
        )
    }

    pub fn remove_from_outbox(&self, record_id: &str) -> Result<()> {
        self.database.run("DELETE FROM outbox WHERE record_id = ?", params![record_id])
    }

    pub fn ids_in_outbox(&self) -> Result<Vec<String>> {
        self.database.values("SELECT record_id FROM outbox WHERE envelope IS NOT NULL", params![])
    }

    pub fn oldest_in_outbox(&self) -> Result<Option<SignedRecord>> {
        let sql = "SELECT record_id, envelope, artifacts FROM outbox WHERE envelope IS NOT NULL ORDER BY rowid LIMIT 1";
        let row = self.database.first(sql, params![], |row| Ok((row.take()?, row.take()?, row.take::<String>()?)))?;
        let Some((record_id, envelope, encoded)) = row else { return Ok(None) };
        let artifacts = from_base64(&mut serde_json::Deserializer::from_str(&encoded)).map_err(Error::not_authentic)?;
        Ok(Some(SignedRecord { signer: None, record_id, envelope, artifacts }))
    }
}

fn as_base64<S: Serializer>(artifacts: &[Vec<u8>], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(artifacts.iter().map(|bytes| BASE64_STANDARD.encode(bytes)))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Vec<Vec<u8>>, D::Error> {
    let texts = Vec::<String>::deserialize(deserializer)?;
    texts.into_iter().map(|text| BASE64_STANDARD.decode(text).map_err(de::Error::custom)).collect()
}
