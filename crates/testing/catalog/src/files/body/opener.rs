//! The heading or label that opens a passage, and how it is laid out.

use super::{fields::Field, labels::Label, lines::Line, marker::Marker};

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
        let marker = if line.is_heading() { Marker::None } else { line.marker };
        Self { field, label, line: line.number, heading_level: line.heading_level(), indent: line.indent, marker }
    }

    pub fn is_heading(&self) -> bool {
        self.heading_level.is_some()
    }

    /// Whether `line` could be the next item of the list that the opener is in.
    pub fn is_beside(&self, line: &Line) -> bool {
        line.indent <= self.indent && line.marker.is_like(self.marker)
    }
}
