//! The Markdown below the frontmatter: its title and the test cases in it.
//!
//! No expectation is dropped or made a step, and no two cases become one. A file that could be read in two
//! such ways is refused at the line in question.

mod boundary;
mod case_lines;
mod cases;
mod cells;
mod entries;
mod fields;
mod interruption;
mod labels;
mod lines;
mod names;
mod outline;
mod passage;
mod reader;
mod rows;
mod survey;
mod tables;

pub(super) use self::cases::{Case, MAX_SHARED_BYTES, too_much_shared};
use self::{fields::Field, lines::Line};
use super::{LineError, Role, frontmatter};

#[derive(Default)]
pub(super) struct Body {
    pub title: Option<String>,
    /// Empty for an `_index.md`.
    pub cases: Vec<Case>,
}

impl Body {
    pub fn parse(markdown: &str, role: Role) -> Result<Self, LineError> {
        // Some keyboards type a no-break space after a `#`, and Markdown then sees no heading.
        let markdown = &format!("\n{markdown}").replace("\n#\u{a0}", "\n# ").replace("##\u{a0}", "## ")[1..];
        let lines = lines::split(markdown)?;
        refuse_stray_keys(&lines)?;
        if role != Role::Test {
            return Self::of_index(&lines);
        }
        let chapters = outline::chapters(&lines)?;
        let cases = cases::collect(&chapters, &lines)?;
        let heading = chapters.iter().find_map(|chapter| chapter.title.clone());
        Ok(Self { title: heading.or_else(|| cases.first()?.title.clone()), cases })
    }

    fn of_index(lines: &[Line]) -> Result<Self, LineError> {
        if let Some(line) = lines.iter().find(|line| heads_part(line)) {
            return Err(
                line.error(format!("`{}` belongs in a test's file; `_index.md` holds only settings", line.title()))
            );
        }
        let notes = lines.iter().position(is_canonical).unwrap_or(lines.len());
        let notes_level = lines.get(notes).map(|line| line.heading_level().unwrap_or(2));
        let is_title = |line: &&Line| {
            line.heading_level().is_some_and(|level| level == 1 || notes_level.is_none_or(|notes| level < notes))
        };
        Ok(Self { title: lines[..notes].iter().find(is_title).map(Line::title), cases: Vec::new() })
    }
}

/// A top-level heading such as `# Test data` is rather the title of a section.
fn heads_part(line: &Line) -> bool {
    let is_part = matches!(line.field(), Some(Field::Prerequisites | Field::Steps | Field::Expectations));
    let is_heading = line.heading_level().is_some_and(|level| level > 1) && !fields::is_everyday(line.content);
    is_part && (is_canonical(line) || is_heading)
}

/// A heading with one of the catalog's own names, or a line at the margin that stands for one.
fn is_canonical(line: &Line) -> bool {
    let is_at_margin = line.source.trim_end() == line.content && !line.source.starts_with(char::is_lowercase);
    let is_part = line.field().is_some_and(|field| field.is_loaded()) || line.source.starts_with('#');
    fields::is_canonical(line.content)
        && line.label.is_some()
        && (line.heading_level().is_some() || (is_at_margin && is_part))
}

fn refuse_stray_keys(lines: &[Line]) -> Result<(), LineError> {
    let is_part = |line: &Line| {
        let is_announced =
            line.label.is_some_and(|label| label.text.is_empty() && label.field.is_some_and(|field| field.is_loaded()));
        is_canonical(line) || is_announced
    };
    for line in lines.iter().take_while(|line| !is_part(line)) {
        for (number, text) in (line.number..).zip(line.source.lines()) {
            if let Some(key) = frontmatter::stray_key(text) {
                let problem = format!(
                    "`{key}` is outside the frontmatter; put it between two lines of `---` at the top of the file"
                );
                return Err(LineError::new(number, problem));
            }
        }
    }
    Ok(())
}

fn no_steps(line: usize) -> LineError {
    LineError::new(line, "this test has no steps; list them under a `## Steps` heading")
}
