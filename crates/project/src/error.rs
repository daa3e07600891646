use std::{fmt::Display, io, path::Path};

use readyproof_catalog::LoadError;
use readyproof_json::{Misuse, MisuseCode};
use serde::Serialize;
use ts_rs::TS;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: ErrorCode,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
enum ErrorCode {
    Project(ProjectErrorCode),
    Misuse(MisuseCode),
    Evidence(readyproof_evidence_ledger::ErrorCode),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ProjectErrorCode {
    InvalidCatalog,
    InvalidProject,
    NoWorker,
    NothingSelected,
    ScratchpadDamaged,
    ScratchpadNewer,
    WriteFailed,
    Busy,
    Denied,
}

impl Error {
    pub(crate) fn new(code: ProjectErrorCode, message: impl Display) -> Self {
        Self { code: ErrorCode::Project(code), message: message.to_string() }
    }

    pub(crate) fn misuse(code: MisuseCode, message: impl Display) -> Self {
        Self { code: ErrorCode::Misuse(code), message: message.to_string() }
    }

    /// A fault in the project file or in the host's source.
    pub(crate) fn at(path: &Path, line: usize, problem: impl Display) -> Self {
        Self::new(ProjectErrorCode::InvalidProject, format_args!("{}:{line}: {problem}", path.display()))
    }

    pub(crate) fn usage(problem: impl Display) -> Self {
        Self::misuse(MisuseCode::InvalidRequest, problem)
    }

    pub(crate) fn stale(problem: impl Display) -> Self {
        Self::misuse(MisuseCode::StaleReview, problem)
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::new(ProjectErrorCode::WriteFailed, format_args!("cannot write {}: {error}", path.display()))
    }
}

impl From<Misuse> for Error {
    fn from(misuse: Misuse) -> Self {
        Self::misuse(misuse.code, misuse)
    }
}

impl From<readyproof_evidence_ledger::Error> for Error {
    fn from(error: readyproof_evidence_ledger::Error) -> Self {
        Self { code: ErrorCode::Evidence(error.code), message: error.message }
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Self::new(ProjectErrorCode::InvalidCatalog, error.message)
    }
}
