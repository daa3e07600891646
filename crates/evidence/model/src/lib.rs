//! The evidence contract: what a task, a decision, an evaluation, a record and a review must say
//! of each other, and who must have signed each. Nothing here does I/O or reads a clock.

mod bundle;
mod check;
mod decision;
mod envelope;
#[cfg(test)]
mod examples;
mod export;
mod failure;
mod keys;
mod names;
mod policy;
mod principals;
mod record;
mod strict;
mod tap;
mod verified;
mod withdrawal;

pub use bundle::{Bundle, Evaluation, Label, REQUIRED_REPEATS, Status, Task, bundle_schema};
pub use check::{Checked, FileDigests, check_files};
pub use decision::{Decision, Denial, Request};
pub use envelope::{Envelope, Statement, Subject};
pub use export::{Exported, ExportedFile, verify_export};
pub use failure::{Failure, FailureCode};
pub use keys::{PrivateKey, PublicKey};
pub use policy::{Grant, Policy};
pub use principals::{Principal, Principals, Role};
pub use record::{
    Admission, Artifact, EVALUATE, Kind, Outcomes, REPLAY, RUN_SCENARIO, Record, Reporter, Review, ScenarioOutcome,
    ScenarioStatus, evaluation_arguments,
};
pub use strict::parse_signable;
pub use tap::TestCounts;
pub use verified::Verified;
pub use withdrawal::Withdrawal;
