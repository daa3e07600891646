use std::time::Duration;

use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Limits {
    pub max_message_bytes: usize,
    pub max_receipt_bytes: usize,
    pub max_upload_bytes: u64,
    pub max_total_upload_bytes: u64,
    read_timeout_ms: u32,
    wait_timeout_ms: u32,
    hold_timeout_ms: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_message_bytes: 4 << 20,
            max_receipt_bytes: 1 << 30,
            max_upload_bytes: 64 << 20,
            max_total_upload_bytes: 4 << 30,
            read_timeout_ms: 30_000,
            wait_timeout_ms: 30_000,
            hold_timeout_ms: 600_000,
        }
    }
}

impl Limits {
    /// For a peer to send a head or a body, or to take what we write.
    pub fn read_timeout(&self) -> Duration {
        Duration::from_millis(self.read_timeout_ms.into())
    }

    /// For a control barrier.
    pub fn wait_timeout(&self) -> Duration {
        Duration::from_millis(self.wait_timeout_ms.into())
    }

    /// For a held reply to be released.
    pub fn hold_timeout(&self) -> Duration {
        Duration::from_millis(self.hold_timeout_ms.into())
    }
}
