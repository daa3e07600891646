//! The evidence contract: what a task, a decision, an evaluation, a record and a review must say
//! of each other, and who must have signed each. Nothing here does I/O or reads a clock.

mod bundle;
mod check;
mod decision;
mod envelope;
mod keys;
mod names;
mod policy;
mod principals;
mod record;
mod tap;

pub use bundle::{Bundle, Evaluation, Label, Status, Task, bundle_schema};
pub use check::{Checked, Failure, Files, check_files};
pub use decision::{Decision, Denial, Request};
pub use envelope::{Envelope, Statement, Subject};
pub use keys::{PrivateKey, PublicKey};
pub use policy::{Grant, Policy};
pub use principals::{Principal, Principals, Role};
pub use record::{Admission, Artifact, EVALUATE, Kind, REPLAY, RUN_SCENARIO, Record, Review, Verified, verify_export};
pub use tap::TestCounts;
