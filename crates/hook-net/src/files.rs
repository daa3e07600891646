//! The files through which a runner, a server and a client find each other.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
    time::Duration,
};

use readyproof_hook_protocol::ScenarioFile;
use readyproof_process::Supervised;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::Result;

const MAX_FILE_BYTES: u64 = 64 << 20;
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
    let mut text = String::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text))
        .map_err(|error| at(error.to_string()))?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(at("this file may hold at most 64 MiB".into()));
    }
    let value: Value =
        serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|error| at(error.to_string()))?;
    parse_quietly("$", &value.to_string()).map_err(at)
}

/// A configuration holds credentials, so a value of the wrong type is not quoted.
pub(crate) fn parse_quietly<T: DeserializeOwned>(name: &str, json: &str) -> Result<T> {
    readyproof_identity::parse(name, json).map_err(|misuse| match misuse.message.split_once("invalid type: ") {
        Some((path, rest)) => {
            format!("{path}wrong type, expected {}", rest.rsplit("expected ").next().unwrap_or_default())
        }
        None => misuse.message,
    })
}

pub(crate) fn read_scenarios(path: &Path) -> Result<ScenarioFile> {
    let file: ScenarioFile = read_json_file(path)?;
    if file.version == 1 { Ok(file) } else { Err(format!("{}: only version 1 is known", path.display())) }
}

/// By rename, so that a reader never finds half of it.
pub(crate) fn write_json_file(path: &Path, value: &impl Serialize) -> Result<()> {
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    let written = fs::write(&partial, serde_json::json!(value).to_string()).and_then(|()| fs::rename(&partial, path));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))
}
