//! Finds a body's headings as a person would see them, which is not always as Markdown does.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};

use super::{LineError, entries};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Prerequisites,
    Steps,
    Expectations,
    /// For people only.
    Notes,
}

impl Part {
    /// Reads `Steps`, `STEPS:`, `**Steps**` and `##Steps` alike.
    pub fn named(label: &str) -> Option<Self> {
        match undecorated(label).as_str() {
            "prerequisites" => Some(Self::Prerequisites),
            "steps" => Some(Self::Steps),
            "expectations" => Some(Self::Expectations),
            "notes" | "description" => Some(Self::Notes),
            _ => None,
        }
    }

    /// Such as `Expected results` or `Preconditions`.
    pub fn is_nearly_named(label: &str) -> bool {
        let name = undecorated(label);
        let has_stem = ["expect", "prereq", "pre-req", "precond", "pre-cond"].iter().any(|stem| name.starts_with(stem));
        has_stem && name.split_whitespace().count() <= 2 && Self::named(label).is_none()
    }
}

pub(super) struct Heading {
    pub range: Range<usize>,
    pub level: HeadingLevel,
    pub label: String,
}

pub(super) fn line_at(markdown: &str, offset: usize) -> usize {
    markdown[..offset].matches('\n').count() + 1
}

/// Markdown's own headings outside lists and quotes, and unindented lines that only name a part.
pub(super) fn headings(markdown: &str) -> Result<Vec<Heading>, LineError> {
    let mut headings = Vec::new();
    let mut not_prose = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let source = &markdown[range.clone()];
        let error = |problem: &str| Err(LineError::new(line_at(markdown, range.start), problem));
        match &event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                not_prose.push(range.clone());
                headings.push(Heading { range, level: *level, label: heading_label(source) });
            }
            Event::Start(Tag::Heading { .. }) if Part::named(source).is_some_and(|part| part != Part::Notes) => {
                return error("this heading is inside a list or a quote; start it at the margin");
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))
                if !["```", "~~~"].iter().any(|fence| source.trim_end().ends_with(fence))
                    && markdown[range.end..].trim().is_empty() =>
            {
                return error("this code block never ends, and hides what follows; close it");
            }
            Event::Start(Tag::CodeBlock(_)) => not_prose.push(range),
            // Other HTML runs on to the next blank line, over any heading in its way.
            Event::Start(Tag::HtmlBlock) if source.starts_with("<!--") && source.contains("-->") => {
                not_prose.push(range)
            }
            _ => {}
        }
        depth += entries::depth_change(&event);
    }

    let mut start = 0;
    let mut not_prose = not_prose.iter().peekable();
    for line in markdown.split_inclusive('\n') {
        let range = start..start + line.len();
        start = range.end;
        while not_prose.next_if(|block| block.end <= range.start).is_some() {}
        if not_prose.peek().is_none_or(|block| block.start >= range.end) && is_label(line) {
            headings.push(Heading { range, level: HeadingLevel::H2, label: line.trim().into() });
        }
    }
    headings.sort_by_key(|heading| heading.range.start);
    Ok(headings)
}

/// A line that could as well be part of a step never opens Notes, which are not loaded.
fn is_label(line: &str) -> bool {
    let is_item_or_wrapped =
        line.starts_with([' ', '\t']) || line.starts_with("* ") || line.starts_with(char::is_lowercase);
    let is_marked = line.starts_with(['#', '*', '_']) || line.trim_end().ends_with(':');
    !is_item_or_wrapped
        && match Part::named(line) {
            Some(Part::Notes) => line.starts_with('#'),
            Some(_) => true,
            None => is_marked && Part::is_nearly_named(line),
        }
}

fn undecorated(label: &str) -> String {
    label.trim_matches(|character: char| character.is_whitespace() || "#*_:".contains(character)).to_lowercase()
}

fn heading_label(source: &str) -> String {
    let source = source.trim();
    let text = match source.rsplit_once('\n') {
        Some((text, _underline)) => text,
        None => {
            let text = source.trim_start_matches('#');
            // Closing hashes follow a space, which tells them from the end of "C#".
            text.trim_end_matches('#').strip_suffix(' ').unwrap_or(text)
        }
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
