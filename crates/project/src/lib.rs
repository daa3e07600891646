//! A project folder: its file, the one identity that every command shares, the scratchpad that
//! remembers approvals and observations, and the jobs that verify and run it.
//!
//! Nothing here runs project code. A [`Job`] says which module its caller may now import.

mod agent;
mod approve;
mod base_url;
mod base_url_pattern;
mod batch;
mod batch_parts;
mod discovery;
mod error;
mod evidence_init;
mod file;
mod fingerprint;
mod gate_backend;
mod host_revision;
mod host_source;
mod init;
mod inputs;
mod job;
mod needs;
mod network;
mod preview;
mod project;
mod report;
mod requirements;
mod results;
mod scenario_state;
mod scratchpad;
mod state;
mod status;
mod trace;

pub use agent::{AgentJob, AgentSession, JobMessage, SERVER_INSTRUCTIONS, agent_tools};
pub use error::{Error, ProjectErrorCode};
pub use evidence_init::{EvidenceInitOptions, EvidenceInitResult, init_evidence};
pub use file::project_schema;
pub use gate_backend::GateServer;
pub use init::draft_project;
pub use job::{
    Command, HostPlan, Imported, Job, JobFiles, JobOptions, JobResult, Print, ProgressSink, ProjectRun, ProjectSweep,
    Selection,
};
pub use preview::Preview;
pub use project::Project;
pub use report::{MergeOptions, MergedRun, merge_shards};
pub use requirements::Requirements;
pub use scratchpad::Scratchpad;
pub use status::ProjectStatus;
