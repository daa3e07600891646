//! Reads the files that people write, with a line number in every error.

use std::{io::ErrorKind, path::Path};

use crate::read::read_at_most;

/// A problem in a file whose name the code that found it does not know.
pub struct LineError {
    pub line: usize,
    pub problem: String,
}

impl LineError {
    pub fn new(line: usize, problem: impl Into<String>) -> Self {
        Self { line, problem: problem.into() }
    }
}

/// The file's text, with `\n` for every line ending.
pub fn read_text(path: &Path, max_mebibytes: u64) -> Result<String, LineError> {
    let (bytes, _) = read_at_most(path, max_mebibytes).map_err(|error| {
        LineError::new(
            1,
            if error.kind() == ErrorKind::NotFound { "this is missing".into() } else { error.to_string() },
        )
    })?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if is_malformed {
        let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0);
        return Err(LineError::new(line + 1, "this is not UTF-8 text; save the file as UTF-8"));
    }
    Ok(text)
}
