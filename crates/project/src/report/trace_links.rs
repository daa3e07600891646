//! The trace pages that a report links to. They are in a folder beside it, so the two can be moved together.

use std::{
    fs,
    path::{Path, PathBuf},
};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

use crate::{
    error::Result,
    state::{file_name_for, remove, write_unsynced},
    trace::TracePage,
};

pub struct TraceFolder {
    path: PathBuf,
    href: String,
}

impl TraceFolder {
    /// Removes the pages of the last report at that path, and nothing else.
    pub fn beside(report: &Path) -> Result<Self> {
        let mut name = report.file_stem().unwrap_or_default().to_owned();
        name.push("-traces");
        let path = report.with_file_name(&name);
        for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(is_page_name) {
                remove(&entry.path(), |path| fs::remove_file(path))?;
            }
        }
        Ok(Self { path, href: percent_encode(name.as_encoded_bytes(), NON_ALPHANUMERIC).to_string() })
    }

    /// Gives the link to it. `key` sets the page apart from the report's others.
    pub fn add(&self, key: &str, page: &TracePage) -> Result<String> {
        let name = format!("{}.html", file_name_for(key));
        write_unsynced(&self.path.join(&name), page.html()?.as_bytes())?;
        Ok(format!("{}/{name}", self.href))
    }
}

fn is_page_name(name: &str) -> bool {
    name.strip_suffix(".html").is_some_and(|stem| stem.len() == 32 && stem.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
