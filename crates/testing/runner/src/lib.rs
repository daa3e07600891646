//! Runs a plan against a host: hook order, deadlines, retries, cancellation and cleanup.
//!
//! The runner owns the order of everything, and tells of it in one stream of [`Event`]s. The
//! [`RunRecord`], from which every report is made, is built from that stream alone.
//!
//! What an attempt does between its hooks is a [`Body`]: a scenario's steps in [`execute`], and probes
//! in verification.

mod attempt;
mod body;
mod call;
mod cause;
mod delivery;
mod event;
mod execute;
mod host;
mod outcome;
mod packet;
mod record;
mod report;
mod run;
mod schedule;
mod support;
#[cfg(test)]
mod tests;
mod worker_report;

pub use body::{Body, Performed};
pub use call::{Caller, Cancellation};
pub use cause::{CallFailure, Cause, CauseCode, ContextFault, Interruption};
pub use event::{Event, Listener};
pub use execute::{ExecuteOptions, execute};
pub use host::{ContextWatch, Evidence, Gate, HookCall, Host, OpenedContext, PendingCall};
pub use outcome::{AttemptRecord, EvidenceRecord, Outcome, Status};
pub use packet::{Session, TaskPacket};
pub use record::{RunRecord, TestRecord};
pub use report::{AttemptReport, OutcomeSource, Problem, RunReport, TestReport, TestStatus};
pub use run::{RunSetup, Workers, new_id};
pub use schedule::run;
pub use support::{Capabilities, Method, RuntimeDeclaration, Support};
pub use worker_report::{CheckRecord, Purpose, StepRecord, Verdict, WorkerReport};
