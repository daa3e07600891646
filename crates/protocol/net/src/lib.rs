//! The lifecycle server, the lifecycle client and the upload receiver: HTTP and stdio around the
//! state machines of the core crate.

mod client;
mod files;
mod limits;
mod readiness;
mod server;
mod transport;
mod upload;

pub use client::{ClientConfig, Report, UploadBody, run_client, send_upload};
pub use files::{parse_without_quoting, read_json_file, read_scenarios};
pub use readiness::Readiness;
pub use server::{Audit, ClientFault, Server, ServerConfig};
pub use transport::Transport;
pub use upload::{UploadServer, UploadServerConfig};

/// The error is a fault in a configuration, a file or a peer. It never holds a credential.
pub type Result<T, E = String> = std::result::Result<T, E>;
