//! Workers, which perform a scenario's steps in another process, and probes that use only what a
//! worker would have: its environment, its working folder and its bridge to the browser.

mod access;
mod bridge;
mod command;
mod log;
mod outcome;
mod packet;
mod probes;
mod template;
mod worker;

pub use access::Access;
pub use command::{Finished, Invocation};
pub use log::PrivateLog;
pub use packet::Packet;
pub use probes::{Aim, Probe, Recipient};
pub use template::{expand, variables_in};
pub use worker::{CommandWorker, Outcome};
