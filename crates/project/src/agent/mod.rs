//! `readyproof mcp` outside a run, where it serves the user's own agent. Nothing here can approve.
//!
//! A verification or an attempt is an ordinary job, in a process of its own. It therefore reads the project and
//! imports the host anew, has no hold on the protocol's streams, and cleans up even if the server is killed.

mod outcome;
mod overview;
mod process;
mod session;
mod tools;

pub(crate) use self::{outcome::outcome, overview::verified};
pub use self::{
    process::{AgentJob, JobMessage},
    session::AgentSession,
    tools::{SERVER_INSTRUCTIONS, agent_tools},
};
