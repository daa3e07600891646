//! Gets from a document into the frames in it.

use chromiumoxide::cdp::{browser_protocol::dom::DescribeNodeParams, js_protocol::runtime};
use readyproof_runner::ContextFault;
use serde::Deserialize;

use super::{
    call::{Call, Try, TryError},
    document::{Document, Embedding},
};

impl Call<'_> {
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

    /// `held` is the `<iframe>`, as the script of `parent` holds it.
    pub async fn enter_frame(&self, parent: &Document, held: usize) -> Try<Document> {
        let not_loaded = || TryError::waiting_for("a frame to load");
        let frame_id = self.frame_id_of(parent, held).await?.ok_or_else(not_loaded)?;
        self.require_arrived(&frame_id)?;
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
            embedding: Some(Box::new(Embedding { parent: parent.clone(), held })),
        })
    }

    /// `None` while the `<iframe>` has no frame in it.
    async fn frame_id_of(&self, parent: &Document, held: usize) -> Try<Option<String>> {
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
        let object_id = self.handle_of(parent, held).await?;
        let describe = DescribeNodeParams { object_id: Some(object_id.clone()), ..Default::default() };
        let described = self.context.connection.call_as::<Described>(session, describe).await;
        self.context.connection.notify(session, runtime::ReleaseObjectParams::new(object_id));
        Ok(described?.node.frame_id)
    }
}
