//! The owner's statement that a key may sign nothing new.

use jiff::Timestamp;
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};

pub(crate) const WITHDRAWAL: &str = "urn:readyproof:withdrawal:v1";

/// Whoever holds a key can put any time on what they sign, so this also pins what the key had signed.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Withdrawal {
    pub name: String,
    pub key_id: Digest,
    pub withdrawn_at: Timestamp,
    pub reason: Option<String>,
    /// The number of the ledger's last entry. An actor's later records do not count.
    pub last_entry: i64,
    pub last_receipt: String,
    /// The digests of a reviewer's reviews. No others count.
    pub reviews: Vec<Digest>,
}
