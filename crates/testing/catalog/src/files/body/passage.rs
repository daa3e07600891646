//! The text under one heading or label.

use super::{
    boundary::Position,
    cells, entries,
    fields::Field,
    labels::Label,
    lines::{Line, Marker},
};

pub(super) struct Passage<'t> {
    /// `None` above the first heading or label.
    pub opener: Option<Opener<'t>>,
    text: String,
    /// The indent that the lines had under their label, which would make code of them here.
    spare_indent: usize,
    /// The last line ended with a colon, or went on from one that did.
    pub is_announcing: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Opener<'t> {
    pub field: Field,
    pub label: Label<'t>,
    pub line: usize,
    pub heading_level: Option<usize>,
    pub indent: usize,
    pub marker: Marker,
}

impl<'t> Opener<'t> {
    pub fn new(field: Field, label: Label<'t>, line: &Line) -> Self {
        let (heading_level, indent) = (line.heading_level(), line.indent);
        let marker = if heading_level.is_some() { Marker::None } else { line.marker };
        Self { field, label, line: line.number, heading_level, indent, marker }
    }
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
        let items = match Marker::starting(text).0 {
            _ if text.is_empty() => return,
            Marker::Number(1) => cells::numbered_items(text),
            _ => vec![text],
        };
        // As an item, `404. Not found` keeps its number.
        items.iter().for_each(|item| self.text.extend(["- ", item, "\n"]));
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
        // Under a label, a rule may follow the last line directly, and is no underline.
        let is_labelled = self.opener.is_some_and(|opener| opener.heading_level.is_none());
        let unruled = text.trim_end().strip_suffix("---").map(|text| text.trim_end_matches('-'));
        entries::split(unruled.filter(|text| is_labelled && text.ends_with('\n')).unwrap_or(&text))
    }

    pub fn position(&self) -> Position<'t> {
        Position { opener: self.opener, awaits_text: self.is_empty() || self.is_announcing }
    }
}

fn ends_with_colon(text: &str) -> bool {
    text.trim_end().trim_end_matches(['*', '_']).ends_with(':')
}
