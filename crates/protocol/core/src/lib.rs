//! The rules of the hook lifecycle, for the receiving side and for the sending side.
//!
//! Nothing here does I/O or reads a clock, so a race is a short list of calls in a test.

mod auth;
mod boundary;
mod chain;
mod content;
mod evaluate;
mod lineage;
mod manifest;
mod message;
mod receipts;
mod receiver;
mod registration;
mod scenario;

pub use auth::{Auth, TokenRules, is_same_secret};
pub use boundary::{Boundaries, Receipt};
pub use chain::ChainRun;
pub use content::{body_references, body_references_mut};
pub use manifest::capabilities_response;
pub use message::{Message, Method, Refusal, RefusalKind, configuration_response, notification};
pub use receiver::{Receiver, Ticket, Wakeup};
pub use registration::accepts_registration;
pub use scenario::{Chain, Scenario, Step, Suite, UploadSettings, UploadStep};
