//! Looks into a downloaded file for `expect`, and into the files of a ZIP.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use readyproof_files::read_at_most;
use readyproof_steps::Expectation;
use wildmatch::WildMatch;
use zip::ZipArchive;

use super::call::{Call, Try, TryError};
use crate::{
    downloads::State,
    error::{Error, Result},
};

/// Of a file's text, or of all that is unpacked from one ZIP.
const MAX_READ_MEBIBYTES: u64 = 32;
const MAX_LISTED_ENTRIES: usize = 20;

impl Call<'_> {
    /// It is about the newest download whose name fits.
    pub async fn require_download(&self, name: &str, expectation: &Expectation) -> Try<()> {
        let downloads = self.context.downloads.list();
        let pattern = WildMatch::new(name);
        let Some(download) = downloads.iter().rfind(|download| pattern.matches(&download.name)) else {
            let names: Vec<_> = downloads.iter().map(|download| format!("{:?}", download.name)).collect();
            let so_far = if names.is_empty() { "none".into() } else { names.join(", ") };
            return Err(TryError::WaitingFor(format!("a download of that name (so far: {so_far})")));
        };
        let subject = format!("the download {:?}", download.name);
        match download.state {
            State::InProgress => return Err(TryError::WaitingFor(format!("{subject} to finish"))),
            State::Canceled => return Err(Error::page_failed(format!("{subject} failed, or was too large")).into()),
            State::Completed => {}
        }
        let (path, expectation) = (download.path.clone(), expectation.clone());
        let checked = tokio::task::spawn_blocking(move || check_content(&path, &expectation, &subject)).await;
        Ok(checked.map_err(|error| Error::page_failed(error.to_string()))??)
    }
}

/// A finished file will not change, so what does not hold fails at once.
fn check_content(path: &Path, expectation: &Expectation, subject: &str) -> Result<()> {
    if expectation.entry.is_none() && expectation.wanted_text().is_none() && expectation.unwanted_text().is_none() {
        return Ok(());
    }
    let failed = |problem: &str| Error::page_failed(format!("{subject} {problem}"));
    let texts = texts_in(path, expectation).map_err(|problem| failed(&problem))?;
    if expectation.wanted_text().is_some() && !texts.iter().any(|text| expectation.finds_wanted_text(text)) {
        return Err(failed("does not have the expected text"));
    }
    if texts.iter().any(|text| expectation.finds_unwanted_text(text)) {
        return Err(failed("has the text that should be absent"));
    }
    Ok(())
}

/// A file's text. For a ZIP, that of the entries that `entry` names, or else every entry's name and text.
fn texts_in(path: &Path, expectation: &Expectation) -> std::result::Result<Vec<String>, String> {
    let entry = expectation.entry.as_deref();
    let unreadable = |error: io::Error| format!("cannot be read: {error}");
    let Ok(mut archive) = ZipArchive::new(File::open(path).map_err(unreadable)?) else {
        if entry.is_some() {
            return Err("is not a ZIP".into());
        }
        let (bytes, _) = read_at_most(path, MAX_READ_MEBIBYTES).map_err(unreadable)?;
        // Nothing could be found in it, so nothing could be shown to be absent either.
        return Ok(vec![as_text(&bytes).ok_or("is neither text nor a ZIP")?]);
    };
    let mut names = Vec::new();
    let mut texts = Vec::new();
    let mut bytes_left = MAX_READ_MEBIBYTES << 20;
    for index in 0..archive.len() {
        let file = archive.by_index(index).map_err(|error| unreadable(error.into()))?;
        let name = String::from_utf8_lossy(file.name_raw()).into_owned();
        if entry.is_none_or(|entry| is_named(&name, entry)) {
            let mut bytes = Vec::new();
            let length = file.take(bytes_left + 1).read_to_end(&mut bytes).map_err(unreadable)?;
            let too_large = || format!("unpacks to over {MAX_READ_MEBIBYTES} MiB; name an `entry`");
            bytes_left = bytes_left.checked_sub(length as u64).ok_or_else(too_large)?;
            let text = as_text(&bytes);
            if text.is_none() && expectation.unwanted_text().is_some() {
                return Err(format!("has {name:?}, which is not text; for `absent`, name an `entry` that is"));
            }
            texts.push(text.unwrap_or_default());
        }
        names.push(name);
    }
    if entry.is_none() {
        texts.extend(names);
    } else if texts.is_empty() {
        names.truncate(MAX_LISTED_ENTRIES);
        return Err(format!("has no such entry; it has {names:?}"));
    }
    Ok(texts)
}

/// By its whole path, or by the end of it.
fn is_named(path: &str, pattern: &str) -> bool {
    WildMatch::new(pattern).matches(path) || WildMatch::new(&format!("*/{pattern}")).matches(path)
}

/// `None` for binary data. Like git, we take a zero byte for the sign of it.
fn as_text(bytes: &[u8]) -> Option<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') { None } else { Some(text.into()) }
}
