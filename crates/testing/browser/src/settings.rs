//! What every context of a runtime is given.

use std::{path::PathBuf, time::Duration};

use chromiumoxide::cdp::browser_protocol::emulation;

use crate::{connection::Connection, origins::Origins, tabs::TargetKind};

#[derive(Clone)]
pub struct ContextSettings {
    pub origins: Origins,
    pub page_timeout: Duration,
    /// The only folder that `upload` takes files from.
    pub files: Option<PathBuf>,
}

impl ContextSettings {
    /// Called for each new tab, and each frame in a process of its own, before it runs.
    pub fn prepare_target(&self, connection: &Connection, session: &str, kind: TargetKind) {
        if kind == TargetKind::Tab {
            connection.notify(Some(session), emulation::SetFocusEmulationEnabledParams { enabled: true });
        }
    }
}
