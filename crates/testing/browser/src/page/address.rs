//! Which document a call is for.

use std::time::Duration;

use readyproof_redact::Redactor;
use readyproof_steps::{Target, words::cut_between_words};

#[derive(Clone)]
pub struct PageAddress {
    pub context_id: String,
    pub tab: TabChoice,
    /// `<iframe>` elements, outermost first. With none, it is the tab's own document.
    pub frames: Vec<Target>,
    /// The deadline of each call, in place of the runtime's `pageTimeoutMs`.
    pub timeout: Option<Duration>,
    /// Applied to a snapshot or a text before it is searched or cut.
    pub redactor: Option<Redactor>,
    /// `fill` then refuses a field in a document of any other origin.
    pub origins_for_text: Option<Vec<String>>,
    /// A target must then match exactly one element, by its whole name.
    pub is_replay: bool,
}

#[derive(Clone)]
pub enum TabChoice {
    /// The session's own tab, which opens on first use.
    Main,
    /// The one that was last opened or chosen. It is what a person would be looking at.
    Front,
    Id(String),
}

impl PageAddress {
    /// The tab's own document, with the runtime's deadline.
    pub fn new(context_id: &str, tab: TabChoice) -> Self {
        Self {
            context_id: context_id.into(),
            tab,
            frames: Vec::new(),
            timeout: None,
            redactor: None,
            origins_for_text: None,
            is_replay: false,
        }
    }
}

const MAX_URL_CHARACTERS: usize = 500;
const MAX_TITLE_CHARACTERS: usize = 200;

/// A page's URL and title, as an agent is told them.
pub(super) fn describe_page(url: &str, title: &str) -> String {
    // Half a secret would escape the redactor, so a long URL loses its whole query.
    let url = match url.split_once(['?', '#']) {
        Some((start, _)) if url.len() > MAX_URL_CHARACTERS => format!("{start}…"),
        _ => url.into(),
    };
    let url = cut_between_words(&url, MAX_URL_CHARACTERS);
    let title = cut_between_words(title, MAX_TITLE_CHARACTERS);
    if title.is_empty() { url } else { format!("{url} {}", serde_json::json!(title)) }
}
