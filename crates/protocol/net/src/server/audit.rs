//! What a server tells a runner of its client, through a file.
//!
//! On stdio a runner cannot reach the server in time, and would have to believe the client's copy of the receipts.
//! The file also lets it end a client that has gone wrong, which would otherwise wait out a timeout.

use std::{path::PathBuf, time::Duration};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time;

use super::shared_receiver::SharedReceiver;
use crate::files::write_json_file;

const TICKS: u32 = 20;

/// The content of the file.
#[derive(Deserialize, Serialize)]
pub struct Audit {
    pub receipts: Value,
    pub fault: Option<ClientFault>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientFault {
    /// It sent an event that had to be refused, for this reason.
    Refused(String),
    /// It sent an event without the credential.
    Unauthenticated,
    /// It began, and then caused no receipt for `stallMs`.
    Stalled,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Auditor {
    file: PathBuf,
    stall_ms: u32,
    #[serde(skip)]
    written: Mutex<Written>,
}

#[derive(Default)]
struct Written {
    receipt_count: usize,
    has_fault: bool,
}

impl Auditor {
    /// The first fault is final, so that the receipts show where it happened.
    pub fn write(&self, receiver: &SharedReceiver, fault: Option<ClientFault>) {
        let mut written = self.written.lock();
        if written.has_fault {
            return;
        }
        let receipts = receiver.receipts();
        *written = Written { receipt_count: receipts.count(), has_fault: fault.is_some() };
        // A runner that finds no file fails the run.
        write_json_file(&self.file, &Audit { receipts: json!(receipts), fault }).ok();
    }

    /// A client that has fetched every receipt is done, and may take its time to end.
    pub async fn watch_for_stall(&self, receiver: &SharedReceiver) {
        let mut last_count = 0;
        let mut idle_ticks = 0;
        while idle_ticks < TICKS {
            time::sleep(Duration::from_millis(self.stall_ms.into()) / TICKS).await;
            let count = receiver.receipt_count();
            let is_idle = count == last_count && count > self.written.lock().receipt_count;
            idle_ticks = if is_idle { idle_ticks + 1 } else { 0 };
            last_count = count;
        }
        self.write(receiver, Some(ClientFault::Stalled));
    }
}
