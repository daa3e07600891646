//! Cuts a body into lines as a person would see them, which is not always as Markdown does.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use readyproof_files::LineError;

use super::{
    entries,
    fields::{self, Field},
    labels::Label,
    marker::Marker,
    problems,
    tables::Table,
};

/// A label that stands for a heading counts as a `##`.
pub(super) const LABEL_LEVEL: usize = 2;

/// One line of text, or all the lines of a heading or a table.
pub(super) struct Line<'t> {
    pub number: usize,
    pub source: &'t str,
    /// Without the indent, a list marker or a heading's hashes.
    pub content: &'t str,
    pub kind: Kind<'t>,
    pub indent: usize,
    pub marker: Marker,
    pub label: Option<Label<'t>>,
    /// The line above is blank, or is anything else but text.
    pub follows_blank: bool,
}

pub(super) enum Kind<'t> {
    Blank,
    Text,
    /// Code or a comment.
    Verbatim,
    Heading(usize),
    Table(Table<'t>),
}

impl<'t> Line<'t> {
    fn new(number: usize, source: &'t str, kind: Kind<'t>) -> Self {
        let leading_space = source.chars().take_while(|character| character.is_whitespace());
        let indent = leading_space.map(|character| if character == '\t' { 4 } else { 1 }).sum();
        let (marker, content) = match kind {
            Kind::Text => Marker::split(source),
            Kind::Heading(_) => (Marker::of(heading_text(source)), heading_text(source)),
            _ => (Marker::None, source),
        };
        let is_prose = matches!(kind, Kind::Text | Kind::Heading(_));
        let label = if is_prose { Label::starting(content) } else { None };
        Self { number, source, content: content.trim_end(), kind, indent, marker, label, follows_blank: false }
    }

    pub fn heading_level(&self) -> Option<usize> {
        match self.kind {
            Kind::Heading(level) => Some(level),
            _ => None,
        }
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.kind, Kind::Heading(_))
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text)
    }

    /// A list item that does not start with an emphasised label.
    pub fn is_plain_item(&self) -> bool {
        self.marker.is_item() && !self.label.is_some_and(|label| label.is_emphasized)
    }

    /// Neither indented nor in a list.
    pub fn is_at_margin(&self) -> bool {
        self.indent == 0 && self.marker == Marker::None
    }

    pub fn field(&self) -> Option<Field> {
        self.label?.field
    }

    /// The content on one line, with single spaces.
    pub fn title(&self) -> String {
        self.content.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn error(&self, problem: impl Into<String>) -> LineError {
        LineError::new(self.number, problem)
    }

    pub fn unknown_heading(&self) -> LineError {
        problems::unknown_heading(self.number, &self.title())
    }
}

pub(super) fn split(markdown: &str) -> Result<Vec<Line<'_>>, LineError> {
    let mut blocks = blocks(markdown)?.into_iter().peekable();
    let sources: Vec<&str> = markdown.split_inclusive('\n').collect();
    let mut lines: Vec<Line> = Vec::new();
    // The next line, as an index into `sources` and as an offset into `markdown`.
    let mut index = 0;
    let mut start = 0;
    while let Some(source) = sources.get(index) {
        // Skip the blocks that end above this line.
        while blocks.next_if(|block| block.range.end <= start).is_some() {}
        let block = blocks.peek().filter(|block| block.range.start < start + source.len());
        let (kind, line_count) = match block {
            Some(Block { range, heading_level: Some(level) }) => {
                (Kind::Heading(*level), markdown[range.clone()].lines().count())
            }
            _ if source.trim().is_empty() => (Kind::Blank, 1),
            Some(_) => (Kind::Verbatim, 1),
            None => match Table::starting(&sources[index..], index + 1) {
                Some(table) => {
                    let line_count = table.line_count();
                    (Kind::Table(table), line_count)
                }
                None => (Kind::Text, 1),
            },
        };
        let length: usize = sources[index..index + line_count].iter().map(|source| source.len()).sum();
        let mut line = Line::new(index + 1, markdown[start..start + length].trim_end_matches('\n'), kind);
        line.follows_blank = lines.last().is_none_or(|previous| !previous.is_text());
        if line.label.is_some_and(|label| is_end_of_sentence(&label, &line, lines.last())) {
            line.label = None;
        }
        lines.push(line);
        index += line_count;
        start += length;
    }
    Ok(lines)
}

