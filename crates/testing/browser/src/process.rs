//! The Chromium process and its flags.
//!
//! It would leave by itself when its pipe closes, but not if it hangs, so it is supervised.

use std::{
    io,
    os::unix::net::UnixStream as StdUnixStream,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use command_fds::{CommandFdExt, FdMapping};
use readyproof_exec::Supervised;
use tokio::{io::AsyncReadExt, net::UnixStream, process::ChildStderr, task::JoinHandle};

use crate::launch::Launch;

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--hide-scrollbars",
    "--mute-audio",
    // Without a screen there is no mouse, and pages would show their layout for touch.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-breakpad",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--password-store=basic",
    "--use-mock-keychain",
    // Parallel attempts and popups must not be slowed, blocked or restored from a cache.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-popup-blocking",
    "--disable-back-forward-cache",
    "--allow-pre-commit-input",
    // The browser's own traffic has no context, and so no `origins`: it goes nowhere.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--proxy-server=http://127.0.0.1:0",
    // UDP would go around a context's proxy. The headless shell and the full browser differ in the name.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

const DISABLED_FEATURES: &[&str] = &[
    "AutofillServerCommunication",
    "HttpsUpgrades",
    // It takes a request tab's blank document for a public page, which may not call a private address.
    "LocalNetworkAccessChecks",
    "MediaRouter",
    "OptimizationHints",
    "PaintHolding",
    // It gives each navigation a new frame and compositor, which costs a sixth of a short scenario.
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "Translate",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
];

const STARTUP_LOG_BYTES: u64 = 4096;

pub struct Process {
    pub profile: PathBuf,
    chromium: Supervised,
    startup_log: JoinHandle<String>,
}

impl Process {
    /// Also returns our end of the debugging pipe.
    pub async fn spawn(executable: &Path, launch: &Launch) -> io::Result<(Self, UnixStream)> {
        let (mut command, profile) = launch.prepare(executable).await?;
        let (ours, theirs) = StdUnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let pipe = UnixStream::from_std(ours)?;

        command
            .args(FLAGS)
            .arg(format!("--disable-features={}", DISABLED_FEATURES.join(",")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            // A crash dump holds a page's memory, so it must not outlast the profile.
            .env("BREAKPAD_DUMP_LOCATION", profile.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            // Chromium reads commands from descriptor 3, and writes replies to 4.
            .fd_mappings(vec![
                FdMapping { parent_fd: theirs.try_clone()?.into(), child_fd: 3 },
                FdMapping { parent_fd: theirs.into(), child_fd: 4 },
            ])
            .map_err(io::Error::other)?;
        let profile_path = profile.path().into();
        let mut chromium = Supervised::spawn(command, profile)?;
        let startup_log = tokio::spawn(first_output(chromium.child.stderr.take()));
        Ok((Self { profile: profile_path, chromium, startup_log }, pipe))
    }

    /// Returns the start of what Chromium printed. Pages print there too, so it may only be shown
    /// for a browser that never opened one.
    pub async fn end(self) -> String {
        self.chromium.end().await;
        match tokio::time::timeout(Duration::from_secs(1), self.startup_log).await {
            Ok(Ok(log)) => log,
            _ => String::new(),
        }
    }
}

async fn first_output(stderr: Option<ChildStderr>) -> String {
    let mut bytes = Vec::new();
    if let Some(mut stderr) = stderr {
        (&mut stderr).take(STARTUP_LOG_BYTES).read_to_end(&mut bytes).await.ok();
        // Keep reading, or Chromium would block once the pipe is full.
        tokio::spawn(async move { tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await });
    }
    String::from_utf8_lossy(&bytes).trim().into()
}
