//! Finds the document that a call addresses, through any frames on the way.

use chromiumoxide::cdp::{browser_protocol::dom::DescribeNodeParams, js_protocol::runtime};
use readyproof_runner::ContextFault;
use serde::Deserialize;

use super::{
    call::{Call, Try, TryError},
    document::{Document, Embedding},
    elements::Query,
};

impl Call<'_> {
    /// A document that is about to be replaced is not handed out, so no call reads a stale page.
    pub async fn document(&self) -> Try<Document> {
        let mut document = Document::of_tab(self.tab().await?);
        self.require_arrived(&document.frame_id)?;
        for selector in &self.address.frames {
            document = self.enter_frame(document, selector).await?;
            self.require_arrived(&document.frame_id)?;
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

    /// Requires that the frame is not navigating, and that its last navigation was not refused.
    pub fn require_arrived(&self, frame_id: &str) -> Try<()> {
        self.context.read_tabs(|tabs| {
            if tabs.is_navigating(frame_id) {
                return Err(TryError::waiting_for("a navigation to finish"));
            }
            match tabs.frame(frame_id).and_then(|frame| frame.refused.clone()) {
                Some(origin) => Err(TryError::Failed(ContextFault::NavigationRefused(origin).into())),
                None => Ok(()),
            }
        })
    }

    pub async fn enter_frame(&self, parent: Document, selector: &str) -> Try<Document> {
        let not_loaded = || TryError::WaitingFor(format!("the frame `{selector}` to load"));
        let frame_id = self.frame_id_of(&parent, selector).await?.ok_or_else(not_loaded)?;
        let own_session = self.context.read_tabs(|tabs| tabs.session_of(&frame_id));
        let mut script_context = None;
        if own_session.is_none() {
            // Left off until a frame needs it, as it also reports everything that pages log.
            self.context.connection.call(Some(&parent.session), runtime::EnableParams {}).await?;
            let reported = self.context.read_tabs(|tabs| tabs.frame(&frame_id)?.script_context.clone());
            script_context = Some(reported.ok_or_else(not_loaded)?);
        }
        Ok(Document {
            frame_id,
            session: own_session.unwrap_or_else(|| parent.session.clone()),
            script_context,
            embedding: Some(Box::new(Embedding { parent, selector: selector.into() })),
        })
    }

    /// `None` while the `<iframe>` has no frame in it.
    async fn frame_id_of(&self, parent: &Document, selector: &str) -> Try<Option<String>> {
        #[derive(Deserialize)]
        struct Described {
            node: Node,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Node {
            frame_id: Option<String>,
        }

        let session = Some(parent.session.as_str());
        self.ask::<()>(parent, selector, Query::IsFrame).await?;
        let object_id = self.element_handle(parent, selector).await?;
        let describe = DescribeNodeParams { object_id: Some(object_id.clone()), ..Default::default() };
        let described = self.context.connection.call_as::<Described>(session, describe).await;
        self.context.connection.notify(session, runtime::ReleaseObjectParams::new(object_id));
        Ok(described?.node.frame_id)
    }
}
