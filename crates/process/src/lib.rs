//! This process and its surroundings: one snapshot of its environment, children and temporary
//! folders that go with it however it ends, and files that are never left half written.

mod environment;
mod files;
mod launcher;
mod state;
mod supervised;
mod text;
mod watchdog;

pub use environment::{Environment, EnvironmentSources, Variables};
pub use files::{Readers, create_private_folder, open_private, open_regular, read_at_most, write_whole};
pub use launcher::Launcher;
pub use state::StateFolder;
pub use supervised::{Reaped, Supervised, TempDir, private_folder};
pub use text::{LineError, read_text};
pub use watchdog::{LastWords, Watchdog};
