use std::{fmt::Display, path::Path};

use serde::Serialize;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Serialize)]
pub struct Error {
    pub code: &'static str,
    pub message: String,
    /// SQLite gave up waiting. Whoever knows the file says so in its place.
    #[serde(skip)]
    pub(crate) is_about_a_lock: bool,
}

impl Error {
    pub(crate) fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string(), is_about_a_lock: false }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new("INVALID_REQUEST", message)
    }

    pub(crate) fn tampered(message: impl Display) -> Self {
        Self::new("NOT_AUTHENTIC", message)
    }

    pub(crate) fn refused(message: impl Display) -> Self {
        Self::new("REVIEW_REFUSED", message)
    }

    /// For a file that cannot be read or written, or that makes no sense.
    pub(crate) fn at<E: Display>(path: &Path) -> impl FnOnce(E) -> Self {
        move |error| Self::invalid(format_args!("{}: {error}", path.display()))
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let is_about_a_lock = error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy);
        Self { is_about_a_lock, ..Self::new("LEDGER_UNAVAILABLE", format_args!("the ledger cannot be used: {error}")) }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new("LEDGER_UNAVAILABLE", format_args!("the ledger cannot be used: {error}"))
    }
}

impl From<readyproof_json::Misuse> for Error {
    fn from(misuse: readyproof_json::Misuse) -> Self {
        Self::invalid(misuse.message)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::invalid(error)
    }
}
