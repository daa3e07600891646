//! HTTP plumbing with this project's defaults: loopback only, no redirects, no proxies, and a
//! bound on every read.

mod application;
mod client;
mod network;
mod server;
mod share;
mod tls;
mod write_deadline;

pub use application::{BodyStart, application_client, is_outage, read_body_start, why_unanswered};
pub use client::{anonymous_client, client_for, read_json};
pub use network::{Authorities, BasicAuth, Credentials, Network};
pub use server::{
    Listener, Rejection, Reply, bearer_token, json_reply, read_body, refuse_browsers, streamed_reply, text_reply,
};
pub use share::{SMALL_BYTES, Share};
pub use tls::TlsFiles;
