//! The live evidence chain: a gate in front of every action, and a ledger behind it.
//!
//! There are two databases. The *journal* is the gate's own memory: claims, denials, incidents and
//! the outbox. The *store* holds records, reviews and artifacts. They are apart so that the gate can
//! still remember, and still refuse, while the store is down.

mod authority;
mod claims;
mod config;
mod database;
mod error;
mod evaluation;
mod gate;
mod incident;
mod inputs;
mod journal;
mod key_files;
mod ledger;
mod operation;
mod outbox;
mod reads;
mod review;
mod store;
mod waiting;

pub use claims::State;
pub use config::Config;
pub use error::Error;
pub use gate::{Action, Admitted, Outcome};
pub use inputs::parse_json;
pub use ledger::Ledger;
pub use operation::perform_offline;
pub use outbox::{Draft, Filed};
pub use waiting::Waiting;
