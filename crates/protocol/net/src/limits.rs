//! What a server lets its peers make it read, keep and wait for.

use std::time::Duration;

use serde::Deserialize;
use ts_rs::TS;

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[ts(rename = "HookLimits")]
pub struct Limits {
    /// @default 4 MiB
    #[ts(as = "Option<_>", optional)]
    pub max_message_bytes: usize,
    /// @default 256 MiB
    #[ts(as = "Option<_>", optional)]
    pub max_receipt_bytes: usize,
    /// Of one object. @default 64 MiB
    #[ts(as = "Option<_>", optional)]
    pub max_upload_bytes: u64,
    /// @default 4 GiB
    #[ts(as = "Option<_>", optional)]
    pub max_total_upload_bytes: u64,
    /// For a peer to send a head or a body, or to take what the server writes. @default 30000
    #[ts(as = "Option<_>", optional)]
    read_timeout_ms: u32,
    /// For a control barrier. @default 30000
    #[ts(as = "Option<_>", optional)]
    wait_timeout_ms: u32,
    /// For a held reply to be released. @default 600000
    #[ts(as = "Option<_>", optional)]
    hold_timeout_ms: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_message_bytes: 4 << 20,
            max_receipt_bytes: 256 << 20,
            max_upload_bytes: 64 << 20,
            max_total_upload_bytes: 4 << 30,
            read_timeout_ms: 30_000,
            wait_timeout_ms: 30_000,
            hold_timeout_ms: 600_000,
        }
    }
}

impl Limits {
    pub fn read_timeout(&self) -> Duration {
        Duration::from_millis(self.read_timeout_ms.into())
    }

    pub fn wait_timeout(&self) -> Duration {
        Duration::from_millis(self.wait_timeout_ms.into())
    }

    pub fn hold_timeout(&self) -> Duration {
        Duration::from_millis(self.hold_timeout_ms.into())
    }
}
