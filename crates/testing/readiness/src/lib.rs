//! Readiness: what a set of scenarios needs, whether a person approved trying it, and what was
//! observed when it was tried.

mod approval;
mod inspect;
mod observation;
mod request;
mod review;
mod verify;

pub use approval::check_approval;
pub use inspect::inspect;
pub use observation::Observation;
pub use request::{BindingKind, CustomIntegration, HookReference};
pub use review::{Reason, Review, ReviewId, ScenarioReview, Status};
pub use verify::{Verification, VerifyInput, verify};
