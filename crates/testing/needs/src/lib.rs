//! What scenarios need: accounts, roles, data and tools.
//!
//! - `declare` reads and checks the declarations, and compiles them into ordinary hooks and bindings. It does no I/O.
//! - `supply` makes, sees and removes them, and keeps the record of what is owed.
//! - `worker` is all that a worker is handed of them.
//! - [`NeedsRun`] answers those hooks and bindings in a run.

mod declare;
mod health;
mod host;
mod run;
mod supply;
mod trace;
mod watch;
mod worker;

pub use declare::{Action, Actions, Compiled, Fault, MECHANISM, Need, Needs, Surroundings, placeholders_in};
pub use host::NeedsHost;
pub use run::NeedsRun;
pub use supply::{Debt, FunctionCall, Functions, Setting, SweepResult, count_owed, sweep};
pub use worker::common_tools;
