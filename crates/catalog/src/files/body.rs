//! The Markdown below the frontmatter: its title, and which text stands under which heading.

use pulldown_cmark::HeadingLevel;

use super::{
    LineError, Role, entries, frontmatter,
    headings::{Heading, Part, headings, line_at},
};

#[derive(Default)]
pub(super) struct Body {
    pub title: Option<String>,
    pub prerequisites: Vec<String>,
    pub steps: Vec<String>,
    pub expectations: Vec<String>,
}

impl Body {
    pub fn parse(markdown: &str, role: Role) -> Result<Self, LineError> {
        // Some keyboards type a no-break space after a `#`, and Markdown then sees no heading.
        let markdown = &format!("\n{markdown}").replace("\n#\u{a0}", "\n# ").replace("##\u{a0}", "## ")[1..];
        let line_at = |offset| line_at(markdown, offset);
        let headings = headings(markdown)?;
        let part_level =
            headings.iter().find(|heading| Part::named(&heading.label).is_some()).map(|heading| heading.level);
        let mut body = Self::default();
        let mut parts: Vec<(Part, Heading)> = Vec::new();
        let mut unknown = None;
        for heading in headings {
            let is_subheading = parts.last().is_some_and(|(_, enclosing)| heading.level > enclosing.level);
            let is_near_miss = Part::is_nearly_named(&heading.label);
            let is_title = part_level.is_none_or(|level| heading.level < level)
                || (heading.level == HeadingLevel::H1 && !is_near_miss);
            match Part::named(&heading.label) {
                // A subheading is part of the text that it stands in.
                Some(Part::Notes) | None if is_subheading && !is_near_miss => {}
                Some(part) => parts.push((part, heading)),
                None if is_title && parts.is_empty() && body.title.is_none() => body.title = Some(heading.label),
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
