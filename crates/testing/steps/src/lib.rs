//! The steps that can be taken in a page, as data: their arguments, their targets, their form as tools for
//! an agent, and the rules by which their results are judged.
//!
//! Nothing here does I/O. The browser crate performs them, for the page API and the bridge alike.

mod call;
mod expectation_text;
mod filled;
mod parts;
mod step;
mod target;
mod tool;
pub mod words;

pub use call::{Call, STEPS, Sought, first_argument};
pub use expectation_text::{is_sought, literals_in, split_check_blocks};
pub use filled::{FieldKind, holds_text};
pub use parts::{Paging, matching_lines};
pub use step::{Absent, Expectation, ScrollTo, Step};
pub use target::{Part, Target};
pub use tool::Tool;
