//! Finds the document that a call addresses: a tab's own, or that of a frame inside it.

use chromiumoxide::cdp::{browser_protocol::dom::DescribeNodeParams, js_protocol::runtime};
use readyproof_runner::ContextFault;
use serde::Deserialize;

use super::{Page, Setback, Tab, Try, script::Query};
use crate::error::Error;

#[derive(Clone)]
pub(super) struct Document {
    pub frame_id: String,
    pub session: String,
    /// Needed for a frame that shares its parent's session.
    pub world: Option<String>,
    /// The document that embeds this one, and the selector of the `<iframe>` in it.
    pub parent: Option<Box<(Document, String)>>,
}

impl Document {
    pub fn of_tab(tab: Tab) -> Self {
        Self { frame_id: tab.id, session: tab.session, world: None, parent: None }
    }
}

impl Page {
    /// A document that is about to be replaced is not handed out, so no call reads a stale page.
    pub(super) async fn document(&self) -> Try<Document> {
        let mut document = Document::of_tab(self.tab().await?);
        self.require_loaded(&document.frame_id)?;
        for selector in &self.address.frames {
            document = self.enter(document, selector).await?;
            self.require_loaded(&document.frame_id)?;
        }
        Ok(document)
    }

    pub(super) fn require_loaded(&self, frame_id: &str) -> Try<()> {
        self.context.read(|tabs| match tabs.frame(frame_id).and_then(|frame| frame.refused.clone()) {
            _ if tabs.is_navigating(frame_id) => Err(Setback::NotYet(Some("a navigation to finish".into()))),
            Some(origin) => Err(Error::from(ContextFault::NavigationRefused(origin)).into()),
            None => Ok(()),
        })
    }

    pub(super) async fn enter(&self, parent: Document, selector: &str) -> Try<Document> {
        #[derive(Deserialize)]
        struct Described {
            node: Node,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Node {
            frame_id: Option<String>,
        }

        let connection = self.context.connection();
        let session = Some(parent.session.as_str());
        self.ask::<()>(&parent, selector, Query::IsFrame).await?;
        let object_id = self.element_handle(&parent, selector).await?;
        let describe = DescribeNodeParams { object_id: Some(object_id.clone()), ..Default::default() };
        let described = connection.call_as::<Described>(session, describe).await;
        connection.notify(session, runtime::ReleaseObjectParams::new(object_id));
        let not_loaded = || Setback::NotYet(Some(format!("the frame `{selector}` to load")));
        let frame_id = described?.node.frame_id.ok_or_else(not_loaded)?;

        let (session, world) = match self.context.read(|tabs| tabs.frame(&frame_id)?.session.clone()) {
            Some(own_session) => (own_session, None),
            None => {
                // Left off until a frame needs it, as it also reports everything that pages log.
                connection.call(session, runtime::EnableParams {}).await?;
                let world = self.context.read(|tabs| tabs.frame(&frame_id)?.world.clone());
                (parent.session.clone(), Some(world.ok_or_else(not_loaded)?))
            }
        };
        Ok(Document { frame_id, session, world, parent: Some(Box::new((parent, selector.into()))) })
    }
}
