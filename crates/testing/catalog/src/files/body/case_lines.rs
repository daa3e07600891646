//! Cases that have no headings, and begin with a line such as `**TC-02: Save**`.

use std::ops::Range;

use super::{
    chapter::Chapter,
    fields::Field,
    lines::{Kind, Line},
    names,
    survey::announces_steps,
};

/// Gives each such case a chapter of its own.
pub(super) fn split(mut chapters: Vec<Chapter>, lines: &[Line]) -> Vec<Chapter> {
    for parent in 0..chapters.len() {
        let range = chapters[parent].lines.clone();
        let starts = case_starts(lines, range.clone());
        let Some(&first) = starts.first() else { continue };
        chapters[parent].lines.end = first;
        for (position, &start) in starts.iter().enumerate() {
            let end = starts.get(position + 1).copied().unwrap_or(range.end);
            let line = &lines[start];
            // It is deeper than any heading.
            let level = usize::MAX;
            let mut chapter = Chapter {
                title: None,
                level,
                line: line.number,
                lines: start..end,
                parent: Some(parent),
                is_afterword: false,
            };
            if line.is_text() && line.field() != Some(Field::Id) {
                chapter.title = Some(line.title().replace("**", ""));
                chapter.lines.start += 1;
            }
            chapters.push(chapter);
        }
    }
    chapters
}

/// The first line of each case in `range`. It is empty unless there are several lists of steps, and
/// each has such a line above it.
fn case_starts(lines: &[Line], range: Range<usize>) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut awaiting_steps = None;
    for index in range {
        let line = &lines[index];
        // A line such as `TC-01 has passed` may also be the text of the label or item above it.
        let is_continuation =
            !line.follows_blank && (lines[index - 1].field().is_some() || lines[index - 1].marker.is_item());
        if awaiting_steps.is_none() && !is_continuation && begins_case(line) {
            awaiting_steps = Some(index);
        }
        if announces_steps(line) {
            let Some(start) = awaiting_steps.take() else { return Vec::new() };
            starts.push(start);
        }
    }
    if starts.len() < 2 {
        return Vec::new();
    }
    // A last case that has no steps must not pass for the end of the one before it.
    starts.extend(awaiting_steps);
    starts
}

fn begins_case(line: &Line) -> bool {
    match &line.kind {
        Kind::Table(table) => table.has_row(Field::Id) || table.has_row(Field::Title),
        Kind::Text if line.is_at_margin() => line.field() == Some(Field::Id) || names::is_case_like(line.content),
        _ => false,
    }
}
