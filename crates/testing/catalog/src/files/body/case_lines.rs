//! Cases that have no headings, and begin with a line such as `**TC-02: Save**`.

use super::{
    fields::Field,
    lines::{Kind, Line},
    names,
    outline::Chapter,
    survey::announces_steps,
};

/// Gives each such case a chapter of its own.
pub(super) fn split(mut chapters: Vec<Chapter>, lines: &[Line]) -> Vec<Chapter> {
    for parent in 0..chapters.len() {
        let range = chapters[parent].lines.clone();
        let mut starts = Vec::new();
        let mut start = None;
        let mut is_each_named = true;
        for index in range.clone() {
            // A line such as `TC-01 has passed` may also be the text of the label or item above it.
            let is_continuation = !lines[index].follows_blank
                && (lines[index - 1].field().is_some() || lines[index - 1].marker.is_item());
            if start.is_none() && !is_continuation && begins_case(&lines[index]) {
                start = Some(index);
            }
            if announces_steps(&lines[index]) {
                is_each_named &= start.is_some();
                starts.extend(start.take());
            }
        }
        if starts.len() < 2 || !is_each_named {
            continue;
        }
        // A last case that has no steps must not pass for the end of the one before it.
        starts.extend(start);
        chapters[parent].lines.end = starts[0];
        for (position, &start) in starts.iter().enumerate() {
            let line = &lines[start];
            let is_title = matches!(line.kind, Kind::Text) && line.field() != Some(Field::Id);
            chapters.push(Chapter {
                title: is_title.then(|| line.title().replace("**", "")),
                level: usize::MAX,
                line: line.number,
                lines: start + usize::from(is_title)..starts.get(position + 1).copied().unwrap_or(range.end),
                parent: Some(parent),
                is_afterword: false,
            });
        }
    }
    chapters
}

fn begins_case(line: &Line) -> bool {
    match &line.kind {
        Kind::Table(table) => table.has_row(Field::Id) || table.has_row(Field::Title),
        Kind::Text if line.is_at_margin() => line.field() == Some(Field::Id) || names::is_case_like(line.content),
        _ => false,
    }
}
