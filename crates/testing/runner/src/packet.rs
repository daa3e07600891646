//! What an attempt's hooks, probes and worker are told about it.

use readyproof_catalog::{Executor, PlannedTest};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase", expecting = "a task packet")]
pub struct TaskPacket {
    pub run_id: String,
    pub attempt_id: String,
    pub test_id: String,
    pub revision: String,
    /// Counts from 1.
    pub attempt: u32,
    pub executor: Executor,
    /// Null for the `api` and `cli` executors, and when no context could be opened.
    pub session: Option<Session>,
    pub prerequisites: Vec<String>,
    /// Verification leaves this empty.
    pub steps: Vec<String>,
    /// Verification leaves this empty.
    pub expectations: Vec<String>,
    pub instructions: String,
    pub evidence: Vec<String>,
}

/// Plain JSON that identifies one context. Every callback gets its own copy.
// Whatever else a runtime keeps in a session stays in JavaScript, where no report or worker can get it.
#[derive(Clone, Debug, Deserialize, Serialize, TS)]
#[ts(type = "{ contextId: string; [key: string]: unknown }")]
pub struct Session {
    #[serde(rename = "contextId")]
    pub context_id: String,
}

impl TaskPacket {
    pub(crate) fn new(run_id: &str, attempt_id: String, test: &PlannedTest, attempt: u32) -> Self {
        Self {
            run_id: run_id.into(),
            attempt_id,
            test_id: test.id.into(),
            revision: test.revision.into(),
            attempt,
            executor: test.executor,
            session: None,
            prerequisites: test.prerequisites.into(),
            steps: test.steps.into(),
            expectations: test.expectations.into(),
            instructions: test.instructions.join("\n\n"),
            evidence: test.evidence.into(),
        }
    }

    pub fn context_id(&self) -> Option<&str> {
        self.session.as_ref().map(|session| session.context_id.as_str())
    }
}
