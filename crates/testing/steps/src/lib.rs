//! The steps that a worker can take, as data, and their form as tools for an agent.
//! Nothing here does I/O: the worker crate performs them.

mod step;
mod target;
mod tool;
pub mod words;

pub use step::Step;
pub use target::{Reference, Target};
pub use tool::Tool;
