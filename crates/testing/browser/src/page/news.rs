//! Tells an agent what its step brought about, so that it seldom needs another call to find out.

use std::time::Duration;

use tokio::time::{self, Instant};

use super::{
    address::describe_page,
    call::{Call, Try, TryError},
    document::Document,
    status::Status,
};
use crate::{data_requests::report_requests, downloads::State, error::Result};

/// How long the requests and downloads that a step set going are waited for.
const SETTLING_TIME: Duration = Duration::from_secs(2);
/// The same for a request that could change something. The next step might cancel it, or look before it has landed.
const CHANGING_TIME: Duration = Duration::from_secs(10);
/// For the page to read an answer that has just come, and act on it.
const ANSWER_TIME: Duration = Duration::from_millis(30);
const MAX_NOTICES: usize = 5;

impl Call<'_> {
    /// Call this before an action.
    pub async fn start_watching(&self) -> Result<()> {
        self.status_watch.lock().is_on = true;
        let tab = self.tab().await?;
        let is_new = self.context.update_tabs(|tabs| {
            tabs.data_requests.clear();
            tabs.watched_sessions.insert(tab.session.clone())
        });
        if is_new {
            self.context.connection.notify(Some(&tab.session), report_requests());
        }
        Ok(())
    }

    /// Waits for what a step set going, for a while, and then gives the state of the tab in front.
    pub async fn settle(&self) -> Result<Status> {
        let started = Instant::now();
        // Waiting in vain must not use up the call's own time, and so fail a step that worked.
        let is_within = |time: Duration| started.elapsed() < time.min(self.timeout() * 3 / 4);
        let is_busy = || {
            let (has_request, has_change) =
                self.context.read_tabs(|tabs| (!tabs.data_requests.is_empty(), tabs.data_requests.has_change()));
            (has_change && is_within(CHANGING_TIME))
                || ((has_request || self.context.downloads.is_starting()) && is_within(SETTLING_TIME))
        };
        let settling = self.retry(|| async {
            if is_busy() {
                let had_change = self.outwait(is_busy).await;
                // A replay's next step waits for what a read brings. After a change, the page may be about to leave.
                if had_change || !self.address.is_replay {
                    time::sleep(ANSWER_TIME).await;
                }
                self.status_watch.lock().forget();
            }
            let status = self.settle_for_reading().await?;
            if is_busy() {
                return Err(TryError::waiting_for("the page to finish loading"));
            }
            Ok(status)
        });
        let status = settling.await?;
        if !is_within(CHANGING_TIME) {
            self.context.update_tabs(|tabs| tabs.data_requests.give_up_on_changes());
        }
        Ok(status)
    }

    /// Says whether a request that could change something was under way meanwhile.
    async fn outwait(&self, is_busy: impl Fn() -> bool) -> bool {
        let mut had_change = false;
        loop {
            let changed = self.context.changed.notified();
            had_change |= self.context.read_tabs(|tabs| tabs.data_requests.has_change());
            if !is_busy() {
                return had_change;
            }
            time::timeout(ANSWER_TIME, changed).await.ok();
        }
    }

    /// Lets what is fading in appear. It does not wait for requests, which a page may make without end.
    pub async fn settle_for_reading(&self) -> Result<Status> {
        let deadline = Instant::now() + self.appearing_time();
        self.retry(|| async {
            let status = self.status(deadline.saturating_duration_since(Instant::now())).await?;
            if !status.is_settled() {
                return Err(TryError::waiting_for("the page to finish loading"));
            }
            Ok(status)
        })
        .await
    }

    /// Only animations that end within `patience` count.
    pub async fn status(&self, patience: Duration) -> Try<Status> {
        let document = Document::of_tab(self.tab().await?);
        self.require_arrived(&document.frame_id)?;
        let arrivals = self.arrivals_of(&document.frame_id);
        if let Some(status) = self.status_watch.lock().take(&document.frame_id, arrivals) {
            return Ok(status);
        }
        let status = self.call_script(&document, "status", [patience.as_millis()]).await?;
        self.require_arrived(&document.frame_id)?;
        Ok(self.status_watch.lock().without_notices(status))
    }

    /// A line for each thing that the agent has yet to hear of. The first says where it is, if that has changed.
    pub async fn news(&self, status: &Status) -> Result<Vec<String>> {
        let mut lines = self.tab_news().await?;
        let document_count = self.context.read_tabs(|tabs| tabs.top_document_count);
        let mut told = self.context.happenings.told.lock();
        if told.url != status.url || told.document_count != document_count {
            lines.push(format!("Now at {}", describe_page(&status.url, &status.title)));
            told.url = status.url.clone();
            told.document_count = document_count;
        }
        let notices = std::mem::take(&mut self.status_watch.lock().notices);
        lines.extend(notices.iter().take(MAX_NOTICES).map(|notice| format!("The page shows {notice}")));
        for origin in self.context.refused.list() {
            if told.refused_origins.insert(origin.clone()) {
                lines.push(format!("A request to {origin} was refused, since it is not among the allowed origins."));
            }
        }
        drop(told);
        lines.extend(self.browser_news());
        Ok(lines)
    }

    /// What the browser itself would have shown a person: dialogs, downloads and file choosers.
    pub fn browser_news(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for dialog in self.context.happenings.take_dialogs() {
            let message = serde_json::json!(dialog.message);
            lines.push(format!("The browser's {} dialog said {message}, and was accepted.", dialog.r#type));
        }
        for download in self.context.downloads.take_news() {
            let name = serde_json::json!(download.name);
            lines.push(match download.state {
                State::InProgress => format!("{name} is being downloaded."),
                State::Completed => {
                    format!("{name} was downloaded ({} bytes). `expect` can look into it.", download.bytes)
                }
                State::Canceled => format!("The download of {name} failed."),
            });
        }
        if self.context.happenings.file_chooser.lock().take().is_some() {
            lines.push("The page asked for a file. Give it one with `upload` on the same target.".into());
        }
        lines
    }

    async fn tab_news(&self) -> Result<Vec<String>> {
        let ids = self.tab_ids().await?;
        let current = self.tab().await?.id;
        let popups = &ids[1..];
        let known = std::mem::replace(&mut self.context.happenings.told.lock().popups, popups.to_vec());
        let mut lines = Vec::new();
        for (number, id) in (2..).zip(popups).filter(|(_, id)| !known.contains(id)) {
            let role = if *id == current { ", and is now the one to act on" } else { "" };
            lines.push(format!("A new tab opened as tab {number}{role}."));
        }
        if known.iter().any(|id| !popups.contains(id)) {
            lines.push("A tab closed.".into());
        }
        Ok(lines)
    }
}
