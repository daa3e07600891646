//! Each scenario's last verification and last run, kept for the report.
//!
//! A scenario has a folder of its own, so shards that share a checkout do not meet, and nothing
//! piles up. These files decide nothing; readiness comes from the scratchpad alone.

use std::{
    fmt, fs,
    io::{self, Write},
    path::PathBuf,
};

use jiff::Timestamp;
use readyproof_files::{StateFolder, create_private_folder, open_private, read_at_most};
use readyproof_readiness::ReviewId;
use readyproof_runner::{AttemptReport, Event, EvidenceRecord, Listener, TestStatus};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use ts_rs::TS;

use crate::{
    error::{Error, Result},
    inputs::Inputs,
    state::{file_name_for, remove},
};

const RESULT_FILE: &str = "result.json";
const MAX_RESULT_MEBIBYTES: u64 = 64;
/// SVG is left out, since it can hold a script.
const IMAGE_TYPES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

/// One scenario in one run.
#[derive(Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ScenarioRun {
    pub test_id: String,
    pub batch: String,
    /// The batch's, at the time of the run.
    pub review_id: ReviewId,
    /// Results that an earlier release stored have none.
    pub inputs: Option<Inputs>,
    #[ts(as = "String")]
    pub at: Timestamp,
    pub status: ScenarioStatus,
    pub flaky: bool,
    pub message: Option<String>,
    /// What else went wrong: with its cleanup, or with the run that it was part of.
    pub problems: Vec<String>,
    pub attempts: Vec<AttemptReport>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ScenarioStatus {
    Passed,
    Failed,
    Blocked,
    Skipped,
    NotReady,
}

impl From<TestStatus> for ScenarioStatus {
    fn from(status: TestStatus) -> Self {
        match status {
            TestStatus::Passed => Self::Passed,
            TestStatus::Failed => Self::Failed,
            TestStatus::Blocked => Self::Blocked,
            TestStatus::Skipped => Self::Skipped,
        }
    }
}

impl fmt::Display for ScenarioStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One scenario in one verification. It has no status, since the scratchpad's is the verdict.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScenarioVerification {
    pub review_id: ReviewId,
    pub inputs: Option<Inputs>,
    pub at: Timestamp,
    pub attempts: Vec<VerificationAttempt>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VerificationAttempt {
    pub duration_ms: u64,
    pub evidence: Vec<EvidenceRecord>,
    pub refused_origins: Vec<String>,
}

/// The results of one command. As a listener, it keeps the images that attempts capture.
pub struct Results(PathBuf);

impl Results {
    pub fn of_verifications(state: &StateFolder) -> Self {
        Self(state.path("results/verify"))
    }

    pub fn of_runs(state: &StateFolder) -> Self {
        Self(state.path("results/run"))
    }

    pub fn forget(&self, test_id: &str) -> Result<()> {
        remove(&self.folder(test_id), |path| fs::remove_dir_all(path))
    }

    /// Not synced: a result that is cut short does not parse, and counts as absent.
    pub fn save(&self, test_id: &str, result: &impl Serialize) -> Result<()> {
        let json = serde_json::to_vec(result).expect("a result has only string keys");
        self.write(test_id, RESULT_FILE, &json).map_err(Error::writing(&self.folder(test_id)))
    }

    pub fn load<T: DeserializeOwned>(&self, test_id: &str) -> Option<T> {
        let (json, _) = read_at_most(&self.folder(test_id).join(RESULT_FILE), MAX_RESULT_MEBIBYTES).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// Where evidence is kept, if it is an image.
    pub fn image_path(&self, test_id: &str, record: &EvidenceRecord) -> Option<PathBuf> {
        is_image(record).then(|| self.folder(test_id).join(record.sha256.to_string()))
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

impl Listener for Results {
    fn on_event(&self, event: Event) {
        if let Event::EvidenceCaptured { packet, record, bytes } = event
            && is_image(record)
        {
            // The report does without an image that could not be kept.
            self.write(&packet.test_id, &record.sha256.to_string(), bytes).ok();
        }
    }
}

fn is_image(record: &EvidenceRecord) -> bool {
    IMAGE_TYPES.contains(&record.media_type.as_str())
}
