//! The lines under one title, up to the next title.

use std::ops::Range;

pub(super) struct Chapter {
    pub title: Option<String>,
    /// Of its heading. It is 0 for the text above any title.
    pub level: usize,
    /// The number of the line where it starts.
    pub line: usize,
    /// Indices into the body's lines, without the title.
    pub lines: Range<usize>,
    /// The index of the chapter that encloses it.
    pub parent: Option<usize>,
    /// It follows some cases but belongs to none, as a closing `## Notes` does.
    pub is_afterword: bool,
}
