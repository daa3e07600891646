use std::{fmt, path::Path};

use serde::Serialize;
use ts_rs::TS;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    /// SQLite gave up waiting for a lock. The caller that knows which file it was replaces this error.
    #[serde(skip)]
    pub(crate) is_lock_timeout: bool,
}

/// Why a call to the evidence chain failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[ts(rename = "EvidenceErrorCode")]
pub enum ErrorCode {
    InvalidRequest,
    InvalidProject,
    LimitExceeded,
    Interrupted,
    NotAuthentic,
    ReviewRefused,
    LedgerUnavailable,
    LedgerNewer,
}

impl Error {
    pub(crate) fn new(code: ErrorCode, message: impl fmt::Display) -> Self {
        Self { code, message: message.to_string(), is_lock_timeout: false }
    }

    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorCode::InvalidRequest, message)
    }

    /// For a file that cannot be read or written, or that makes no sense.
    pub fn at<E: fmt::Display>(path: &Path) -> impl FnOnce(E) -> Self {
        move |error| Self::invalid(format_args!("{}: {error}", path.display()))
    }

    pub(crate) fn invalid_project(message: impl fmt::Display) -> Self {
        Self::new(ErrorCode::InvalidProject, message)
    }

    pub(crate) fn not_authentic(message: impl fmt::Display) -> Self {
        Self::new(ErrorCode::NotAuthentic, message)
    }

    pub(crate) fn refused(message: impl fmt::Display) -> Self {
        Self::new(ErrorCode::ReviewRefused, message)
    }

    pub(crate) fn unavailable(message: impl fmt::Display) -> Self {
        Self::new(ErrorCode::LedgerUnavailable, message)
    }

    fn unusable(cause: impl fmt::Display) -> Self {
        Self::unavailable(format_args!("the ledger cannot be used: {cause}"))
    }
}

impl fmt::Display for ErrorCode {
    /// The same word as in JSON, such as `NOT_AUTHENTIC`.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let is_lock_timeout = error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy);
        Self { is_lock_timeout, ..Self::unusable(error) }
    }
}

impl From<rusqlite_migration::Error> for Error {
    fn from(error: rusqlite_migration::Error) -> Self {
        match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
            other => Self::unusable(other),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::unusable(error)
    }
}

impl From<readyproof_json::Misuse> for Error {
    fn from(misuse: readyproof_json::Misuse) -> Self {
        Self::invalid(misuse.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::invalid(error)
    }
}
