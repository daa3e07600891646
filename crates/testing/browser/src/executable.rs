//! Finds the browser: by option, then by environment variable, then on PATH.

use std::{env, ffi::OsString, path::PathBuf};

use crate::error::{Error, Result};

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
pub fn find_chromium(option: Option<&str>) -> Result<PathBuf> {
    let not_found = |message| Error::new("BROWSER_NOT_FOUND", message);
    let from_option = option.map(|path| ("`executablePath`", OsString::from(path)));
    let from_variable = || env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(|path| (VARIABLE, path));
    match from_option.or_else(from_variable) {
        Some((source, path)) => which::which(&path)
            .map_err(|_| not_found(format!("{source} names {}, which is not an executable file", path.display()))),
        None => NAMES.iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
            not_found(format!("no Chromium is on PATH; install one, or name it in `executablePath` or {VARIABLE}"))
        }),
    }
}
