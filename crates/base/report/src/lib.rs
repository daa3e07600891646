//! Renders results as JUnit XML and as HTML pages. Whatever it is given stays text.

mod html;
mod junit;

pub use html::{html, trace_html};
pub use junit::{Case, CaseStatus, junit};
