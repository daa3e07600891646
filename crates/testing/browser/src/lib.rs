//! Isolated Chromium contexts, and the pages in them.
//!
//! Commands and key definitions are chromiumoxide's. Its `Browser` is not used, because that needs
//! a debugging port, and any local user can reach a port. The commands go over a private pipe.

mod activity;
mod browser;
mod connection;
mod context;
mod data_requests;
mod downloads;
mod error;
mod executable;
mod happenings;
mod interception;
mod launch;
mod open_contexts;
mod origins;
mod page;
mod process;
mod refusal;
mod router;
mod runtime;
mod settings;
mod tabs;
mod traffic;
mod trust;

pub use activity::{Activity, ActivityKind, ActivityLog, Picture, epoch_ms, may_show_secret};
pub use context::Cookie;
pub use error::{Error, ErrorCode};
pub use executable::find_chromium;
pub use open_contexts::{close_context, open_context_like, watch_context};
pub use page::{
    Content, DroppedChanges, Form, FormField, HttpRequest, HttpResponse, Look, Output, Page, PageAddress, ScriptValue,
    SignedInState, TabChoice, Visit, screenshot,
};
pub use runtime::{ChromiumOptions, ChromiumRuntime};
pub use settings::Viewport;
