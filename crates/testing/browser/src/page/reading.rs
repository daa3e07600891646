//! Reads what a page shows, with its frames: as text, as a snapshot, or as a picture.

use base64::{Engine, prelude::BASE64_STANDARD};
use chromiumoxide::cdp::browser_protocol::page::{CaptureScreenshotParams, Viewport};
use futures::{FutureExt, future::BoxFuture};
use readyproof_steps::{Part, Target};
use serde::Deserialize;

use super::{
    call::{Call, Try, TryError},
    document::{Document, Embedding},
    elements::{MarkedText, Point, Query, if_loaded},
};
use crate::error::{Error, Result};

/// Where our script leaves room for a frame.
const FRAME_MARK: char = '\0';

pub(super) struct ShownText {
    pub text: String,
    /// A frame could not be read yet.
    pub is_partial: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MarkedSnapshot {
    text: String,
    frames: Vec<SnapshotFrame>,
    next_number: u64,
}

#[derive(Deserialize)]
struct SnapshotFrame {
    held: usize,
    /// What its references start with.
    path: String,
    depth: usize,
}

impl Call<'_> {
    pub async fn text(&self, target: Option<&Target>) -> Result<String> {
        let read = || async {
            let (document, marked) = match target {
                Some(target) => self.ask(target, Query::Text).await?,
                None => {
                    let document = self.document().await?;
                    let marked = self.call_script(&document, "parsedPageText", [(); 0]).await?;
                    (document, marked)
                }
            };
            self.with_text_of_frames(&document, marked, false).await
        };
        Ok(self.retry(read).await?.text)
    }

    /// The future is boxed because frames make it recursive.
    pub fn page_text<'a>(&'a self, document: &'a Document, is_as_written: bool) -> BoxFuture<'a, Try<ShownText>> {
        async move {
            let marked = self.call_script(document, "pageText", [is_as_written]).await?;
            self.with_text_of_frames(document, marked, is_as_written).await
        }
        .boxed()
    }

    pub async fn with_text_of_frames(
        &self,
        document: &Document,
        marked: MarkedText,
        is_as_written: bool,
    ) -> Try<ShownText> {
        let mut pieces = marked.text.split(FRAME_MARK);
        let mut shown = ShownText { text: pieces.next().unwrap_or_default().into(), is_partial: false };
        for (held, piece) in marked.frames.into_iter().zip(pieces) {
            let inner = async { self.page_text(&self.enter_frame(document, held).await?, is_as_written).await };
            let inner = if_loaded(inner.await)?.unwrap_or(ShownText { text: String::new(), is_partial: true });
            shown.is_partial |= inner.is_partial;
            shown.text += &inner.text;
            shown.text += piece;
        }
        Ok(shown)
    }

    pub async fn snapshot(&self, target: Option<&Target>) -> Result<String> {
        self.retry(|| async {
            let last_reference = &mut self.context.reading.lock().await.last_reference;
            let Some(target) = target else {
                return self.page_snapshot(&self.document().await?, "", last_reference).await;
            };
            let frame_path = self.frame_path_of(target, last_reference).await?;
            let query = Query::Snapshot { frame_path: &frame_path, first_number: *last_reference + 1 };
            let (document, marked) = self.ask(target, query).await?;
            self.with_snapshots_of_frames(&document, marked, last_reference).await
        })
        .await
    }

    /// The references of the frames around a target, each followed by a slash.
    async fn frame_path_of(&self, target: &Target, last_reference: &mut u64) -> Try<String> {
        let (document, _): (_, usize) = self.ask(target, Query::Locate).await?;
        let mut path = String::new();
        let mut inner = &document;
        // References start from the call's own document, which may itself be a frame.
        let own_frame_id = self.document().await?.frame_id;
        while let Some(Embedding { parent, held }) =
            inner.embedding.as_deref().filter(|_| inner.frame_id != own_frame_id)
        {
            let parameters = ([Part::Held(*held)], *last_reference + 1);
            let number: u64 = self.call_script(parent, "referenceOf", parameters).await?;
            *last_reference = number.max(*last_reference);
            path = format!("{number}/{path}");
            inner = parent;
        }
        Ok(path)
    }

    /// The future is boxed because frames make it recursive.
    fn page_snapshot<'a>(
        &'a self,
        document: &'a Document,
        frame_path: &'a str,
        last_reference: &'a mut u64,
    ) -> BoxFuture<'a, Try<String>> {
        async move {
            let parameters = (frame_path, *last_reference + 1);
            let marked = self.answer_of(document, "pageSnapshot", parameters).await?.about_page()?;
            self.with_snapshots_of_frames(document, marked, last_reference).await
        }
        .boxed()
    }

    async fn with_snapshots_of_frames(
        &self,
        document: &Document,
        marked: MarkedSnapshot,
        last_reference: &mut u64,
    ) -> Try<String> {
        *last_reference = marked.next_number - 1;
        let mut pieces = marked.text.split(FRAME_MARK);
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (SnapshotFrame { held, path, depth }, piece) in marked.frames.into_iter().zip(pieces) {
            let inner =
                async { self.page_snapshot(&self.enter_frame(document, held).await?, &path, last_reference).await };
            let inner = match if_loaded(inner.await)? {
                Some(inner) if inner.is_empty() => "(empty)".into(),
                Some(inner) => inner,
                None => "(still loading)".into(),
            };
            let indent = " ".repeat(depth);
            text += &indent;
            text += &inner.replace('\n', &format!("\n{indent}"));
            text += piece;
        }
        Ok(text)
    }

    /// A PNG of the viewport, or of the target.
    pub async fn screenshot(&self, target: Option<&Target>) -> Result<Vec<u8>> {
        let capture = || async {
            let clip = match target {
                Some(target) => Some(self.area_of(target).await?),
                None => None,
            };
            let command = CaptureScreenshotParams { clip, ..Default::default() };
            Ok(self.context.connection.call(Some(&self.tab().await?.session), command).await?)
        };
        let encoded = String::from(self.retry(capture).await?.data);
        BASE64_STANDARD.decode(encoded).map_err(|_| Error::page_failed("Chromium sent an unreadable screenshot"))
    }

    /// The part of the tab's page that the target takes up, as far as that is in view.
    async fn area_of(&self, target: &Target) -> Try<Viewport> {
        let (document, mut corners): (_, [Point; 2]) = self.ask(target, Query::Corners).await?;
        let mut inner = &document;
        while let Some(Embedding { parent, held }) = inner.embedding.as_deref() {
            corners = self.ask_about_held(parent, *held, target, Query::CornersInParent { corners }).await?;
            inner = parent;
        }
        let [left, top, width, height]: [f64; 4] =
            self.value_of(inner, "[scrollX, scrollY, innerWidth, innerHeight]").await?;
        let [start, end] = corners.map(|Point { x, y }| Point { x: x.clamp(0.0, width), y: y.clamp(0.0, height) });
        if end.x - start.x < 1.0 || end.y - start.y < 1.0 {
            return Err(TryError::WaitingFor(format!("`{target}` to come into view")));
        }
        Ok(Viewport {
            x: left + start.x,
            y: top + start.y,
            width: end.x - start.x,
            height: end.y - start.y,
            scale: 1.0,
        })
    }
}
