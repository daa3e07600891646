//! Keyboard input, and the controls that need no typing.

use chromiumoxide::Command;
use readyproof_steps::{ScrollTo, Target};
use serde::Deserialize;

use super::{
    call::{Call, TryError},
    document::Document,
    elements::Query,
    keys::KeyPress,
};
use crate::{connection::CallError, error::Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Checkbox {
    pub held: usize,
    pub is_checked: bool,
}

impl Call<'_> {
    pub async fn press(&self, target: Option<&Target>, key: &str) -> Result<()> {
        let key = KeyPress::parse(key)?;
        let document = match target {
            Some(target) => self.ask_until_answered::<()>(target, Query::Focus).await?.0,
            None => self.retry(|| self.document()).await?,
        };
        // If the document has gone, the input says so.
        self.call_script::<()>(&document, "watchTimers", [(); 0]).await.ok();
        self.send_input(&document, [key.down(), key.up()]).await?;
        self.note_typing(&document);
        self.let_page_react(&document).await
    }

    pub async fn select(&self, target: &Target, option: &str) -> Result<()> {
        let (document, ()) = self.ask_until_answered(target, Query::Select { option }).await?;
        self.let_page_react(&document).await
    }

    /// Waits until a checkbox that has been clicked is as it should be.
    pub async fn wait_until_checked(&self, target: &Target, was: (&Document, usize), wanted: bool) -> Result<()> {
        let (document, held) = was;
        self.retry(|| async {
            // Ticking a box can change its label, and a page may also draw the box anew.
            let checkbox: Checkbox = match self.ask_about_held(document, held, target, Query::IsChecked).await {
                Ok(checkbox) => checkbox,
                Err(_) => self.ask(target, Query::IsChecked).await?.1,
            };
            if checkbox.is_checked != wanted {
                return Err(TryError::WaitingFor(format!("`{target}` to change when clicked")));
            }
            Ok(())
        })
        .await
    }

    /// Gives whether anything could move.
    pub async fn scroll(&self, target: Option<&Target>, to: Option<ScrollTo>) -> Result<bool> {
        match (target, to) {
            (Some(target), Some(to)) => Ok(self.ask_until_answered(target, Query::Scroll { to }).await?.1),
            (Some(target), None) => self.ask_until_answered::<()>(target, Query::ScrollIntoView).await.map(|_| true),
            (None, to) => {
                let to = to.unwrap_or(ScrollTo::Down);
                self.retry(|| async { self.call_script(&self.document().await?, "scrollPage", [to]).await }).await
            }
        }
    }

    /// Sends the events in order, each once the page has handled the one before.
    pub async fn send_input<C: Command>(&self, document: &Document, events: impl IntoIterator<Item = C>) -> Result<()> {
        self.status_watch.lock().forget();
        for event in events {
            match self.context.connection.call(Some(&document.session), event).await {
                Ok(_) => {}
                Err(error @ CallError::BrowserLost) => return Err(error.into()),
                // The input did its work: a sign-in popup or frame removes itself.
                Err(_) if !self.context.read_tabs(|tabs| tabs.has_session(&document.session)) => break,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}
