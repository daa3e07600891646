//! How a runtime starts its browser: which one, and with what beyond the fixed flags.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use readyproof_exec::{Environment, TempDir, private_folder_in, socket_folder};
use readyproof_http::Authorities;
use tokio::process::Command;

use crate::{
    error::{Error, ErrorCode, Result},
    executable::{self, Wanted, is_headless_shell, is_snap},
    settings::{Emulation, Viewport},
    trust,
};

/// Room for a window's tabs and address bar.
const TOOLBAR_HEIGHT: u32 = 140;

/// What Chromium prints when it has no user namespace, no set-uid helper, or a helper that does not work.
const SANDBOX_FAILURES: [&str; 4] =
    ["No usable sandbox", "SUID sandbox helper", "Failed to move to new namespace", "without --no-sandbox"];

const NO_SANDBOX: &str = "its sandbox cannot start here. It needs a user other than root, and user namespaces. \
    On Ubuntu 23.10 and later, use Google Chrome's package, or give this browser an AppArmor profile with `userns`. \
    On Debian, install `chromium-sandbox`. In Docker, use a seccomp profile that allows user namespaces. \
    If you trust every page that it opens, set `sandbox: false` in the browser's settings";

pub struct Launch {
    pub executable_path: Option<String>,
    pub is_headed: bool,
    /// Without it, the sandbox is on for all but root, for whom Chromium refuses to start one.
    pub sandbox: Option<bool>,
    pub authorities: Authorities,
    pub emulation: Emulation,
}

impl Launch {
    /// Errs if there is no browser that can do what is asked, or nowhere to show it.
    pub fn find_browser(&self) -> Result<PathBuf> {
        let needs_preferences = cfg!(target_os = "macos") && !self.authorities.is_empty();
        let wanted = if self.is_headed || needs_preferences { Wanted::Full } else { Wanted::Any };
        let executable = executable::find(self.executable_path.as_deref(), wanted)?;
        if self.is_headed && !has_display() {
            let message = "a headed browser needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set";
            return Err(Error::new(ErrorCode::BrowserLaunchFailed, message));
        }
        Ok(executable)
    }

    /// The command, and a new profile for it.
    pub async fn prepare(&self, executable: &Path) -> io::Result<(Command, TempDir)> {
        let mut command = Command::new(executable);
        let profile = if is_snap(executable) {
            snap_profile()?
        } else {
            // A full browser puts a socket in its temporary folder.
            let profile = socket_folder()?;
            command.env("TMPDIR", profile.path());
            profile
        };
        let Emulation { viewport, locale, time_zone } = &self.emulation;
        let Viewport { width, height } = viewport.unwrap_or(Viewport::DEFAULT);
        if self.is_headed {
            command.arg(format!("--window-size={width},{}", u32::from(height.get()) + TOOLBAR_HEIGHT));
        } else {
            command.arg("--headless").arg(format!("--window-size={width},{height}"));
        }
        if !self.sandbox.unwrap_or_else(|| !rustix::process::geteuid().is_root()) {
            command.arg("--no-sandbox");
        }
        // Each page is told these too, but a service worker belongs to no page.
        if let Some(locale) = locale {
            command.arg(format!("--lang={locale}")).arg(format!("--accept-lang={locale}"));
        }
        if let Some(time_zone) = time_zone {
            command.env("TZ", time_zone);
        }
        if !self.authorities.is_empty() {
            if is_headless_shell(executable) {
                trust::write_nss_database(profile.path(), &self.authorities).await?;
                command.env("HOME", profile.path());
            } else {
                trust::write_preferences(profile.path(), &self.authorities)?;
            }
        }
        Ok((command, profile))
    }
}

/// Why a browser did not start, from what it printed.
pub fn explain_failure(log: &str) -> &str {
    if SANDBOX_FAILURES.iter().any(|failure| log.contains(failure)) {
        NO_SANDBOX
    } else if log.contains("Missing X server") {
        "it could not open the display; check DISPLAY"
    } else if log.is_empty() {
        "it gave no answer and printed nothing"
    } else {
        log
    }
}

fn has_display() -> bool {
    let environment = Environment::of_process();
    cfg!(target_os = "macos") || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| environment.non_empty(name).is_some())
}

/// A snap has a `/tmp` of its own, where we could neither prepare a profile nor remove it.
fn snap_profile() -> io::Result<TempDir> {
    let home = std::env::home_dir().ok_or_else(|| io::Error::other("a snap needs a home folder"))?;
    let shared = home.join("snap/chromium/common");
    fs::create_dir_all(&shared)?;
    private_folder_in(&shared)
}
