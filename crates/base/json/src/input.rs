//! Reads a caller's JSON into a type, and names the path of whatever does not fit.

use std::fmt::Display;

use serde::{Serialize, de::DeserializeOwned};
use ts_rs::TS;

/// A call that is refused before any host callback runs.
#[derive(Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Misuse {
    pub code: MisuseCode,
    pub message: String,
}

/// Misuse of readiness or execution. It is thrown before any host callback runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[ts(rename = "SupportErrorCode")]
pub enum MisuseCode {
    InvalidRequest,
    LimitExceeded,
    ApprovalRequired,
    StaleReview,
    ConsentRequired,
    ProductionEnvironment,
}

impl Misuse {
    pub fn new(code: MisuseCode, path: impl Display, problem: impl Display) -> Self {
        Self { code, message: format!("{path}: {problem}") }
    }

    pub fn invalid(path: impl Display, problem: impl Display) -> Self {
        Self::new(MisuseCode::InvalidRequest, path, problem)
    }
}

/// Parses the argument called `name`, which starts the path in an error.
pub fn parse<T: DeserializeOwned>(name: &str, json: &str) -> Result<T, Misuse> {
    serde_json::from_str(json).map_err(|error| {
        // Tracking the path costs an allocation per key, so only a failed parse pays for it.
        let mut reader = serde_json::Deserializer::from_str(json);
        let path = serde_path_to_error::deserialize::<_, T>(&mut reader)
            .err()
            .map(|tracked| tracked.path().to_string())
            .filter(|path| path != ".")
            .unwrap_or_default();
        let joint = if path.is_empty() || path.starts_with('[') { "" } else { "." };
        // The caller passed an object, so a position in its JSON text would mean nothing to them.
        let position = format!(" at line {} column {}", error.line(), error.column());
        Misuse::invalid(format_args!("{name}{joint}{path}"), error.to_string().replace(&position, ""))
    })
}
