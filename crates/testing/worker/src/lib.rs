//! Workers, which perform a scenario's steps in another process, and probes that use only what a
//! worker would have: its environment, its working folder and its bridge to the browser.

mod bridge;
mod briefing;
mod builtin;
mod handover;
mod outcome;
mod own_agent;
mod performance;
mod presets;
mod probes;
mod settings;
mod worker;

pub use bridge::{BridgeAddress, BridgeClient, REPORT, Reply, bridge_tools, offered_tools};
pub use builtin::{BuiltInError, BuiltInHost, BuiltIns, OnError, Worker, capture_in_chromium};
pub use handover::{Handover, Handovers, Manner, OwnContexts, ToolOutput, require_no_secret_shown, take_step};
pub use own_agent::{Offer, OwnAgent, is_inside_a_run};
pub use performance::{Entry, Performance, Terms};
pub use probes::{
    Aim, CommandCheck, Finding, HttpCheck, Patience, Probe, ProbeTools, Recipient, Rigour, SignedInCheck,
};
pub use settings::{WorkerSettings, WrittenWorker};
pub use worker::{Performer, PreparedWorker, StandaloneWorker, WorkerCommand, WorkerOutcome};
