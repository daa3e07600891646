//! Replaces a field's text, and checks that the field then holds it.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::InsertTextParams;
use readyproof_steps::{FieldKind, Target, holds_text};
use serde::Deserialize;
use tokio::time;

use super::{
    call::{Call, Try, TryError},
    document::Document,
    elements::Query,
    keys::KeyPress,
};
use crate::error::{Error, Result};

/// A longer text is no mask's, and typing it key by key would be slow.
const MAX_TYPED_CHARACTERS: usize = 100;
const EDITOR_TRIES: usize = 3;
const EDITOR_PAUSE: Duration = Duration::from_millis(250);

/// How the text gets into the field, as `prepareFill` says.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Method {
    /// It was a list, and the option is chosen.
    Done,
    /// It is a date or the like, and has been set.
    Picked,
    /// It has the focus, and its old text is selected.
    Typed {
        field: FieldKind,
    },
    /// A row of small fields, which each take `size` characters.
    Boxes {
        size: usize,
    },
    Editor,
}

impl Call<'_> {
    pub async fn fill(&self, target: &Target, text: &str) -> Result<()> {
        let document = self.retry(|| self.try_fill(target, text)).await?;
        self.note_typing(&document);
        self.wait_for_effects_of_input(&document).await
    }

    async fn try_fill(&self, target: &Target, text: &str) -> Try<Document> {
        let query = Query::PrepareFill { text };
        let (document, method) = match &self.address.origins_for_text {
            None => self.ask(target, query).await?,
            Some(origins) => {
                let (document, held) = self.ask(target, Query::Hold).await?;
                let origin: String = self.value_of(&document, "location.origin").await?;
                if !origins.contains(&origin) {
                    let problem = format!("`{target}` is on {origin}, where that secret does not belong");
                    return Err(Error::page_failed(problem).into());
                }
                let method = self.ask_about_held(&document, held, target, query).await?;
                (document, method)
            }
        };
        let filling = Filling { call: self, document: &document, target, text };
        let has_taken = match method {
            Method::Done => {
                self.let_page_react(&document).await?;
                true
            }
            Method::Picked => filling.holds(FieldKind::Plain).await?,
            Method::Typed { field } => filling.type_into_field(field).await?,
            Method::Boxes { size } => filling.type_into_boxes(size).await?,
            Method::Editor => filling.paste_into_editor().await?,
        };
        if !has_taken {
            // Neither text is quoted, since it may be a password.
            let problem = format!("`{target}` does not hold the text that was typed; the page changed or refused it");
            return Err(Error::page_failed(problem).into());
        }
        Ok(document)
    }
}

/// Each method gives whether the field ended up holding the text.
#[derive(Clone, Copy)]
struct Filling<'a> {
    call: &'a Call<'a>,
    document: &'a Document,
    target: &'a Target,
    text: &'a str,
}

impl Filling<'_> {
    async fn type_into_field(self, kind: FieldKind) -> Try<bool> {
        if self.text.is_empty() {
            self.press("Delete").await?;
        } else {
            self.call.send_input(self.document, [InsertTextParams::new(self.text)]).await?;
        }
        if self.holds(kind).await? {
            return Ok(true);
        }
        // Some masks listen only to keys. Enter would submit a form.
        if self.text.chars().count() > MAX_TYPED_CHARACTERS || self.text.contains(char::is_control) {
            return Ok(false);
        }
        if !self.focus(0, Selection::All).await? {
            return Ok(false);
        }
        self.press("Backspace").await?;
        for character in self.text.chars() {
            if !self.focus(0, Selection::Kept).await? {
                return Ok(false);
            }
            self.type_character(character).await?;
        }
        self.holds(kind).await
    }

    async fn type_into_boxes(self, size: usize) -> Try<bool> {
        for (position, character) in self.text.chars().enumerate() {
            let selection = if position % size == 0 { Selection::All } else { Selection::Kept };
            if !self.focus(position / size, selection).await? {
                return Ok(false);
            }
            self.type_character(character).await?;
        }
        self.holds(FieldKind::Plain).await
    }

    /// An editor that is still starting up can lose the focus, or the paste.
    async fn paste_into_editor(self) -> Try<bool> {
        for _ in 1..EDITOR_TRIES {
            if self.paste_once().await? {
                return Ok(true);
            }
            time::sleep(EDITOR_PAUSE).await;
            if !self.focus(0, Selection::Kept).await? {
                return Err(TryError::WaitingFor(format!("`{}` to keep the focus", self.target)));
            }
        }
        self.paste_once().await
    }

    async fn paste_once(self) -> Try<bool> {
        let select_all = if cfg!(target_os = "macos") { "Meta+a" } else { "Control+a" };
        self.press(select_all).await?;
        if self.text.is_empty() {
            self.press("Backspace").await?;
        } else {
            self.call.call_script::<()>(self.document, "pasteIntoEditor", [self.text]).await?;
        }
        self.press(select_all).await?;
        let held: String = self.call.call_script(self.document, "copyFromEditor", [(); 0]).await?;
        // The next key must not replace it all.
        self.press("ArrowRight").await?;
        // With nothing to select, an editor copies its one empty line.
        Ok(holds_text(FieldKind::Code, &held, self.text) || (self.text.is_empty() && held.trim().is_empty()))
    }

    async fn holds(self, kind: FieldKind) -> Try<bool> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        enum Finished {
            Held(String),
            /// The guard stopped the text on its way to another element.
            Astray,
            /// The text made the page go on to another, as the last digit of a code does.
            Gone,
        }
        match self.call.call_script(self.document, "finishFill", [(); 0]).await {
            Ok(Finished::Held(held)) => Ok(holds_text(kind, &held, self.text)),
            Ok(Finished::Astray) => {
                Err(TryError::WaitingFor(format!("`{}` to stay put and take the input", self.target)))
            }
            Ok(Finished::Gone) | Err(TryError::Interrupted) => Ok(true),
            Err(error) => Err(error),
        }
    }

    /// Gives `false` if the field has gone, or will not take the focus.
    async fn focus(self, index: usize, selection: Selection) -> Try<bool> {
        self.call.call_script(self.document, "focusField", (index, selection == Selection::All)).await
    }

    async fn press(self, key: &str) -> Result<()> {
        let key = KeyPress::parse(key)?;
        self.call.send_input(self.document, [key.down(), key.up()]).await
    }

    async fn type_character(self, character: char) -> Result<()> {
        match KeyPress::typing(character) {
            Some(key) => self.call.send_input(self.document, [key.down(), key.up()]).await,
            None => self.call.send_input(self.document, [InsertTextParams::new(character)]).await,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Selection {
    All,
    Kept,
}
