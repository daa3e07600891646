//! The journal and the store, in SQLite. The rules above see only typed rows, and no SQL.

mod claims;
mod database;
mod events;
mod facts;
mod incidents;
mod journal;
mod outbox;
mod owners;
mod reads;
mod spending;
mod store;

pub use claims::{Claim, NewClaim, State};
pub use events::{Event, NewEvent};
pub use facts::Fact;
pub use incidents::{Incident, StoredIncident};
pub use journal::{Journal, JournalFile};
pub use outbox::{SignedRecord, fits_in_outbox};
pub use owners::Owners;
pub use reads::{QueueReason, ReadAttempts};
pub use store::{Entry, EntryKind, Store};
