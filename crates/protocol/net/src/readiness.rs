//! The file through which a server tells a runner or a client where it listens.

use std::{path::Path, time::Duration};

use readyproof_exec::Supervised;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;
use ts_rs::TS;

use crate::{Result, files::read_json_file};

/// This is long because an adapter may compile itself first.
const START_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Where a lifecycle server listens.
#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Readiness {
    /// Null on stdio.
    // Some SDKs write an empty string instead.
    pub endpoint: Option<String>,
    pub control_endpoint: String,
    pub upload_endpoint: String,
    pub pid: u32,
}

impl Readiness {
    /// Waits until `server` has written the file. It polls, which the contract allows for start-up alone.
    pub async fn await_file(path: &Path, server: &mut Supervised) -> Result<Self> {
        let appeared = async {
            while !path.exists() {
                sleep(POLL_INTERVAL).await;
            }
        };
        tokio::select! {
            biased;
            () = appeared => read_json_file(path),
            status = server.wait() => {
                let status = status.map_err(|error| error.to_string())?;
                Err(format!("the server ended before it was ready, with {status}"))
            }
            () = sleep(START_TIMEOUT) => Err(format!("the server was not ready within {} s", START_TIMEOUT.as_secs())),
        }
    }
}
