//! Why a catalog did not load, and where.

use std::{fmt::Display, path::Path};

use serde::Serialize;

#[derive(Debug, Serialize, thiserror::Error)]
#[serde(tag = "code", rename = "INVALID_CATALOG")]
#[error("{message}")]
pub struct LoadError {
    pub file: String,
    pub line: usize,
    /// Starts with `file:line:`.
    pub message: String,
}

impl LoadError {
    pub(super) fn new(path: &Path, line: usize, problem: impl Display) -> Self {
        let file = path.display().to_string();
        Self { message: format!("{file}:{line}: {problem}"), file, line }
    }
}
