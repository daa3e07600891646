//! The two files that say what to evaluate, and how.

use std::{collections::BTreeMap, path::Path, time::Duration};

use jiff::Timestamp;
use readyproof_evidence_ledger::{Error, Result, read_file};
use readyproof_evidence_model::parse_signable;
use readyproof_json::Digest;
use serde::Deserialize;

const MAX_TASK_MEBIBYTES: u64 = 1;
const MAX_CONTEXT_FILES: usize = 100;
const DEFAULT_TIMEOUT_MS: u32 = 300_000;

/// Paths start from the project's folder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a task file")]
pub struct TaskFile {
    pub task_id: String,
    pub run_id: String,
    pub kind: String,
    pub resource: String,
    pub deadline: Timestamp,
    pub budget_usd: f64,
    /// Of the contract as it was approved.
    pub contract_sha256: Digest,
    pub contract: String,
    pub artifact: String,
    pub configuration: String,
    pub corpus: String,
    #[serde(default)]
    pub context: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an evaluation's configuration")]
pub struct Configuration {
    /// Runs the candidate, and reports in TAP or JUnit XML.
    pub command: Vec<String>,
    /// The variables that differ when it is run against the mutant.
    pub mutant_env: BTreeMap<String, String>,
    pub security: SecurityCheck,
    timeout_ms: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecurityCheck {
    pub name: String,
    pub command: Vec<String>,
}

impl TaskFile {
    pub fn read(path: &Path) -> Result<Self> {
        let file: Self = parse_signable("task", &read_file(path, MAX_TASK_MEBIBYTES)?)?;
        if file.context.len() > MAX_CONTEXT_FILES {
            return Err(Error::at(path)(format!("a task has at most {MAX_CONTEXT_FILES} `context` files")));
        }
        Ok(file)
    }
}

impl Configuration {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Ok(parse_signable("configuration", &String::from_utf8_lossy(bytes))?)
    }

    pub fn step_timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).into())
    }
}
