//! Splits the text under one heading into entries.
//!
//! The parser only says where to cut; each entry is a slice of the source. Rebuilding text from
//! the parser's events would lose whatever Markdown takes for markup: `<name>`, `2*3*4`, a link's
//! address, or a line such as `[Enter]: submit`.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// List items at any depth, and each block between lists, in reading order.
pub(super) fn split(text: &str) -> Vec<String> {
    let text = plain_lists(text);
    let mut splitter = Splitter { text: &text, position: 0, pieces: Vec::new(), entries: Vec::new() };
    let mut depth = 0;
    let mut verbatim_end = 0;
    for (event, range) in Parser::new_ext(&text, Options::ENABLE_TABLES).into_offset_iter() {
        if range.start >= verbatim_end {
            match &event {
                // In `- 404. Not found`, the second marker is text.
                Event::Start(Tag::Item) if !line_before(&text, range.start).trim().is_empty() => {}
                Event::Start(Tag::Item) => splitter.cut(range.start..range.start + marker_length(&text[range])),
                Event::End(TagEnd::Item) => splitter.cut(range.end..range.end),
                Event::Rule if depth == 0 => splitter.cut(range),
                Event::Start(tag) => {
                    if depth == 0 {
                        splitter.cut(range.start..range.start);
                    }
                    if matches!(tag, Tag::CodeBlock(_) | Tag::Table(_) | Tag::BlockQuote(_) | Tag::HtmlBlock) {
                        verbatim_end = range.end;
                        splitter.keep_verbatim(range);
                    }
                }
                _ => {}
            }
        }
        depth += depth_change(&event);
    }
    splitter.cut(text.len()..text.len());
    splitter.entries
}

pub(super) fn depth_change(event: &Event) -> isize {
    match event {
        Event::Start(_) => 1,
        Event::End(_) => -1,
        _ => 0,
    }
}

struct Splitter<'t> {
    text: &'t str,
    position: usize,
    /// The lines of the entry being read.
    pieces: Vec<String>,
    entries: Vec<String>,
}

impl Splitter<'_> {
    /// Ends the current entry, and leaves out the markup in `skipped`.
    fn cut(&mut self, skipped: Range<usize>) {
        self.take_prose(skipped.start);
        self.position = self.position.max(skipped.end);
        if !self.pieces.is_empty() {
            self.entries.push(std::mem::take(&mut self.pieces).join("\n"));
        }
    }

    /// Line breaks mean something in code and tables, so those are not unwrapped.
    fn keep_verbatim(&mut self, block: Range<usize>) {
        self.take_prose(block.start);
        let indent = " ".repeat(line_before(self.text, block.start).chars().count());
        let lines = textwrap::dedent(&(indent + &self.text[block.start..block.end]));
        self.pieces.push(lines.trim().into());
        self.position = block.end;
    }

    fn take_prose(&mut self, end: usize) {
        let prose = self.text.get(self.position..end).unwrap_or_default();
        let lines: Vec<_> = prose.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        if !lines.is_empty() {
            self.pieces.push(lines.join(" "));
        }
        self.position = self.position.max(end);
    }
}

/// The text between the start of a line and `position` in it.
fn line_before(text: &str, position: usize) -> &str {
    text[..position].rsplit('\n').next().unwrap_or_default()
}

/// The length of an item's bullet or number, with its tick box if it has one.
fn marker_length(item: &str) -> usize {
    let rest = item.trim_start().trim_start_matches(|character: char| character.is_ascii_digit());
    let rest = rest.strip_prefix(['-', '*', '+', '.', ')']).unwrap_or(rest);
    let unticked = ["[ ] ", "[x] ", "[X] "].iter().find_map(|tick| rest.trim_start_matches(' ').strip_prefix(tick));
    item.len() - unticked.unwrap_or(rest).len()
}

/// Rewrites lists that look right to a person but that Markdown reads as code or as one paragraph:
/// those indented as a whole, those typed as `1.Open`, and those pasted from a word processor.
fn plain_lists(text: &str) -> String {
    let mut in_fence = false;
    let mut plain = String::with_capacity(text.len());
    for line in textwrap::dedent(text).lines() {
        let content = line.trim_start();
        in_fence ^= content.starts_with("```") || content.starts_with("~~~");
        let indent = &line[..line.len() - content.len()];
        let (marker, item) = split_first_word(content);
        let is_number = marker.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u16>().is_ok());
        match marker {
            _ if in_fence => plain.push_str(line),
            "•" | "◦" | "▪" | "‣" => plain.extend([indent, "- ", item]),
            _ if is_number || ["-", "*", "+"].contains(&marker) => plain.extend([indent, marker, " ", item]),
            _ => plain.push_str(line),
        }
        plain.push('\n');
    }
    plain
}

/// The `1.` of `1.Open` counts as a word. Both halves are empty if there is only one word.
fn split_first_word(line: &str) -> (&str, &str) {
    let after_digits = line.trim_start_matches(|character: char| character.is_ascii_digit());
    if after_digits.len() < line.len()
        && let Some(rest) = after_digits.strip_prefix('.')
        && rest.starts_with(char::is_uppercase)
    {
        return line.split_at(line.len() - rest.len());
    }
    line.split_once(char::is_whitespace).unwrap_or_default()
}
