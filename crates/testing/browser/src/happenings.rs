//! What pages have done that a person would have noticed, until an agent has been told of it.

use std::collections::HashSet;

use chromiumoxide::cdp::browser_protocol::{dom::BackendNodeId, input::DragData};
use parking_lot::Mutex;
use readyproof_steps::words::cut_between_words;
use serde::Deserialize;

use crate::{connection::Event, page::document::Document};

/// A page can open dialogs without end.
const MAX_DIALOGS: usize = 5;
const MAX_DIALOG_CHARACTERS: usize = 500;

#[derive(Default)]
pub struct Happenings {
    dialogs: Mutex<Vec<Dialog>>,
    pub file_chooser: Mutex<Option<FileChooser>>,
    /// What the page put into a drag that it has begun.
    pub drag: Mutex<Option<DragData>>,
    /// Where text or a key was last typed, until a step has paused for it.
    pub(crate) typed_in: Mutex<Option<Document>>,
    pub told: Mutex<Told>,
}

/// An `alert`, a `confirm`, a `prompt` or a `beforeunload`. Each is accepted.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    pub r#type: String,
    pub message: String,
    pub default_prompt: Option<String>,
}

pub struct FileChooser {
    pub session: String,
    pub field: BackendNodeId,
}

/// What the agent already knows.
#[derive(Default)]
pub struct Told {
    pub url: String,
    pub document_count: u64,
    pub popups: Vec<String>,
    pub refused_origins: HashSet<String>,
}

impl Happenings {
    pub fn add_dialog(&self, dialog: Dialog) {
        let mut dialogs = self.dialogs.lock();
        if dialogs.len() == MAX_DIALOGS {
            dialogs.remove(0);
        }
        dialogs.push(Dialog { message: cut_between_words(&dialog.message, MAX_DIALOG_CHARACTERS), ..dialog });
    }

    pub fn take_dialogs(&self) -> Vec<Dialog> {
        std::mem::take(&mut self.dialogs.lock())
    }

    /// The page has opened a file chooser or begun a drag, which Chromium leaves to us.
    pub fn add_request_for_input(&self, event: &Event) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Request {
            backend_node_id: Option<BackendNodeId>,
            data: Option<DragData>,
        }
        let Some(Request { backend_node_id, data }) = event.params() else { return };
        if let (Some(field), Some(session)) = (backend_node_id, event.session) {
            *self.file_chooser.lock() = Some(FileChooser { session: session.into(), field });
        }
        if data.is_some() {
            *self.drag.lock() = data;
        }
    }
}
