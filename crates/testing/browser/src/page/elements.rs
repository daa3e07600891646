//! Finds a call's document and its target, through any frames on the way, and asks our script about it once.

use futures::{FutureExt, future::BoxFuture};
use readyproof_steps::{Part, ScrollTo, Target};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    call::{Call, Try, TryError},
    document::Document,
    script::{Answer, FrameToSearch},
};
use crate::error::{Error, Result};

/// The `QUERIES` and `ACTIONS` of `main.js`.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "name", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Query<'a> {
    Text,
    Snapshot { frame_path: &'a str, first_number: u64 },
    Locate,
    Lasting { is_for_action: bool, may_be_hidden: bool },
    Frame,
    IsChecked,
    Corners,
    CornersInParent { corners: [Point; 2] },
    PointInParent { point: Point },
    Aim,
    Hold,
    AimForDrop,
    PrepareClick { events: &'a [&'a str], must_show: bool },
    Focus,
    PrepareFill { text: &'a str },
    Select { option: &'a str },
    FileField,
    Scroll { to: ScrollTo },
    ScrollIntoView,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

/// A target, or what is left of it inside a frame.
#[derive(Clone, Copy)]
pub(super) struct Sought<'t> {
    /// For messages.
    pub target: &'t Target,
    pub parts: &'t [Part],
}

impl<'t> From<&'t Target> for Sought<'t> {
    fn from(target: &'t Target) -> Self {
        Self { target, parts: target.parts() }
    }
}

/// What `expect` asks of every match.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wants {
    pub wants_text: bool,
    /// In the case that the page wrote, and not the one that a style gives it.
    pub is_as_written: bool,
    pub must_be_one: bool,
}

#[derive(Default)]
pub(super) struct Observed {
    pub matches: Vec<(Document, Match)>,
    /// A frame that might hold more could not be read yet.
    pub is_partial: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Match {
    #[serde(flatten)]
    pub text: MarkedText,
    /// `None` for a secret too.
    pub value: Option<String>,
    pub option_value: Option<String>,
    pub is_checked: Option<bool>,
}

/// Shown text, with a mark in place of each frame's own.
#[derive(Deserialize)]
pub(super) struct MarkedText {
    pub text: String,
    pub frames: Vec<usize>,
}

impl Call<'_> {
    /// A document that is about to be replaced is not handed out, so no call reads a stale page.
    pub async fn document(&self) -> Try<Document> {
        let mut document = Document::of_tab(self.tab().await?);
        self.require_arrived(&document.frame_id)?;
        for frame in &self.address.frames {
            let (parent, held) = self.ask_in(document, frame.into(), Query::Frame).await?;
            document = self.enter_frame(&parent, held).await?;
        }
        Ok(document)
    }

    /// The document, once all of its HTML has been read.
    pub async fn parsed_document(&self) -> Try<Document> {
        self.document_when("document.readyState !== 'loading'").await
    }

    /// The document, once its images and other resources have loaded too.
    pub async fn loaded_document(&self) -> Try<Document> {
        self.document_when("document.readyState === 'complete'").await
    }

    async fn document_when(&self, condition: &str) -> Try<Document> {
        let document = self.document().await?;
        if self.value_of(&document, condition).await? {
            Ok(document)
        } else {
            Err(TryError::waiting_for("the page to finish loading"))
        }
    }

    /// Also gives the document that the target is in.
    pub async fn ask<T: DeserializeOwned>(&self, target: &Target, query: Query<'_>) -> Try<(Document, T)> {
        self.ask_in(self.document().await?, target.into(), query).await
    }

    /// Waits for the target across navigations.
    pub async fn ask_until_answered<T: DeserializeOwned>(
        &self,
        target: &Target,
        query: Query<'_>,
    ) -> Result<(Document, T)> {
        self.retry(|| self.ask(target, query)).await
    }

    /// Asks about an element that an earlier answer held on to. Messages speak of it as `target`.
    pub async fn ask_about_held<T: DeserializeOwned>(
        &self,
        document: &Document,
        held: usize,
        target: &Target,
        query: Query<'_>,
    ) -> Try<T> {
        let sought = Sought { target, parts: &[Part::Held(held)] };
        Ok(self.ask_in(document.clone(), sought, query).await?.1)
    }

