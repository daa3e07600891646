//! Finds the browser: by option, then by environment variable, then on PATH.

use std::{ffi::OsStr, path::PathBuf};

use readyproof_exec::Environment;

use crate::error::{Error, ErrorCode, Result};

const VARIABLE: &str = "READYPROOF_CHROMIUM";

/// Headless shells come first: they take about a third of the full browser's CPU time.
const NAMES: [&str; 7] = [
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "chrome",
];

/// A browser that is named but absent is an error; another one is never used in its place.
pub fn find_chromium(executable_path: Option<&str>) -> Result<PathBuf> {
    if let Some(path) = executable_path {
        return find_named(path.as_ref(), "`executablePath`");
    }
    if let Some(path) = Environment::of_process().non_empty(VARIABLE) {
        return find_named(path.as_ref(), VARIABLE);
    }
    NAMES.iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
        let message = format!("no Chromium is on PATH; install one, or name it in `executablePath` or {VARIABLE}");
        Error::new(ErrorCode::BrowserNotFound, message)
    })
}

fn find_named(path: &OsStr, setting: &str) -> Result<PathBuf> {
    which::which(path).map_err(|_| {
        let message = format!("{setting} names {}, which is not an executable file", path.display());
        Error::new(ErrorCode::BrowserNotFound, message)
    })
}
