//! Finds the browser: by option, then by environment variable, then on PATH, then where it is usually installed.

use std::{
    cmp::Reverse,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use readyproof_exec::Environment;
use readyproof_files::read_at_most;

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

const SNAP: &str = "/snap/bin/chromium";

const MACOS_APPLICATIONS: [&str; 2] =
    ["Chromium.app/Contents/MacOS/Chromium", "Google Chrome.app/Contents/MacOS/Google Chrome"];

/// Below a download's one folder, whose name depends on the platform and on Playwright's version.
const PLAYWRIGHT_PROGRAMS: [&str; 5] = [
    "chrome-headless-shell",
    "headless_shell",
    "chrome",
    "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "Chromium.app/Contents/MacOS/Chromium",
];

/// Which browsers will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Any,
    Full,
}

/// A browser that is named but absent is an error; another one is never used in its place.
pub fn find_chromium(executable_path: Option<&str>) -> Result<PathBuf> {
    find(executable_path, Wanted::Any)
}

pub fn find(executable_path: Option<&str>, wanted: Wanted) -> Result<PathBuf> {
    let environment = Environment::of_process();
    if let Some(path) = executable_path {
        return find_named(path.as_ref(), "`executablePath`", wanted);
    }
    if let Some(path) = environment.non_empty(VARIABLE) {
        return find_named(path.as_ref(), VARIABLE, wanted);
    }
    let will_do = |path: &PathBuf| wanted == Wanted::Any || !is_headless_shell(path);
    // Ubuntu's `chromium-browser` is there even when the snap that it starts is not.
    let mut on_path = NAMES.iter().filter_map(|name| which::which(name).ok()).filter(|path| !is_snap(path));
    let installed = || usual_places(&environment).into_iter().filter_map(|path| which::which(path).ok()).find(will_do);
    on_path.find(will_do).or_else(installed).ok_or_else(|| {
        let what = if wanted == Wanted::Full { "full Chromium, which this needs," } else { "Chromium" };
        let message = format!(
            "no {what} is on PATH or in its usual places; install one, or name it in `executablePath` or {VARIABLE}"
        );
        Error::new(ErrorCode::BrowserNotFound, message)
    })
}

pub fn is_headless_shell(executable: &Path) -> bool {
    let is_named_so = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("headless"));
    is_named_so(executable) || executable.canonicalize().is_ok_and(|target| is_named_so(&target))
}

/// Whether it is Ubuntu's snap, or the script that starts that.
pub fn is_snap(executable: &Path) -> bool {
    let starts_snap = |script: Vec<u8>| String::from_utf8_lossy(&script).contains(&format!("exec {SNAP}"));
    executable == Path::new(SNAP) || read_at_most(executable, 1).is_ok_and(|(script, _)| starts_snap(script))
}

fn find_named(path: &OsStr, setting: &str, wanted: Wanted) -> Result<PathBuf> {
    let problem = match which::which(path) {
        Ok(found) if wanted == Wanted::Full && is_headless_shell(&found) => {
            "a headless shell; this needs a full browser"
        }
        Ok(found) => return Ok(found),
        Err(_) => "not an executable file",
    };
    Err(Error::new(ErrorCode::BrowserNotFound, format!("{setting} names {}, which is {problem}", path.display())))
}

fn usual_places(environment: &Environment) -> Vec<PathBuf> {
    let in_home = |folder: &str| environment.non_empty("HOME").map(|home| Path::new(home).join(folder));
    let mut places = Vec::new();
    let default_cache = if cfg!(target_os = "macos") {
        for folder in [Some("/Applications".into()), in_home("Applications")].into_iter().flatten() {
            places.extend(MACOS_APPLICATIONS.map(|program| folder.join(program)));
        }
        in_home("Library/Caches/ms-playwright")
    } else {
        places.push(SNAP.into());
        in_home(".cache/ms-playwright")
    };
    if let Some(cache) = environment.non_empty("PLAYWRIGHT_BROWSERS_PATH").map(PathBuf::from).or(default_cache) {
        places.extend(playwright_places(&cache));
    }
    places
}

/// Headless shells first, and of each kind the newest first.
fn playwright_places(cache: &Path) -> Vec<PathBuf> {
    let mut places = Vec::new();
    for prefix in ["chromium_headless_shell-", "chromium-"] {
        let revision = |path: &Path| path.file_name()?.to_str()?.strip_prefix(prefix)?.parse::<u32>().ok();
        let mut downloads: Vec<_> = entries_of(cache).filter(|path| revision(path).is_some()).collect();
        downloads.sort_by_key(|path| Reverse(revision(path)));
        for folder in downloads.iter().flat_map(|download| entries_of(download)) {
            places.extend(PLAYWRIGHT_PROGRAMS.map(|program| folder.join(program)));
        }
    }
    places
}

fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
