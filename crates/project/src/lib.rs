//! A project folder: its file, the one identity that every command shares, the scratchpad that
//! remembers where it stands, and the jobs that verify and run it.
//!
//! Nothing here runs project code. A [`Job`] says which module its caller may now import.

mod approve;
mod batch;
mod error;
mod file;
mod fingerprint;
mod gate_backend;
mod gated;
mod host;
mod host_source;
mod job;
mod preview;
mod project;
mod report;
mod results;
mod run;
mod scratchpad;
mod selection;
mod state;
mod status;
mod verify;

pub use error::Error;
pub use gate_backend::GateServer;
pub use job::{Imported, Job};
pub use project::Project;
