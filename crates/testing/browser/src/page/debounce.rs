//! Pauses after typing for as long as the page itself does. `debounce.js` notes how long that is.

use std::time::Duration;

use readyproof_steps::Step;
use tokio::time;

use super::{call::Call, document::Document};
use crate::error::Result;

/// For a timer that is due to have run.
const MARGIN: Duration = Duration::from_millis(20);

impl Call<'_> {
    pub fn note_typing(&self, document: &Document) {
        *self.context.happenings.typed_in.lock() = Some(document.clone());
    }

    /// More typing, and reading, need not wait.
    pub async fn pause_after_typing(&self, next: &Step) -> Result<()> {
        if next.reads_page() || matches!(next, Step::Fill { .. }) {
            return Ok(());
        }
        let Some(document) = self.context.happenings.typed_in.lock().take() else { return Ok(()) };
        // A document that has gone has nothing left to do.
        let Ok(Some(ms)) = self.call_script(&document, "timeToLastDebounce", [(); 0]).await else { return Ok(()) };
        time::sleep(Duration::from_millis(ms) + MARGIN).await;
        // It may be saving what was typed.
        if self.status_watch.lock().is_on {
            self.settle().await?;
        }
        Ok(())
    }
}
