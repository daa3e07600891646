//! Ready-made probes. Each tries until it passes or its deadline comes, and then says what it last
//! saw, in our own words.

mod command;
mod description;
mod http;
mod probe;
mod probing;
mod signed_in;

pub use self::{
    command::CommandCheck,
    description::Recipient,
    http::HttpCheck,
    probe::Probe,
    probing::{Aim, Finding, Patience, ProbeTools},
    signed_in::{Rigour, SignedInCheck},
};
