//! Each scenario's last verification and last run, kept for the report.
//!
//! A scenario has a folder of its own, so shards that share a checkout do not meet, and nothing
//! piles up. These files decide nothing; readiness comes from the scratchpad alone.

use std::{fmt, fs, io::Write, path::PathBuf};

use jiff::Timestamp;
use readyproof_files::{StateFolder, read_at_most};
use readyproof_readiness::ReviewId;
use readyproof_runner::{AttemptReport, Event, EvidenceRecord, Listener, TaskPacket, TestStatus};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use ts_rs::TS;

use crate::{
    error::Result,
    inputs::Inputs,
    state::{file_name_for, open_in_folder, remove, write_unsynced},
};

const RESULT_FILE: &str = "result.json";
const TRACE_EXTENSION: &str = "jsonl";
const MAX_RESULT_MEBIBYTES: u64 = 64;
/// SVG is left out, since it can hold a script.
const IMAGE_TYPES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

/// One scenario in one run.
#[derive(Clone, Deserialize, Serialize, TS)]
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

impl ScenarioRun {
    /// The index of the attempt whose verdicts are the scenario's. Those after it only test its pass.
    pub(crate) fn deciding_attempt(&self) -> Option<usize> {
        let is_follow_up =
            |attempt: &AttemptReport| attempt.worker.as_ref().is_some_and(|it| it.purpose.is_follow_up());
        self.attempts.iter().rposition(|attempt| !is_follow_up(attempt))
    }

    /// Whether someone should look at it, even if it passed.
    pub(crate) fn went_wrong(&self) -> bool {
        self.status != ScenarioStatus::Passed || self.flaky || !self.problems.is_empty()
    }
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
        write_unsynced(&self.folder(test_id).join(RESULT_FILE), &json)
    }

    pub fn load<T: DeserializeOwned>(&self, test_id: &str) -> Option<T> {
        let (json, _) = read_at_most(&self.folder(test_id).join(RESULT_FILE), MAX_RESULT_MEBIBYTES).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// Where evidence is kept, if it is an image.
    pub fn image_path(&self, test_id: &str, record: &EvidenceRecord) -> Option<PathBuf> {
        is_image(record).then(|| self.folder(test_id).join(record.sha256.to_string()))
    }

    /// A page does without an image that could not be kept.
    pub fn keep_image(&self, test_id: &str, record: &EvidenceRecord, bytes: &[u8]) {
        if let Some(path) = self.image_path(test_id, record) {
            write_unsynced(&path, bytes).ok();
        }
    }

    pub fn forget_image(&self, test_id: &str, record: &EvidenceRecord) {
        if let Some(path) = self.image_path(test_id, record) {
            fs::remove_file(path).ok();
        }
    }

    /// A trace decides nothing, so a run goes on without one that could not be written.
    pub fn add_to_trace(&self, packet: &TaskPacket, lines: &str) {
        let file = open_in_folder(&self.trace_path(&packet.test_id, &packet.attempt_id));
        file.and_then(|mut file| file.write_all(lines.as_bytes())).ok();
    }

    pub fn has_trace(&self, test_id: &str, attempt_id: &str) -> bool {
        self.trace_path(test_id, attempt_id).exists()
    }

    /// The text of each attempt's trace, in no order.
    pub fn traces(&self, test_id: &str) -> Vec<String> {
        let paths = fs::read_dir(self.folder(test_id)).into_iter().flatten().flatten().map(|entry| entry.path());
        let traces = paths.filter(|path| path.extension().is_some_and(|extension| extension == TRACE_EXTENSION));
        let texts = traces.filter_map(|path| read_at_most(&path, MAX_RESULT_MEBIBYTES).ok());
        texts.map(|(bytes, _)| String::from_utf8_lossy(&bytes).into()).collect()
    }

    fn trace_path(&self, test_id: &str, attempt_id: &str) -> PathBuf {
        self.folder(test_id).join(file_name_for(attempt_id)).with_extension(TRACE_EXTENSION)
    }

    fn folder(&self, test_id: &str) -> PathBuf {
        self.0.join(file_name_for(test_id))
    }
}

impl Listener for Results {
    fn on_event(&self, event: Event) {
        if let Event::EvidenceCaptured { packet, record, bytes } = event {
            self.keep_image(&packet.test_id, record, bytes);
        }
    }
}

fn is_image(record: &EvidenceRecord) -> bool {
    IMAGE_TYPES.contains(&record.media_type.as_str())
}
