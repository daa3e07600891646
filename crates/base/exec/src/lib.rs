//! This process and the programs that it runs: one snapshot of the environment, what a command is
//! given of it, child processes that cannot outlive us, their private log, and their confinement.

mod access;
mod ancestry;
mod command;
mod confine;
mod environment;
mod forked;
mod launcher;
mod log;
mod supervised;
mod watchdog;

pub use access::Access;
pub use ancestry::is_set_here_or_above;
pub use command::{Finished, Invocation, MAX_OUTPUT_BYTES, find_program};
pub use confine::{Confinement, Protected, Traffic, View};
pub use environment::{Environment, EnvironmentSources, Variables};
pub use forked::{Allowance, Lines, last_line_of_fork};
pub use launcher::Launcher;
pub use log::PrivateLog;
pub use supervised::{Reaped, Supervised, TempDir, private_folder, private_folder_in, socket_folder};
pub use watchdog::{LastWords, Watchdog};
