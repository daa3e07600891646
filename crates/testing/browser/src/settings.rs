//! What every context of a runtime is given.

use std::{num::NonZeroU16, path::PathBuf, time::Duration};

use chromiumoxide::cdp::browser_protocol::emulation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{connection::Connection, interception::Interception, origins::Origins, tabs::TargetKind};

#[derive(Clone)]
pub struct ContextSettings {
    pub origins: Origins,
    pub page_timeout: Duration,
    /// The only folder that `upload` takes files from.
    pub files: Option<PathBuf>,
    pub emulation: Emulation,
    pub interception: Interception,
}

/// What pages are told about the device. Whatever is absent is left to the browser.
#[derive(Clone)]
pub struct Emulation {
    pub viewport: Option<Viewport>,
    pub locale: Option<String>,
    pub time_zone: Option<String>,
}

/// In CSS pixels.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema, TS)]
#[serde(deny_unknown_fields, expecting = "a `width` and a `height`")]
pub struct Viewport {
    pub width: NonZeroU16,
    pub height: NonZeroU16,
}

impl Viewport {
    pub(crate) const DEFAULT: Self =
        Self { width: NonZeroU16::new(1280).unwrap(), height: NonZeroU16::new(720).unwrap() };
}

impl ContextSettings {
    /// Called for each new tab, and each frame in a process of its own, before it runs.
    pub fn prepare_target(&self, connection: &Connection, session: &str, kind: TargetKind) {
        let session = Some(session);
        let Emulation { viewport, locale, time_zone } = &self.emulation;
        if kind == TargetKind::Tab {
            connection.notify(session, emulation::SetFocusEmulationEnabledParams { enabled: true });
            if let Some(Viewport { width, height }) = viewport {
                let metrics = emulation::SetDeviceMetricsOverrideParams::new(width.get(), height.get(), 1, false);
                connection.notify(session, metrics);
            }
        }
        if locale.is_some() {
            connection.notify(session, emulation::SetLocaleOverrideParams { locale: locale.clone() });
        }
        if let Some(time_zone) = time_zone {
            connection.notify(session, emulation::SetTimezoneOverrideParams::new(time_zone));
        }
        if self.interception.has_credentials() {
            connection.notify(session, self.interception.enable(None));
        }
    }
}