    async fn ask_in<T: DeserializeOwned>(
        &self,
        mut document: Document,
        mut sought: Sought<'_>,
        query: Query<'_>,
    ) -> Try<(Document, T)> {
        loop {
            let function = if matches!(query, Query::Lasting { .. }) { "lastingTarget" } else { "ask" };
            match self.answer_of(&document, function, (sought.parts, query)).await? {
                Answer::Done(value) => return Ok((document, value)),
                Answer::InFrames(frames) => (document, sought) = self.choose_frame(&document, sought, frames).await?,
                other => return Err(as_error(other, sought.target)),
            }
        }
    }

    /// The one frame of several in which the target is.
    async fn choose_frame<'t>(
        &self,
        parent: &Document,
        sought: Sought<'t>,
        frames: Vec<FrameToSearch>,
    ) -> Try<(Document, Sought<'t>)> {
        let rest_in = |frame: &FrameToSearch| Sought { parts: &sought.parts[frame.first_part..], ..sought };
        if let [only] = &frames[..] {
            return Ok((self.enter_frame(parent, only.held).await?, rest_in(only)));
        }
        let mut holders = Vec::new();
        for frame in &frames {
            let Some(document) = if_loaded(self.enter_frame(parent, frame.held).await)? else { continue };
            if !self.observe(&document, rest_in(frame), Wants::default()).await?.matches.is_empty() {
                holders.push((document, rest_in(frame)));
            }
        }
        let target = sought.target;
        if holders.len() > 1 && target.is_by_name() {
            let problem = format!("`{target}` matches in {} frames; name one, as in `iframe \"…\" >>`", holders.len());
            return Err(Error::page_failed(problem).into());
        }
        holders.into_iter().next().ok_or_else(|| TryError::WaitingFor(format!("`{target}` to appear")))
    }

    /// Every shown match, in the document and in its frames. The future is boxed because frames make it recursive.
    pub fn observe<'a>(
        &'a self,
        document: &'a Document,
        sought: Sought<'a>,
        wants: Wants,
    ) -> BoxFuture<'a, Try<Observed>> {
        #[derive(Deserialize)]
        struct Found {
            matches: Vec<Match>,
            frames: Vec<FrameToSearch>,
        }
        async move {
            let found: Found = match self.answer_of(document, "observe", (sought.parts, wants)).await? {
                Answer::Done(found) => found,
                other => return Err(as_error(other, sought.target)),
            };
            let matches = found.matches.into_iter().map(|each| (document.clone(), each)).collect();
            let mut observed = Observed { matches, is_partial: false };
            for FrameToSearch { held, first_part } in found.frames {
                let rest = Sought { parts: &sought.parts[first_part..], ..sought };
                let inner = async { self.observe(&self.enter_frame(document, held).await?, rest, wants).await };
                let inner = if_loaded(inner.await)?.unwrap_or(Observed { matches: Vec::new(), is_partial: true });
                observed.matches.extend(inner.matches);
                observed.is_partial |= inner.is_partial;
            }
            Ok(observed)
        }
        .boxed()
    }
}

/// `None` for a frame that cannot be read yet. One slow frame must not hold up the page around it.
pub(super) fn if_loaded<T>(read: Try<T>) -> Try<Option<T>> {
    match read {
        Ok(value) => Ok(Some(value)),
        Err(TryError::WaitingFor(_) | TryError::Interrupted) => Ok(None),
        Err(failed) => Err(failed),
    }
}

fn as_error<T>(answer: Answer<T>, target: &Target) -> TryError {
    match answer {
        Answer::Waiting(need) => TryError::WaitingFor(format!("`{target}` to {need}")),
        Answer::Unfit(problem) => Error::page_failed(format!("`{target}` {problem}")).into(),
        Answer::Ambiguous { count, matches } => {
            let more = if count > matches.len() { "; …" } else { "" };
            let matches = matches.join("; ");
            let advice = "Narrow it with `>>`, or use a reference";
            Error::page_failed(format!("`{target}` matches {count} elements: {matches}{more}. {advice}")).into()
        }
        Answer::Done(_) | Answer::InFrames(_) => TryError::Interrupted,
    }
}
