//! What must hold however this process ends: children and temporary folders go with it, and the
//! files that it keeps are never left half written.

mod files;
mod state;
mod supervised;

pub use files::{open_regular, read_at_most, write_whole};
pub use state::StateFolder;
pub use supervised::{Reaped, Supervised, TempDir, private_folder};
