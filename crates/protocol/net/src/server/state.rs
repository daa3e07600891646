//! What the listeners of one server share.

use readyproof_protocol_core::Authenticator;
use tokio_util::sync::CancellationToken;

use super::shared_receiver::SharedReceiver;
use crate::{limits::Limits, transport::Transport, upload::UploadStore};

pub struct ServerState {
    pub transport: Transport,
    pub receiver: SharedReceiver,
    pub uploads: UploadStore,
    pub authenticator: Authenticator,
    /// Events can refer only to what was uploaded in this scope.
    pub event_scope: String,
    pub limits: Limits,
    pub stop: CancellationToken,
}

impl ServerState {
    pub fn is_stored(&self, reference: &str) -> bool {
        self.uploads.has(reference, &self.event_scope)
    }
}
