//! Mouse and keyboard input, sent as real events once its element can take it.

use chromiumoxide::{
    Command,
    cdp::browser_protocol::input::{DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams, MouseButton},
};

use super::{
    call::{Call, Try, TryError},
    document::{Document, Embedding},
    elements::{Point, Query},
    keys::KeyPress,
};
use crate::{connection::CallError, error::Result};

impl Call<'_> {
    pub async fn click(&self, selector: &str) -> Result<()> {
        let document = self.retry(|| self.try_click(selector)).await?;
        self.wait_for_effects_of_input(&document).await
    }

    pub async fn fill(&self, selector: &str, text: &str) -> Result<()> {
        self.retry(|| self.try_fill(selector, text)).await
    }

    pub async fn press(&self, selector: &str, key: &str) -> Result<()> {
        let key = KeyPress::parse(key)?;
        let document = self.apply(selector, Query::Focus).await?;
        self.press_and_release(&document, key.down(), key.up()).await?;
        self.wait_for_effects_of_input(&document).await
    }

    pub async fn select(&self, selector: &str, option: &str) -> Result<()> {
        let document = self.apply(selector, Query::Select { option }).await?;
        self.wait_for_effects_of_input(&document).await
    }

    pub async fn set_checked(&self, selector: &str, wanted: bool) -> Result<()> {
        let was_checked: bool = self.ask_until_answered(selector, Query::IsChecked).await?;
        if was_checked == wanted {
            return Ok(());
        }
        self.click(selector).await?;
        self.retry(|| async {
            let is_checked: bool = self.ask(&self.document().await?, selector, Query::IsChecked).await?;
            if is_checked != wanted {
                return Err(TryError::WaitingFor(format!("`{selector}` to change when clicked")));
            }
            Ok(())
        })
        .await
    }

    /// Gives the document that was clicked in.
    async fn try_click(&self, selector: &str) -> Try<Document> {
        let document = self.document().await?;
        let Point { x, y } = self.click_point(&document, selector).await?;
        let hover = DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, x, y);
        // Not awaited: Chromium holds a move back until the next frame, unless a press follows it.
        self.context.connection.notify(Some(&document.session), hover);
        let left_button = |kind| DispatchMouseEventParams {
            button: Some(MouseButton::Left),
            click_count: Some(1),
            ..DispatchMouseEventParams::new(kind, x, y)
        };
        let press = left_button(DispatchMouseEventType::MousePressed);
        let release = left_button(DispatchMouseEventType::MouseReleased);
        self.press_and_release(&document, press, release).await?;
        self.confirm_landed(&document, selector).await?;
        Ok(document)
    }

    async fn try_fill(&self, selector: &str, text: &str) -> Try<()> {
        let document = self.document().await?;
        // A list or a date picker is filled by the query itself. In any other field, it selects the old text.
        let needs_typing: bool = self.ask(&document, selector, Query::PrepareFill { text }).await?;
        if !needs_typing {
            return Ok(());
        }
        if text.is_empty() {
            let delete = KeyPress::parse("Delete")?;
            return Ok(self.press_and_release(&document, delete.down(), delete.up()).await?);
        }
        self.context.connection.call(Some(&document.session), InsertTextParams::new(text)).await?;
        self.confirm_landed(&document, selector).await
    }

    /// Repeats a query that acts on its element until it has done so. Gives the element's document.
    async fn apply(&self, selector: &str, query: Query<'_>) -> Result<Document> {
        self.retry(|| async {
            let document = self.document().await?;
            self.ask::<()>(&document, selector, query).await?;
            Ok(document)
        })
        .await
    }

    /// The point is in the viewport of the document's session, where the click is sent. It is
    /// checked against every embedding document too, since any of them can cover the frame.
    async fn click_point(&self, document: &Document, selector: &str) -> Try<Point> {
        let mut point = self.ask(document, selector, Query::ClickPoint).await?;
        let mut session_point = point;
        let mut inner = document;
        while let Some(Embedding { parent, selector: frame_selector }) = inner.embedding.as_deref() {
            point = self.ask(parent, frame_selector, Query::PointInParent { point }).await?;
            if parent.session == document.session {
                session_point = point;
            }
            inner = parent;
        }
        Ok(session_point)
    }

    async fn press_and_release<C: Command>(&self, document: &Document, press: C, release: C) -> Result<()> {
        for event in [press, release] {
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
