//! What an attempt's trace needs of its needs.

use std::sync::Arc;

use readyproof_browser::ActivityLog;
use readyproof_runner::TaskPacket;

use crate::run::NeedsRun;

impl NeedsRun {
    /// Has the needs' own steps and requests, and what goes on in the contexts that they open.
    pub fn activity(&self, packet: &TaskPacket) -> Arc<ActivityLog> {
        Arc::clone(&self.attempt(packet).scope.activity)
    }

    /// Those that are known so far.
    pub fn secrets(&self, packet: &TaskPacket) -> Vec<String> {
        self.attempt(packet).scope.secrets()
    }

    /// The role that has the attempt's own context.
    pub fn first_role(&self, packet: &TaskPacket) -> Option<String> {
        self.attempt(packet).scope.role_in(packet.context_id()?)
    }
}
