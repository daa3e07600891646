//! Mouse and keyboard input, sent as real events once its element can take it.

use chromiumoxide::{
    Command,
    cdp::browser_protocol::input::{
        DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType,
        InsertTextParams, MouseButton,
    },
    keys::{KeyDefinition, get_key_definition},
};
use serde::de::DeserializeOwned;

use super::{
    Page, Setback, Try,
    frames::Document,
    script::{Point, Query},
};
use crate::{
    connection::CallError,
    error::{Error, Result},
};

/// In the order of the protocol's modifier bits.
const MODIFIERS: [&str; 4] = ["Alt+", "Control+", "Meta+", "Shift+"];
const SHIFT: i64 = 8;

impl Page {
    pub(super) async fn click(&self, selector: &str) -> Result<()> {
        let clicked = self.until(|| async {
            let (document, Point { x, y }) = self.click_point(selector).await?;
            let button = |kind| DispatchMouseEventParams {
                button: Some(MouseButton::Left),
                click_count: Some(1),
                ..DispatchMouseEventParams::new(kind, x, y)
            };
            let hover = DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, x, y);
            // Not awaited: Chromium holds a move back until the next frame, unless a press follows it.
            self.context.connection().notify(Some(&document.session), hover);
            self.stroke(
                &document,
                button(DispatchMouseEventType::MousePressed),
                button(DispatchMouseEventType::MouseReleased),
            )
            .await?;
            self.confirm_landed(&document, selector).await.map(|()| document)
        });
        self.settle(&clicked.await?).await
    }

    pub(super) async fn fill(&self, selector: &str, text: &str) -> Result<()> {
        self.until(|| async {
            let document = self.document().await?;
            match (self.ask(&document, selector, Query::PrepareFill { text }).await?, text) {
                (false, _) => Ok(()),
                (true, "") => Ok(self.type_key(&document, key_chord("Delete")?).await?),
                (true, _) => {
                    self.context.connection().call(Some(&document.session), InsertTextParams::new(text)).await?;
                    self.confirm_landed(&document, selector).await
                }
            }
        })
        .await
    }

    pub(super) async fn press(&self, selector: &str, key: &str) -> Result<()> {
        let chord = key_chord(key)?;
        let (document, ()) = self.prepare(selector, Query::Focus).await?;
        self.type_key(&document, chord).await?;
        self.settle(&document).await
    }

    pub(super) async fn select(&self, selector: &str, option: &str) -> Result<()> {
        let (document, ()) = self.prepare(selector, Query::Select { option }).await?;
        self.settle(&document).await
    }

    pub(super) async fn check(&self, selector: &str, checked: bool) -> Result<()> {
        if self.query::<bool>(selector, Query::IsChecked).await? == checked {
            return Ok(());
        }
        self.click(selector).await?;
        self.until(|| async {
            let is_checked: bool = self.ask(&self.document().await?, selector, Query::IsChecked).await?;
            let awaited = || Setback::NotYet(Some(format!("`{selector}` to change when clicked")));
            (is_checked == checked).then_some(()).ok_or_else(awaited)
        })
        .await
    }

    async fn prepare<T: DeserializeOwned>(&self, selector: &str, query: Query<'_>) -> Result<(Document, T)> {
        self.until(|| async {
            let document = self.document().await?;
            let answer = self.ask(&document, selector, query).await?;
            Ok((document, answer))
        })
        .await
    }

    /// The point is in the viewport of the document's session, where the click is sent. It is
    /// checked against every embedding document too, since any of them can cover the frame.
    async fn click_point(&self, selector: &str) -> Try<(Document, Point)> {
        let document = self.document().await?;
        let mut point = self.ask(&document, selector, Query::ClickPoint).await?;
        let mut session_point = point;
        let mut inner = &document;
        while let Some((parent, frame_selector)) = inner.parent.as_deref() {
            point = self.ask(parent, frame_selector, Query::PointInParent { point }).await?;
            if parent.session == document.session {
                session_point = point;
            }
            inner = parent;
        }
        Ok((document, session_point))
    }

    async fn type_key(&self, document: &Document, (modifiers, key): (i64, &KeyDefinition)) -> Result<()> {
        let event = |kind| DispatchKeyEventParams {
            modifiers: Some(modifiers),
            key: Some(key.key.into()),
            code: Some(key.code.into()),
            windows_virtual_key_code: Some(key.key_code),
            ..DispatchKeyEventParams::new(kind)
        };
        let text = key.text.or((key.key.len() == 1).then_some(key.key)).filter(|_| modifiers & !SHIFT == 0);
        let down = match text {
            Some(text) => DispatchKeyEventParams { text: Some(text.into()), ..event(DispatchKeyEventType::KeyDown) },
            None => event(DispatchKeyEventType::RawKeyDown),
        };
        self.stroke(document, down, event(DispatchKeyEventType::KeyUp)).await
    }

    async fn stroke<C: Command>(&self, document: &Document, down: C, up: C) -> Result<()> {
        for event in [down, up] {
            match self.context.connection().call(Some(&document.session), event).await {
                // The input did its work: a sign-in popup or frame removes itself.
                Err(CallError::Refused(_)) if !self.context.read(|tabs| tabs.has_session(&document.session)) => break,
                result => result?,
            };
        }
        Ok(())
    }
}

/// Reads `Enter`, `a` or `Control+Shift+Tab` into modifier bits and a key.
fn key_chord(mut chord: &str) -> Result<(i64, &'static KeyDefinition)> {
    let mut modifiers = 0;
    while let Some((bit, rest)) = (0..).zip(MODIFIERS).find_map(|(bit, name)| Some((bit, chord.strip_prefix(name)?))) {
        modifiers |= 1 << bit;
        chord = rest;
    }
    let key = get_key_definition(if chord == "Space" { " " } else { chord }).ok_or_else(|| {
        Error::invalid("unknown key; name one key, such as `Enter` or `Control+a`, and use `fill` for text")
    })?;
    Ok((modifiers, key))
}
