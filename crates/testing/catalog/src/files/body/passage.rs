//! The text under one heading or label.

use super::{boundary::Position, cells, entries, fields::Field, lines::Line, marker::Marker, opener::Opener};

pub(super) struct Passage<'t> {
    /// `None` above the first heading or label.
    pub opener: Option<Opener<'t>>,
    text: String,
    /// The least indent of its lines so far. It is taken off, or Markdown would read them as code.
    spare_indent: usize,
    /// The last line ended with a colon, or went on from one that did.
    pub is_announcing: bool,
}

impl<'t> Passage<'t> {
    pub fn new(opener: Option<Opener<'t>>) -> Self {
        let is_as_typed = opener.is_some_and(|opener| opener.label.is_canonical() && opener.marker == Marker::None);
        Self {
            opener,
            text: String::new(),
            spare_indent: if is_as_typed { 0 } else { usize::MAX },
            is_announcing: false,
        }
    }

    /// The rest of a part that something has interrupted.
    pub fn resumed(opener: Opener<'t>) -> Self {
        Self { spare_indent: usize::MAX, ..Self::new(Some(opener)) }
    }

    pub fn field(&self) -> Option<Field> {
        self.opener.map(|opener| opener.field)
    }

    pub fn is_loaded(&self) -> bool {
        self.field().is_some_and(Field::is_loaded)
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Adds the text that shares a line with the label.
    pub fn push_label_text(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let items = match Marker::of(text) {
            Marker::Number(1) => cells::numbered_items(text),
            _ => vec![text],
        };
        // As an item, `404. Not found` keeps its number.
        for item in items {
            self.text.extend(["- ", item, "\n"]);
        }
        self.is_announcing = ends_with_colon(text);
    }

    /// `source` is the line's text, or the start of it.
    pub fn push(&mut self, line: &Line, source: &str) {
        if source.trim().is_empty() {
            if !self.is_empty() {
                self.text.extend([source, "\n"]);
            }
            return;
        }
        let is_in_quote = self.opener.is_some_and(|opener| opener.marker == Marker::Quote);
        let source = if is_in_quote && line.marker == Marker::Quote { line.content } else { source };
        if matches!(line.marker, Marker::Step(_)) && self.opener.is_some_and(|opener| !opener.label.is_canonical()) {
            // Markdown would join `Step 1` and `Step 2` into one paragraph.
            self.text.push('\n');
        }
        for source in source.split('\n') {
            let indent = source.len() - source.trim_start_matches([' ', '\t']).len();
            self.spare_indent = self.spare_indent.min(indent);
            self.text.extend([&source[self.spare_indent..], "\n"]);
        }
        let goes_on = line.marker == Marker::None && line.label.is_some_and(|label| !label.is_bare);
        self.is_announcing = ends_with_colon(source) || (self.is_announcing && goes_on);
    }

    pub fn take_entries(&mut self) -> Vec<String> {
        let text = std::mem::take(&mut self.text);
        if !self.is_loaded() || text.is_empty() {
            return Vec::new();
        }
        // Under a label, a rule may follow the last line directly. Markdown would take it for an underline.
        let is_under_label = self.opener.is_some_and(|opener| !opener.is_heading());
        entries::split(if is_under_label { without_closing_rule(&text) } else { &text })
    }

    /// It is still empty, or a colon has announced more.
    pub fn awaits_text(&self) -> bool {
        self.is_empty() || self.is_announcing
    }

    pub fn position(&self) -> Position<'t> {
        Position { opener: self.opener, awaits_text: self.awaits_text() }
    }
}

fn without_closing_rule(text: &str) -> &str {
    let Some(before) = text.trim_end().strip_suffix("---") else { return text };
    let before = before.trim_end_matches('-');
    if before.ends_with('\n') { before } else { text }
}

fn ends_with_colon(text: &str) -> bool {
    text.trim_end().trim_end_matches(['*', '_']).ends_with(':')
}
