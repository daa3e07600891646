//! The Markdown below the frontmatter: its title, and which text stands under which heading.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};

use super::{LineError, Role, entries, frontmatter};

#[derive(Default)]
pub(super) struct Body {
    pub title: Option<String>,
    pub prerequisites: Vec<String>,
    pub steps: Vec<String>,
    pub expectations: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Prerequisites,
    Steps,
    Expectations,
    /// For people only.
    Notes,
}

impl Part {
    /// Reads `Steps`, `STEPS:`, `**Steps**` and `##Steps` alike.
    fn named(label: &str) -> Option<Self> {
        let decoration = |character: char| character.is_whitespace() || "#*_:".contains(character);
        match label.trim_matches(decoration).to_lowercase().as_str() {
            "prerequisites" => Some(Self::Prerequisites),
            "steps" => Some(Self::Steps),
            "expectations" => Some(Self::Expectations),
            "notes" | "description" => Some(Self::Notes),
            _ => None,
        }
    }
}

struct Heading {
    range: Range<usize>,
    level: HeadingLevel,
    label: String,
}

impl Body {
    pub fn parse(markdown: &str, role: Role) -> Result<Self, LineError> {
        // Some keyboards type a no-break space after a `#`, and Markdown then sees no heading.
        let markdown = &format!("\n{markdown}").replace("\n#\u{a0}", "\n# ").replace("##\u{a0}", "## ")[1..];
        let line_at = |offset: usize| markdown[..offset].matches('\n').count() + 1;
        if let Some(start) = unclosed_fence(markdown) {
            return Err(LineError::new(line_at(start), "this code block never ends, and hides what follows; close it"));
        }
        let mut body = Self::default();
        let mut parts: Vec<(Part, Heading)> = Vec::new();
        let mut unknown = None;
        for heading in headings(markdown) {
            let enclosing = parts.last().map(|(_, enclosing)| enclosing.level);
            match Part::named(&heading.label) {
                Some(Part::Notes) if enclosing.is_some_and(|level| heading.level > level) => {}
                Some(part) => parts.push((part, heading)),
                // A subheading is part of the text that it stands in.
                None if enclosing.is_some_and(|level| heading.level > level) => {}
                None if parts.is_empty() && body.title.is_none() => body.title = Some(heading.label),
                None => unknown = unknown.or(Some(heading)),
            }
        }

        let introduction = &markdown[..parts.first().map_or(markdown.len(), |(_, heading)| heading.range.start)];
        if let Some((line, key)) =
            (1..).zip(introduction.lines()).find_map(|(line, text)| Some((line, frontmatter::stray_key(text)?)))
        {
            let problem =
                format!("`{key}` is outside the frontmatter; put it between two lines of `---` at the top of the file");
            return Err(LineError::new(line, problem));
        }
        if role != Role::Test {
            return match parts.iter().find(|(part, _)| *part != Part::Notes) {
                None => Ok(body),
                Some((_, heading)) => Err(LineError::new(
                    line_at(heading.range.start),
                    format!("`{}` belongs in a test's file; `_index.md` holds only settings", heading.label),
                )),
            };
        }
        // Skipping it would lose a misspelt "Expectations", and the test would pass unchecked.
        if let Some(Heading { range, label, .. }) = unknown {
            let problem = format!("unknown heading `{label}`; use Prerequisites, Steps, Expectations or Notes");
            return Err(LineError::new(line_at(range.start), problem));
        }

        for (index, (part, heading)) in parts.iter().enumerate() {
            let end = parts.get(index + 1).map_or(markdown.len(), |(_, next)| next.range.start);
            let list = match part {
                Part::Prerequisites => &mut body.prerequisites,
                Part::Steps => &mut body.steps,
                Part::Expectations => &mut body.expectations,
                Part::Notes => continue,
            };
            list.extend(entries::split(&markdown[heading.range.end..end]));
        }
        if body.steps.is_empty() {
            let heading = parts.iter().find(|(part, _)| *part == Part::Steps);
            let line = heading.map_or(1, |(_, heading)| line_at(heading.range.start));
            return Err(LineError::new(line, "this test has no steps; list them under a `## Steps` heading"));
        }
        Ok(body)
    }
}

/// Markdown's headings outside lists and quotes, and unindented lines that only name a part.
fn headings(markdown: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut not_prose = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match &event {
            Event::Start(Tag::Heading { level, .. }) => {
                let label = heading_label(&markdown[range.clone()]);
                let line_start = markdown[..range.start].rfind('\n').map_or(0, |newline| newline + 1);
                // A heading that was indented by accident lands inside the list item above it.
                let opens_line = markdown[line_start..range.start].trim().is_empty();
                if depth == 0 || (opens_line && Part::named(&label).is_some()) {
                    not_prose.push(range.clone());
                    headings.push(Heading { range, level: *level, label });
                }
            }
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => not_prose.push(range),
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
        let is_prose = not_prose.peek().is_none_or(|block| block.start >= range.end);
        let is_label = !line.starts_with([' ', '\t']) && !line.starts_with("* ") && !line.starts_with("*\t");
        // A wrapped sentence can end on the bare word "notes".
        if is_prose && is_label && !line.starts_with(char::is_lowercase) && Part::named(line).is_some() {
            headings.push(Heading { range, level: HeadingLevel::H2, label: line.trim().into() });
        }
    }
    headings.sort_by_key(|heading| heading.range.start);
    headings
}

fn unclosed_fence(markdown: &str) -> Option<usize> {
    Parser::new(markdown).into_offset_iter().find_map(|(event, range)| {
        let is_fenced = matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
        let reaches_end = is_fenced && markdown[range.end..].trim().is_empty();
        (reaches_end && !["```", "~~~"].iter().any(|fence| markdown.trim_end().ends_with(fence))).then_some(range.start)
    })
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
