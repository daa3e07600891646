//! What the listeners of one server share.

use readyproof_protocol_core::{Authenticator, Suite};
use tokio_util::sync::CancellationToken;

use super::{
    audit::{Auditor, ClientFault},
    shared_receiver::SharedReceiver,
};
use crate::{limits::Limits, transport::Transport, upload::UploadStore};

pub struct ServerState {
    pub suite: Suite,
    pub transport: Transport,
    pub receiver: SharedReceiver,
    pub uploads: UploadStore,
    pub authenticator: Authenticator,
    /// Events can refer only to what was uploaded in this scope.
    pub event_scope: String,
    pub limits: Limits,
    pub auditor: Option<Auditor>,
    pub stop: CancellationToken,
}

impl ServerState {
    pub fn audit(&self, fault: Option<ClientFault>) {
        if let Some(auditor) = &self.auditor {
            auditor.write(&self.receiver, fault);
        }
    }

    pub fn is_stored(&self, reference: &str) -> bool {
        self.uploads.has(reference, &self.event_scope)
    }
}
