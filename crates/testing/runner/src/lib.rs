//! Runs a plan against a host: hook order, deadlines, retries, cancellation and cleanup.
//!
//! The runner owns the order of everything. What an attempt does between its hooks is a [`Body`]:
//! a scenario's steps in [`execute_catalog`], and probes in verification.

mod attempt;
mod call;
mod cause;
mod delivery;
mod execute;
mod host;
mod report;
mod run;
mod support;

pub use attempt::{Attempt, Body};
pub use call::{Caller, Cancellation};
pub use cause::{CallFailure, Cause, ContextFault, Interruption};
pub use execute::{execute_catalog, execute_plan};
pub use host::{Call, ContextWatch, Host, PendingCall, Reply, StartFailure, TaskPacket};
pub use report::{
    AttemptReport, EvidenceRecord, RunRecord, RunReport, Status, TestRecord, TestReport, Verdict, WorkerReport,
};
pub use run::{Workers, new_id, run};
pub use support::{Capabilities, Support};
