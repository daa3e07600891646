use std::{fmt::Display, io, path::Path};

use readyproof_catalog::LoadError;
use readyproof_json::Misuse;
use serde::Serialize;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: String,
    pub message: String,
}

impl Error {
    pub(crate) fn new(code: &str, message: impl Display) -> Self {
        Self { code: code.into(), message: message.to_string() }
    }

    /// A fault in the project file or in the host's source.
    pub(crate) fn at(path: &Path, line: usize, problem: impl Display) -> Self {
        Self::new("INVALID_PROJECT", format_args!("{}:{line}: {problem}", path.display()))
    }

    pub(crate) fn usage(problem: impl Display) -> Self {
        Self::new("INVALID_REQUEST", problem)
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::new("WRITE_FAILED", format_args!("cannot write {}: {error}", path.display()))
    }
}

impl From<Misuse> for Error {
    fn from(misuse: Misuse) -> Self {
        Self::new(&crate::results::word(misuse.code), misuse.message)
    }
}

impl From<readyproof_evidence_ledger::Error> for Error {
    fn from(error: readyproof_evidence_ledger::Error) -> Self {
        Self::new(&error.code.to_string(), error.message)
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Self::new("INVALID_CATALOG", error.message)
    }
}
