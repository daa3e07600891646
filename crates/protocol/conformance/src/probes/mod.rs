//! Runs of the runner's own, for the duties that no scenario file can show: those that need a
//! misbehaving peer, another configuration, or a program that must fail.

mod client;
mod fake_receiver;
mod messages;
mod peer;
mod server;

pub use client::probe_client;
pub use server::probe_server;
