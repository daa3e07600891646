//! Readiness: what a set of scenarios needs, whether a person approved trying it, and what was
//! observed when it was tried.

mod approval;
mod inspect;
mod observation;
mod request;
mod review;
mod verify;

pub use inspect::inspect;
pub use review::Review;
pub use verify::{Verification, VerifyInput, verify};
