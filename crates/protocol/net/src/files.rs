//! The files through which a runner, a server and a client find each other.

use std::{path::Path, time::Duration};

use readyproof_exec::Supervised;
use readyproof_files::{Readers, read_at_most, write_whole};
use readyproof_protocol_core::Scenario;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::Result;

const MAX_FILE_MEBIBYTES: u64 = 64;
/// An adapter may compile itself first.
const START_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Readiness {
    /// Null or empty on stdio.
    pub endpoint: Option<String>,
    pub control_endpoint: String,
    pub upload_endpoint: String,
    pub pid: u32,
}

impl Readiness {
    /// Polls, which the contract allows for start-up alone.
    pub async fn await_file(path: &Path, server: &mut Supervised) -> Result<Self> {
        let appeared = async {
            while !path.exists() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::select! {
            biased;
            () = appeared => read_json_file(path),
            status = server.wait() => Err(format!("the server ended before it was ready, with {}", status.map_err(|error| error.to_string())?)),
            () = tokio::time::sleep(START_TIMEOUT) => Err(format!("the server was not ready within {} s", START_TIMEOUT.as_secs())),
        }
    }
}

pub fn read_json_file<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let at = |problem: String| format!("{}: {problem}", path.display());
    // It may be a pipe, which keeps a configuration's credentials off the disk.
    let read = read_at_most(path, MAX_FILE_MEBIBYTES);
    let (bytes, _) = read.map_err(|error| at(error.to_string()))?;
    let json = str::from_utf8(&bytes).map_err(|error| at(error.to_string()))?.trim_start_matches('\u{FEFF}');
    // A syntax error is told by its line, and any other by its path.
    serde_json::from_str::<serde::de::IgnoredAny>(json).map_err(|error| at(error.to_string()))?;
    parse_quietly("$", json).map_err(at)
}

/// A configuration holds credentials, so a value of the wrong type is not quoted.
pub(crate) fn parse_quietly<T: DeserializeOwned>(name: &str, json: &str) -> Result<T> {
    readyproof_json::parse(name, json).map_err(|misuse| match misuse.message.split_once("invalid type: ") {
        Some((path, rest)) => {
            format!("{path}wrong type, expected {}", rest.rsplit("expected ").next().unwrap_or_default())
        }
        None => misuse.message,
    })
}

/// Each is parsed when it is taken, since a tree is many times the size of its text.
pub fn read_scenarios(path: &Path) -> Result<impl Iterator<Item = Result<Scenario>>> {
    #[derive(Deserialize)]
    struct ScenarioFile {
        version: u32,
        scenarios: Vec<Box<RawValue>>,
    }
    let ScenarioFile { version, scenarios } = read_json_file(path)?;
    if version != 1 {
        return Err(format!("{}: only version 1 is known", path.display()));
    }
    let parse = move |(index, json): (usize, Box<RawValue>)| {
        parse_quietly(&format!("{}: $.scenarios[{index}]", path.display()), json.get())
    };
    Ok(scenarios.into_iter().enumerate().map(parse))
}

pub(crate) fn write_json_file(path: &Path, value: &impl Serialize) -> Result<()> {
    write_whole(path, serde_json::json!(value).to_string().as_bytes(), Readers::Owner)
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}
