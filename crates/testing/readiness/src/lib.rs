//! Readiness: what a set of scenarios needs, whether a person approved trying it, and what was
//! observed when it was tried.
//!
//! A [`Request`] is validated and joined with a host's declarations into an [`Inspection`], which
//! reviews, checks approvals and verifies.

mod approval;
mod identity;
mod inspection;
mod observation;
mod reason;
mod request;
mod review;
#[cfg(test)]
mod tests;
mod verify;

pub use approval::{Approval, IntegrationApproval};
pub use identity::{HostFacts, ReviewId};
pub use inspection::Inspection;
pub use observation::Observation;
pub use reason::{Reason, ReasonCode, ReviewCode, Status};
pub use request::{
    Binding, BindingKind, CustomIntegration, HookReference, Request, RequestError, Scenario, ValidRequest,
};
pub use review::{Review, ScenarioReview};
pub use verify::{Prober, Verification, VerifyOptions};
