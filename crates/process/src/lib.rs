//! What must hold however this process ends: children and temporary folders go with it, and the
//! files that it keeps are never left half written.

mod state;
mod supervised;

pub use state::{StateFolder, write_whole};
pub use supervised::{Reaped, Supervised, TempDir, private_folder};
