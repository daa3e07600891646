//! The rules of the hook lifecycle, for the receiving side and for the sending side.
//!
//! Nothing here does I/O or reads a clock, so a race is a short list of calls in a test.

mod auth;
mod boundary;
mod chain;
mod content;
mod evaluate;
mod hs256;
mod json;
mod lineage;
mod manifest;
mod message;
mod receipts;
mod receiver;
mod registration;
mod scenario;
#[cfg(test)]
mod tests;
mod token;

pub use auth::{Authenticator, is_same_secret};
pub use boundary::{Boundaries, ReplyOutcome};
pub use chain::{ChainResult, ChainRun};
pub use content::body_references_mut;
pub use message::{Message, Method, Refusal, RefusalKind, configuration_response, event_id_of, notification};
pub use receipts::{MarkKind, Receipts, UploadReceipt};
pub use receiver::{Receiver, Ticket, Wakeup, observers_barrier};
pub use registration::accepts_registration;
pub use scenario::{Chain, Scenario, Step, Suite, UploadSettings, UploadStep};
pub use token::{TOKEN_LIFETIME_SECONDS, TokenChecker, TokenRules};
