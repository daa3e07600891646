//! A document in which scripts can run: a tab's own, or that of a frame inside it.

use super::call::Tab;

#[derive(Clone)]
pub(crate) struct Document {
    pub frame_id: String,
    pub session: String,
    /// Needed for a frame that shares its parent's session.
    pub script_context: Option<String>,
    /// `None` for a tab's own document.
    pub embedding: Option<Box<Embedding>>,
}

/// Where a frame stands.
#[derive(Clone)]
pub(crate) struct Embedding {
    pub parent: Document,
    /// The `<iframe>`, as the script of `parent` holds it.
    pub held: usize,
}

impl Document {
    pub(super) fn of_tab(tab: Tab) -> Self {
        Self { frame_id: tab.id, session: tab.session, script_context: None, embedding: None }
    }
}
