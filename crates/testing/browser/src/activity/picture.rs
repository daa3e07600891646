//! Screenshots of what an attempt's contexts show when something has failed.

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
            Some(Picture { role, png: capture(&page, redactor).await })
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

async fn capture(page: &Page, redactor: &Redactor) -> Result<Vec<u8>, &'static str> {
    const UNREADABLE: &str = "the page did not answer";
    let Ok(Output::Png(png)) = page.perform(&Step::Screenshot { target: None }).await else { return Err(UNREADABLE) };
    match page.perform(&Step::Snapshot { target: None, search: None, part: None }).await {
        Ok(Output::Text(text)) if redactor.redact(&text) == text => Ok(png),
        Ok(_) => Err("the page shows a secret"),
        Err(_) => Err(UNREADABLE),
    }
}
