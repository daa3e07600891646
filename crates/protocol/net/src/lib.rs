//! The lifecycle server, the lifecycle client and the upload receiver: HTTP and stdio around the
//! state machines of the protocol crate.

mod client;
mod files;
mod limits;
mod server;
mod upload;

pub use client::run_client;
pub use files::{Readiness, read_json_file, read_scenarios};
pub use server::Server;
pub use upload::UploadServer;

/// A fault in a configuration, a file or a peer. It never holds a credential.
pub type Result<T> = std::result::Result<T, String>;
