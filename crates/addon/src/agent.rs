//! The session of the user's own agent.

use napi::Result;
use napi_derive::napi;
use readyproof_project::{SERVER_INSTRUCTIONS, agent_tools};
use serde_json::value::RawValue;

use crate::{project::Project, thrown, to_json};

#[napi]
pub struct AgentSession(readyproof_project::AgentSession);

#[napi]
impl AgentSession {
    /// `job_command` starts a program that takes the JSON of an `AgentJob`.
    #[napi(constructor, catch_unwind)]
    pub fn new(job_command: Vec<String>) -> Result<Self> {
        Ok(Self(readyproof_project::AgentSession::new(job_command).map_err(thrown)?))
    }

    #[napi(catch_unwind)]
    pub fn instructions(&self) -> String {
        SERVER_INSTRUCTIONS.into()
    }

    /// Gives their JSON.
    #[napi(catch_unwind)]
    pub fn tools(&self) -> String {
        to_json(&agent_tools())
    }

    #[napi(catch_unwind)]
    pub fn reads_project(&self, tool: String) -> bool {
        readyproof_project::AgentSession::reads_project(&tool)
    }

    /// Resolves with the JSON of a reply, as a bridge gives it.
    #[napi(catch_unwind)]
    pub async fn call(&self, tool: String, given: String, project: Option<&Project>) -> Result<String> {
        let given = RawValue::from_string(given).map_err(|error| napi::Error::from_reason(error.to_string()))?;
        Ok(to_json(&self.0.call(&tool, &given, project.map(|project| &*project.0)).await))
    }

    #[napi(catch_unwind)]
    pub async fn close(&self) {
        self.0.close().await;
    }
}
