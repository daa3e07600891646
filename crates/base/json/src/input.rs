//! Reads a caller's JSON into a type, and names the path of whatever does not fit.

use std::fmt::Display;

use serde::{Serialize, Serializer, de::DeserializeOwned, ser::SerializeStruct};
use serde_path_to_error::Segment;
use ts_rs::TS;

/// A call that is refused before any host callback runs.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{path}: {problem}")]
pub struct Misuse {
    pub code: MisuseCode,
    /// Where in the caller's arguments, such as `request.scenarios[0].testId`.
    pub path: String,
    pub problem: String,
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
        Self { code, path: path.to_string(), problem: problem.to_string() }
    }

    pub fn invalid(path: impl Display, problem: impl Display) -> Self {
        Self::new(MisuseCode::InvalidRequest, path, problem)
    }

    /// The same fault, with its path starting from the value that holds `parent`.
    pub fn within(self, parent: impl Display) -> Self {
        Self { path: format!("{parent}.{}", self.path), ..self }
    }
}

/// As every error is written: a code and a message.
impl Serialize for Misuse {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut error = serializer.serialize_struct("Misuse", 2)?;
        error.serialize_field("code", &self.code)?;
        error.serialize_field("message", &self.to_string())?;
        error.end()
    }
}

/// Parses the argument called `name`, which starts the path in an error.
pub fn parse<T: DeserializeOwned>(name: &str, json: &str) -> Result<T, Misuse> {
    serde_json::from_str(json).map_err(|error| {
        // Tracking the path costs an allocation for each key, so only a failed parse pays for it.
        let path = path_of_fault::<T>(name, json);
        // The caller passed an object, so a position in its JSON text would mean nothing to them.
        let position = format!(" at line {} column {}", error.line(), error.column());
        Misuse::invalid(path, error.to_string().replace(&position, ""))
    })
}

fn path_of_fault<T: DeserializeOwned>(name: &str, json: &str) -> String {
    let mut reader = serde_json::Deserializer::from_str(json);
    let Err(tracked) = serde_path_to_error::deserialize::<_, T>(&mut reader) else { return name.into() };
    match tracked.path().iter().next() {
        None => name.into(),
        Some(Segment::Seq { .. }) => format!("{name}{}", tracked.path()),
        Some(_) => format!("{name}.{}", tracked.path()),
    }
}
