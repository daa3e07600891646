//! Reads the host's source in a process of its own.
//!
//! The parser, its visitors and the resolver's JSON reader all recurse without a limit. No count made
//! beforehand can find every input that exhausts them, short of parsing it.

use std::path::Path;

use readyproof_exec::{Allowance, Lines, last_line_of_fork};
use serde::{Deserialize, Serialize};

use super::HostSource;
use crate::error::{Error, ProjectErrorCode, Result};

const ALLOWANCE: Allowance = Allowance { stack_bytes: 128 << 20, memory_bytes: 2 << 30, silent_seconds: 10 };

/// What the reader is about to do, or how it ended.
#[derive(Deserialize, Serialize)]
pub enum Progress {
    Parsing { file: String },
    Resolving { file: String },
    Read(HostSource),
    Refused { message: String },
}

impl Progress {
    pub fn send(&self, lines: &mut Lines) {
        lines.send(&serde_json::to_string(self).expect("it has only string keys"));
    }
}

impl HostSource {
    pub fn read(root: &Path, host: &Path) -> Result<Self> {
        let line = last_line_of_fork(ALLOWANCE, |lines| {
            Progress::Resolving { file: host.display().to_string() }.send(lines);
            match Self::read_here(root, host, lines) {
                Ok(source) => Progress::Read(source).send(lines),
                Err(error) => Progress::Refused { message: error.to_string() }.send(lines),
            }
        });
        let line =
            line.map_err(|error| Error::at(host, 1, format_args!("cannot start a process to read it: {error}")))?;
        match line.and_then(|line| serde_json::from_str(&line).ok()) {
            Some(Progress::Read(source)) => Ok(source),
            Some(Progress::Refused { message }) => Err(Error::new(ProjectErrorCode::InvalidProject, message)),
            Some(Progress::Parsing { file }) => {
                Err(Error::at(Path::new(&file), 1, "this code is nested or chained too deeply to be read; split it up"))
            }
            Some(Progress::Resolving { file }) => {
                let problem =
                    "a `package.json` or `tsconfig.json` that its imports need is nested too deeply to be read";
                Err(Error::at(Path::new(&file), 1, problem))
            }
            None => Err(Error::at(host, 1, "the process that was to read it ended without an answer")),
        }
    }
}
