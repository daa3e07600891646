//! Isolated Chromium contexts, and the pages in them.
//!
//! Commands and key definitions are chromiumoxide's. Its `Browser` is not used, because that needs
//! a debugging port, and any local user can reach a port. The commands go over a private pipe.

mod browser;
mod connection;
mod context;
mod error;
mod events;
mod executable;
mod origins;
mod page;
mod process;
mod refusal;
mod runtime;
mod tabs;
mod traffic;

pub use error::Error;
pub use executable::find_chromium;
pub use page::{Content, Form, Look, Output, Visit, call_page};
pub use runtime::{ChromiumRuntime, OpenedContext, close_context, open_context_like, watch_context};
pub use traffic::is_outage;
