//! Workers, which perform a scenario's steps in another process, and probes that use only what a
//! worker would have: its environment, its working folder and its bridge to the browser.

mod bridge;
mod outcome;
mod packet;
mod probes;
mod worker;

pub use bridge::bridge_tools;
pub use packet::Packet;
pub use probes::{Aim, Probe, Recipient};
pub use worker::{CommandWorker, Outcome};
