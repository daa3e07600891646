//! The live evidence chain: a gate in front of every action, and a ledger behind it.
//!
//! It has two parts. The *journal* is the gate's own memory: claims, denials, incidents and
//! the outbox. The *store* holds records, reviews and artifacts. In a local ledger they are two databases,
//! so that the gate can still remember, and still refuse, while the store is down. A shared ledger has
//! both in PostgreSQL, and nothing starts while that is down.
//!
//! An action passes the `gate`, which makes its claim. Its record grows as a `draft`, is signed in
//! `filing`, and is read back in `records` for `review`. All SQL is in `storage`.

mod action;
mod artifacts;
mod authority;
mod budget;
mod claims;
mod clock;
mod config;
mod delivery;
mod draft;
mod error;
mod examination;
mod exit_code;
mod files;
mod filing;
mod gate;
mod incident;
mod ledger;
mod listing;
mod moving;
mod offline;
mod outcome;
mod perform;
mod policy;
mod protected;
mod queue;
mod reader;
mod reads;
mod reconcile;
mod records;
mod registry;
mod resumption;
mod review;
mod status_query;
mod storage;
mod summary;
#[cfg(test)]
mod tests;
mod waiting;
mod withdrawal;

pub use action::Action;
pub use claims::{KeyStatus, NoResult};
pub use config::Config;
pub use draft::{Admitted, Conclusion, Draft};
pub use error::{Error, ErrorCode, Result};
pub use exit_code::ExitCode;
pub use files::{MAX_ARTIFACT_MEBIBYTES, read_file};
pub use filing::Filed;
pub use gate::Outcome;
pub use ledger::Ledger;
pub use listing::{AuditStep, ListOptions, RecordPage, ReportEntry};
pub use moving::Moved;
pub use offline::{
    BundleFiles, ExportFiles, KeyOptions, KeyPair, check_bundle, generate_key, review_export, sign_decision,
    verify_export,
};
pub use outcome::{ActionOutcome, Recorded, Unfinished};
pub use perform::Start;
pub use queue::QueueEntry;
pub use reader::{Reader, RemoteLedger};
pub use reads::{ReadOptions, ReadTurn};
pub use records::{ExportOptions, RecordOptions};
pub use registry::{EnrolOptions, Enrolled};
pub use resumption::ResumeOptions;
pub use review::ReviewOptions;
pub use storage::{Event, Incident, QueueReason, State};
pub use summary::{RecordStatus, StoredRecord, VerifiedRecord, WithdrawnKey};
pub use waiting::Waiting;
pub use withdrawal::WithdrawOptions;
