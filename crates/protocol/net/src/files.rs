//! Reads and writes the JSON files of the contract: configurations, scenarios and reports.

use std::{fmt::Display, path::Path};

use readyproof_files::{Readers, read_file_or_pipe, write_whole};
use readyproof_protocol_core::Scenario;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::value::RawValue;

use crate::Result;

const MAX_FILE_MEBIBYTES: u64 = 64;

pub fn read_json_file<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = read_file_or_pipe(path, MAX_FILE_MEBIBYTES).map_err(|error| in_file(path, error))?;
    let text = str::from_utf8(&bytes).map_err(|error| in_file(path, error))?;
    let json = text.trim_start_matches('\u{FEFF}');
    // A first pass finds syntax errors, which are told by their line. Any other is told by its path.
    serde_json::from_str::<IgnoredAny>(json).map_err(|error| in_file(path, error))?;
    parse_without_quoting("$", json).map_err(|problem| in_file(path, problem))
}

/// Parses JSON that may hold credentials: the error leaves out a value of the wrong type.
pub fn parse_without_quoting<T: DeserializeOwned>(name: &str, json: &str) -> Result<T> {
    readyproof_json::parse(name, json).map_err(|misuse| {
        // serde has no form of this error but its text: "invalid type: VALUE, expected TYPE".
        let Some((_, rest)) = misuse.problem.split_once("invalid type: ") else { return misuse.to_string() };
        let expected = rest.rsplit("expected ").next().unwrap_or_default();
        format!("{}: wrong type, expected {expected}", misuse.path)
    })
}

/// Each scenario is parsed when it is taken, since a parsed tree is many times the size of its text.
pub fn read_scenarios(path: &Path) -> Result<impl Iterator<Item = Result<Scenario>>> {
    #[derive(Deserialize)]
    struct ScenarioFile {
        version: u32,
        scenarios: Vec<Box<RawValue>>,
    }
    let ScenarioFile { version, scenarios } = read_json_file(path)?;
    if version != 1 {
        return Err(in_file(path, "only version 1 is known"));
    }
    Ok(scenarios.into_iter().enumerate().map(move |(index, json)| {
        parse_without_quoting(&format!("$.scenarios[{index}]"), json.get()).map_err(|problem| in_file(path, problem))
    }))
}

pub(crate) fn write_json_file(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(value).expect("our types have only string keys");
    write_whole(path, &json, Readers::Owner).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn in_file(path: &Path, problem: impl Display) -> String {
    format!("{}: {problem}", path.display())
}