/// As in a step that wraps between `as` and `expected:`.
fn is_end_of_sentence(label: &Label, line: &Line, previous: Option<&Line>) -> bool {
    let is_wrapped = !line.follows_blank && line.marker == Marker::None && line.is_text();
    if !is_wrapped || label.is_emphasized || !label.name.starts_with(char::is_lowercase) {
        return false;
    }
    let last_word = previous.and_then(|previous| previous.content.split_whitespace().next_back()).unwrap_or_default();
    let lead_ins = "a and are as be is its not should than the these this to was we you following";
    label.is_bare || label.is_canonical() || lead_ins.split(' ').any(|word| word == last_word)
}

/// A heading outside lists and quotes, or else code or a comment, in which nothing is a label.
struct Block {
    range: Range<usize>,
    heading_level: Option<usize>,
}

fn blocks(markdown: &str) -> Result<Vec<Block>, LineError> {
    let mut blocks = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let source = &markdown[range.clone()];
        let error = |problem: &str| Err(LineError::new(markdown[..range.start].matches('\n').count() + 1, problem));
        match &event {
            Event::Start(Tag::Heading { .. }) if depth == 0 && is_text_above_rule(source, &blocks) => {}
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                blocks.push(Block { range, heading_level: Some(*level as usize) });
            }
            Event::Start(Tag::Heading { .. })
                if fields::is_canonical(source) && Field::named(source) != Some(Field::Notes) =>
            {
                return error("this heading is inside a list or a quote; start it at the margin");
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))
                if !ends_with_fence(source) && markdown[range.end..].trim().is_empty() =>
            {
                return error("this code block never ends, and hides what follows; close it");
            }
            // A list that is indented as a whole only looks like code.
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) if Marker::of(source).is_item() => {}
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) if is_expected_result(source) => {}
            Event::Start(Tag::CodeBlock(_)) => blocks.push(Block { range, heading_level: None }),
            // Other HTML runs on to the next blank line, over any heading in its way.
            Event::Start(Tag::HtmlBlock) if source.starts_with("<!--") && source.contains("-->") => {
                blocks.push(Block { range, heading_level: None });
            }
            _ => {}
        }
        depth += entries::depth_change(&event);
    }
    Ok(blocks)
}

fn ends_with_fence(code_block: &str) -> bool {
    let code_block = code_block.trim_end();
    code_block.ends_with("```") || code_block.ends_with("~~~")
}

fn is_expected_result(source: &str) -> bool {
    let label = Label::starting(source.lines().next().unwrap_or_default());
    label.is_some_and(|label| label.is(Field::Expectations) && label.name.starts_with(char::is_uppercase))
}

/// Markdown makes a heading of `Expected: It is listed.` when a `---` follows with no blank line.
fn is_text_above_rule(source: &str, earlier_blocks: &[Block]) -> bool {
    let could_be_title = earlier_blocks.is_empty();
    let Some((text, underline)) = source.trim().rsplit_once('\n') else { return false };
    let is_field = |label: Label| match label.field {
        Some(field) if field.is_loaded() => true,
        Some(Field::Id | Field::Title) | None => false,
        Some(_) => !could_be_title,
    };
    let is_lone_name = !text.contains('\n') && Label::starting(text).is_some_and(|label| label.is_alone());
    underline.trim().starts_with('-') && !is_lone_name && text.lines().filter_map(Label::starting).any(is_field)
}

fn heading_text(source: &str) -> &str {
    let source = source.trim();
    match source.rsplit_once('\n') {
        Some((text, _underline)) => text.trim(),
        None => {
            let text = source.trim_start_matches('#');
            // Closing hashes follow a space, which tells them from the end of "C#".
            text.trim_end_matches('#').strip_suffix(' ').unwrap_or(text).trim()
        }
    }
}
