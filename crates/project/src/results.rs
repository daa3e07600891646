//! Each scenario's last verification and last run, kept for the report.
//!
//! A scenario has a folder of its own, so shards that share a checkout do not meet, and nothing
//! piles up. These files decide nothing; readiness comes from the scratchpad alone.

use std::{
    cell::Cell,
    fs,
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use readyproof_files::{create_private_folder, open_private};
use readyproof_json::Digest;
use readyproof_report::{Case, CaseStatus};
use readyproof_runner::EvidenceRecord;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    error::{Error, Result},
    state::{StateFolder, file_name_for, remove},
};

const RESULT_FILE: &str = "result.json";
/// SVG is left out, since it can hold a script.
const IMAGE_TYPES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScenarioResult {
    pub test_id: String,
    pub batch: String,
    pub review_id: String,
    pub at: Timestamp,
    /// A readiness status, a test's status, or `not-ready`.
    pub status: String,
    pub flaky: bool,
    pub message: Option<String>,
    /// What else went wrong: with its cleanup, or with the run that it was part of.
    pub problems: Vec<String>,
    /// `AttemptReport`s.
    pub attempts: Vec<Value>,
}

pub struct Results(PathBuf);

impl Results {
    pub fn of(state: &StateFolder, command: &str) -> Self {
        Self(state.path("results").join(command))
    }

    pub fn forget(&self, test_id: &str) -> Result<()> {
        remove(&self.folder(test_id), |path| fs::remove_dir_all(path))
    }

    /// Not synced: a result that is cut short does not parse, and counts as absent.
    pub fn save(&self, result: &ScenarioResult) -> Result<()> {
        let json = serde_json::to_vec(result).expect("a result has only string keys");
        self.write(&result.test_id, RESULT_FILE, &json).map_err(Error::writing(&self.folder(&result.test_id)))
    }

    /// The report does without an image that could not be kept.
    pub fn keep_image(&self, test_id: &str, record: &EvidenceRecord, bytes: &[u8]) {
        if IMAGE_TYPES.contains(&record.media_type.as_str()) {
            self.write(test_id, &record.sha256.to_string(), bytes).ok();
        }
    }

    /// With each attempt's `images` as data URLs, while `room` has bytes left, and a count of those
    /// that are `leftOut`. A result under another review is not this scenario's.
    pub fn load(&self, test_id: &str, review_id: &str, room: &Cell<u64>) -> Option<ScenarioResult> {
        let folder = self.folder(test_id);
        let result = serde_json::from_slice::<ScenarioResult>(&fs::read(folder.join(RESULT_FILE)).ok()?).ok();
        let mut result = result.filter(|result| result.review_id == review_id)?;
        let image = |evidence: &Value| {
            let media_type = IMAGE_TYPES.iter().find(|known| evidence["mediaType"] == **known)?;
            Some((media_type, folder.join(evidence["sha256"].as_str()?.parse::<Digest>().ok()?.to_string())))
        };
        let data_url = |(media_type, path): &(_, PathBuf)| {
            room.set(room.get().checked_sub(path.metadata().ok()?.len())?);
            Some(format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(fs::read(path).ok()?)))
        };
        for attempt in result.attempts.iter_mut().filter(|attempt| attempt.is_object()) {
            let kept: Vec<_> = attempt["evidence"].as_array().into_iter().flatten().filter_map(image).collect();
            let shown: Vec<_> = kept.iter().filter_map(data_url).collect();
            attempt["leftOut"] = (kept.len() - shown.len()).into();
            attempt["images"] = shown.into();
        }
        Some(result)
    }

    fn write(&self, test_id: &str, name: &str, bytes: &[u8]) -> io::Result<()> {
        let folder = self.folder(test_id);
        create_private_folder(&folder)?;
        let mut file = open_private(&folder.join(name))?;
        file.set_len(0)?;
        file.write_all(bytes)
    }

    fn folder(&self, test_id: &str) -> PathBuf {
        self.0.join(file_name_for(test_id))
    }
}

impl ScenarioResult {
    /// A line for each, by the last attempt's verdicts.
    fn unmet_expectations(&self) -> Vec<String> {
        let verdicts = self.attempts.last().and_then(|attempt| attempt["worker"]["verdicts"].as_array());
        let mut lines = Vec::new();
        for (number, verdict) in (1..).zip(verdicts.into_iter().flatten()) {
            if verdict["passed"] == false {
                let expectation = verdict["expectation"].as_str().unwrap_or_default();
                lines.push(format!("expectation {number} was not met: {expectation}"));
            }
        }
        lines
    }
}

impl From<&ScenarioResult> for Case {
    fn from(result: &ScenarioResult) -> Self {
        let summaries = result.attempts.iter().filter_map(|attempt| attempt["worker"]["summary"].as_str());
        let summaries = summaries.map(|summary| format!("worker-reported: {summary}"));
        let unmet = result.unmet_expectations();
        let mut message = format!("{}: {}", result.status, result.message.as_deref().unwrap_or_default());
        if let Some(first) = unmet.first() {
            message = format!("{message}; {first}");
        }
        let details = unmet.into_iter().chain(result.problems.iter().cloned()).chain(summaries);
        Self {
            suite: result.batch.clone(),
            name: result.test_id.clone(),
            status: match result.status.as_str() {
                "passed" | "observed-ready" => CaseStatus::Passed,
                "failed" => CaseStatus::Failure,
                _ => CaseStatus::Error,
            },
            message,
            detail: details.map(|line| line + "\n").collect(),
            duration: Duration::from_millis(
                result.attempts.iter().filter_map(|attempt| attempt["durationMs"].as_u64()).sum(),
            ),
        }
    }
}

/// A status as it is written.
pub fn word(status: impl Serialize) -> String {
    serde_json::json!(status).as_str().unwrap_or_default().into()
}
