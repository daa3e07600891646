//! Screenshots that are fit to show. A picture cannot be redacted, so there is none of a page that shows a secret.

use std::time::Duration;

use futures::future::join_all;
use readyproof_redact::Redactor;
use readyproof_steps::Step;

use super::ActivityLog;
use crate::{
    open_contexts::find_context,
    page::{Output, Page, PageAddress, TabChoice},
};

/// For each call. Cleanup waits for them, and the page may be what has hung.
const TIMEOUT: Duration = Duration::from_secs(3);
const UNREADABLE: &str = "the page did not answer";

pub struct Picture {
    pub role: String,
    /// The error says why there is none.
    pub png: Result<Vec<u8>, &'static str>,
}

impl ActivityLog {
    /// One for each open context that shows something of the application.
    pub async fn take_pictures(&self, redactor: &Redactor) -> Vec<Picture> {
        let contexts = self.0.lock().contexts.clone();
        let pictures = contexts.into_iter().map(|(role, context_id)| async move {
            let page = page_in_front(&context_id).await?;
            Some(Picture { role, png: page.screenshot_without_secrets(redactor).await })
        });
        join_all(pictures).await.into_iter().flatten().collect()
    }
}

/// It opens no tab.
async fn page_in_front(context_id: &str) -> Option<Page> {
    let context = find_context(context_id).ok()?;
    let tab = context.read_tabs(|tabs| {
        let id = tabs.front().or(context.main_tab.get())?;
        tabs.frame(id)?.is_on_the_web.then(|| id.clone())
    })?;
    Page::at(PageAddress { timeout: Some(TIMEOUT), ..PageAddress::new(context_id, TabChoice::Id(tab)) }).ok()
}

/// Whether the session's own tab shows a secret, or cannot be read. It is false for a context that is not ours.
pub async fn may_show_secret(context_id: &str, redactor: &Redactor) -> bool {
    let address = PageAddress { timeout: Some(TIMEOUT), ..PageAddress::new(context_id, TabChoice::Main) };
    let Ok(page) = Page::at(address) else { return false };
    page.is_on_the_web().await && page.require_no_secret(redactor).await.is_err()
}

impl Page {
    /// The error says why there is none.
    pub async fn screenshot_without_secrets(&self, redactor: &Redactor) -> Result<Vec<u8>, &'static str> {
        let Ok(Output::Png(png)) = self.perform(&Step::Screenshot { target: None }).await else {
            return Err(UNREADABLE);
        };
        self.require_no_secret(redactor).await?;
        Ok(png)
    }

    /// A snapshot has what fields hold, but cuts long names and rows short. The text has those whole.
    pub async fn require_no_secret(&self, redactor: &Redactor) -> Result<(), &'static str> {
        let snapshot = self.read_whole(&Step::Snapshot { target: None, search: None, part: None }).await?;
        require_none_in(&snapshot, redactor)?;
        self.require_no_secret_in_text(redactor).await
    }

    /// For a caller that has looked at the snapshot itself.
    pub async fn require_no_secret_in_text(&self, redactor: &Redactor) -> Result<(), &'static str> {
        require_none_in(&self.read_whole(&Step::ReadText { target: None, search: None, part: None }).await?, redactor)
    }

    async fn read_whole(&self, step: &Step) -> Result<String, &'static str> {
        match self.perform(step).await {
            Ok(Output::Text(text)) => Ok(text),
            _ => Err(UNREADABLE),
        }
    }
}

fn require_none_in(shown: &str, redactor: &Redactor) -> Result<(), &'static str> {
    if redactor.redact(shown) == shown { Ok(()) } else { Err("the page shows a secret") }
}
