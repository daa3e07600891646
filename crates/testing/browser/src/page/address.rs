//! Which document a call is for.

use std::time::Duration;

#[derive(Clone)]
pub struct PageAddress {
    pub context_id: String,
    pub tab: TabChoice,
    /// Selectors of `<iframe>` elements, outermost first. With none, it is the tab's own document.
    pub frames: Vec<String>,
    /// The deadline of each call, in place of the runtime's `pageTimeoutMs`.
    pub timeout: Option<Duration>,
}

#[derive(Clone)]
pub enum TabChoice {
    /// The session's own tab, which opens on first use.
    Main,
    /// The newest popup while one is open, and otherwise the main tab. It is what a person would be looking at.
    Front,
    Id(String),
}

impl PageAddress {
    /// The tab's own document, with the runtime's deadline.
    pub fn new(context_id: &str, tab: TabChoice) -> Self {
        Self { context_id: context_id.into(), tab, frames: Vec::new(), timeout: None }
    }
}
