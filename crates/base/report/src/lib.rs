//! Renders results as JUnit XML and as one HTML page. Whatever it is given stays text.

mod html;
mod junit;

pub use html::html;
pub use junit::{Case, CaseStatus, junit};
