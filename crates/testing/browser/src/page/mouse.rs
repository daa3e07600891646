//! Mouse input, sent as real events once its element can take it.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventType, DispatchMouseEventParams,
    DispatchMouseEventType::{self, MouseMoved, MousePressed, MouseReleased},
    MouseButton, SetInterceptDragsParams,
};
use readyproof_steps::Target;
use serde::Deserialize;

use super::{
    call::{Call, Try, TryError},
    document::{Document, Embedding},
    elements::{Point, Query},
    input::Checkbox,
};
use crate::error::{Error, Result};

/// Far enough for a page to take a move for the start of a drag.
const DRAG_START_PIXELS: f64 = 12.0;
const DRAG_MOVES: u8 = 5;

#[derive(Clone, Copy, Default)]
pub(super) struct Clicks {
    pub is_double: bool,
    pub is_right: bool,
}

impl Call<'_> {
    pub async fn click(&self, target: &Target, clicks: Clicks) -> Result<()> {
        let document = self.retry(|| self.try_click(target, clicks)).await?;
        self.wait_for_effects_of_input(&document).await
    }

    pub async fn set_checked(&self, target: &Target, wanted: bool) -> Result<()> {
        let (document, checkbox): (_, Checkbox) = self.ask_until_answered(target, Query::IsChecked).await?;
        if checkbox.is_checked == wanted {
            // A reference that now means another box is refused, even if there is nothing to do.
            return self.ask_until_answered::<()>(target, Query::ScrollIntoView).await.map(drop);
        }
        self.click(target, Clicks::default()).await?;
        self.wait_until_checked(target, (&document, checkbox.held), wanted).await
    }

    pub async fn hover(&self, target: &Target) -> Result<()> {
        let (document, point) = self.retry(|| self.aim(target)).await?;
        self.send_input(&document, [mouse(MouseMoved, point)]).await?;
        self.let_page_react(&document).await
    }

    pub async fn drag(&self, target: &Target, to: &Target) -> Result<()> {
        // Both must be there before the button goes down. The place to drop is noted while nothing has moved.
        let (to_document, _) = self.retry(|| self.aim(to)).await?;
        let (_, destination) = self.retry(|| self.ask(to, Query::Hold)).await?;
        let (document, start) = self.retry(|| self.aim(target)).await?;
        if document.session != to_document.session {
            return Err(Error::page_failed(format!("`{target}` cannot be dragged into a frame of another site")));
        }
        let session = Some(document.session.as_str());
        self.context.happenings.drag.lock().take();
        self.context.connection.call(session, SetInterceptDragsParams::new(true)).await?;

        let lifted = Point { x: start.x + DRAG_START_PIXELS, y: start.y + DRAG_START_PIXELS };
        let halfway = between(start, lifted, 0.5);
        let pick_up = [
            mouse(MouseMoved, start),
            held_down(MousePressed, start),
            held_down(MouseMoved, halfway),
            held_down(MouseMoved, lifted),
        ];
        self.send_input(&document, pick_up).await?;
        self.next_frame(&document).await;
        let aim_at_destination = || async {
            let point = self.ask_about_held(&to_document, destination, to, Query::AimForDrop).await?;
            self.in_session(&to_document, point, to).await
        };
        let dropped = match self.retry(aim_at_destination).await {
            Ok(end) => self.carry_and_drop(&document, lifted, end).await,
            Err(error) => Err(error),
        };
        self.context.connection.notify(session, SetInterceptDragsParams::new(false));
        dropped?;
        self.let_page_react(&document).await
    }

    /// A page either follows the mouse itself, or has begun one of the browser's own drags.
    async fn carry_and_drop(&self, document: &Document, from: Point, end: Point) -> Result<()> {
        let mut has_entered = false;
        // The last move is made twice, since many pages act on a move only once they have seen the one before.
        for number in (1..=DRAG_MOVES).chain([DRAG_MOVES]) {
            let point = between(from, end, f64::from(number) / f64::from(DRAG_MOVES));
            match self.drag_event(DispatchDragEventType::DragOver, point) {
                // What lies on the way would take the dragged thing in, and move the place to drop it.
                Some(_) if number < DRAG_MOVES => continue,
                Some(over) => {
                    let enter = self.drag_event(DispatchDragEventType::DragEnter, point).filter(|_| !has_entered);
                    self.send_input(document, enter.into_iter().chain([over])).await?;
                    has_entered = true;
                }
                None => self.send_input(document, [held_down(MouseMoved, point)]).await?,
            }
            self.next_frame(document).await;
        }
        match self.drag_event(DispatchDragEventType::Drop, end) {
            Some(drop) => self.send_input(document, [drop]).await,
            None => {
                self.send_input(document, [DispatchMouseEventParams { buttons: None, ..held_down(MouseReleased, end) }])
                    .await
            }
        }
    }

    /// `None` unless the page has begun one of the browser's own drags.
    fn drag_event(&self, kind: DispatchDragEventType, Point { x, y }: Point) -> Option<DispatchDragEventParams> {
        Some(DispatchDragEventParams::new(kind, x, y, self.context.happenings.drag.lock().clone()?))
    }

    async fn next_frame(&self, document: &Document) {
        // If the document has gone, the next input says so.
        self.call_script::<()>(document, "nextFrame", [(); 0]).await.ok();
    }

    /// Gives the document that was clicked in.
    async fn try_click(&self, target: &Target, clicks: Clicks) -> Try<Document> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Prepared {
            point: Point,
            is_showing: bool,
        }
        let (button, events) = if clicks.is_right {
            (MouseButton::Right, &["pointerdown", "mousedown", "contextmenu"])
        } else {
            (MouseButton::Left, &["pointerdown", "mousedown", "click"])
        };
        let query = Query::PrepareClick { events, must_show: target.is_by_name() };
        let (document, Prepared { point, is_showing }) = self.ask(target, query).await?;
        let point = self.in_session(&document, point, target).await?;
        // Not awaited: Chromium holds a move back until the next frame, unless a press follows it.
        self.context.connection.notify(Some(&document.session), mouse(MouseMoved, point));
        if !is_showing {
            return Err(TryError::WaitingFor(format!("`{target}` to be visible")));
        }
        let click = |count| {
            [MousePressed, MouseReleased].map(|kind| DispatchMouseEventParams {
                button: Some(button.clone()),
                click_count: Some(count),
                ..mouse(kind, point)
            })
        };
        let counts = if clicks.is_double { 1..=2 } else { 1..=1 };
        self.send_input(&document, counts.flat_map(click).collect::<Vec<_>>()).await?;
        match self.call_script(&document, "hasClickLanded", [(); 0]).await {
            // An interruption means that the click closed or replaced the document, so it did land.
            Ok(true) | Err(TryError::Interrupted) => Ok(document),
            Ok(false) => Err(TryError::WaitingFor(format!("`{target}` to stay put and take the input"))),
            Err(error) => Err(error),
        }
    }

    async fn aim(&self, target: &Target) -> Try<(Document, Point)> {
        let (document, point) = self.ask(target, Query::Aim).await?;
        let point = self.in_session(&document, point, target).await?;
        Ok((document, point))
    }

    /// Moves a point of the document into the viewport of its session, where input is sent. It is checked
    /// against every embedding document too, since any of them can cover the frame.
    async fn in_session(&self, document: &Document, mut point: Point, target: &Target) -> Try<Point> {
        let mut session_point = point;
        let mut inner = document;
        while let Some(Embedding { parent, held }) = inner.embedding.as_deref() {
            point = self.ask_about_held(parent, *held, target, Query::PointInParent { point }).await?;
            if parent.session == document.session {
                session_point = point;
            }
            inner = parent;
        }
        Ok(session_point)
    }
}

fn mouse(kind: DispatchMouseEventType, Point { x, y }: Point) -> DispatchMouseEventParams {
    DispatchMouseEventParams::new(kind, x, y)
}

/// With the left button down.
fn held_down(kind: DispatchMouseEventType, point: Point) -> DispatchMouseEventParams {
    let click_count = if kind == MouseMoved { None } else { Some(1) };
    DispatchMouseEventParams { button: Some(MouseButton::Left), buttons: Some(1), click_count, ..mouse(kind, point) }
}

fn between(from: Point, to: Point, fraction: f64) -> Point {
    Point { x: from.x + (to.x - from.x) * fraction, y: from.y + (to.y - from.y) * fraction }
}
