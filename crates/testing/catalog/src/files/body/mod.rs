//! The Markdown below the frontmatter: its title and the test cases in it.
//!
//! No expectation is dropped or made a step, and no two cases become one. A file that could be read in two
//! such ways is refused at the line in question.
//!
//! A body is read in four passes:
//! 1. `lines` cuts it into lines, and finds each one's list marker and label.
//! 2. `outline` groups the lines into chapters, one for each title.
//! 3. `reader` reads each chapter into prerequisites, steps and expectations.
//! 4. `cases` decides which chapters are cases, and names them.
//!
//! These words are used throughout:
//! - A *field* is something that a test case has, such as its steps or its priority.
//! - A *part* is a field that is *loaded*, which means that the worker is given its text.
//! - A *label* is a field's name in the text, such as `**Expected:**` or `## Steps`.
//! - A *passage* is the text under one label, and that label is its *opener*.
//! - A *canonical* name is one of the catalog's own, such as `Steps`. Text under it is kept as typed.
//! - An *everyday* name is one that ordinary prose uses too, such as `Setup`.

mod boundary;
mod case;
mod case_lines;
mod cases;
mod cells;
mod chapter;
mod check_blocks;
mod entries;
mod fields;
mod interruption;
mod labels;
mod lines;
mod marker;
mod names;
mod opener;
mod outline;
mod passage;
mod problems;
mod reader;
mod rows;
mod survey;
mod tables;

use readyproof_files::LineError;

pub(super) use self::{
    case::Case,
    problems::{MAX_SHARED_BYTES, too_much_shared},
};
use self::{
    fields::Field,
    lines::{LABEL_LEVEL, Line},
};
use super::{frontmatter, role::Role};

#[derive(Default)]
pub(super) struct Body {
    pub title: Option<String>,
    /// Empty for an `_index.md`.
    pub cases: Vec<Case>,
}

impl Body {
    pub fn parse(markdown: &str, role: Role) -> Result<Self, LineError> {
        let markdown = with_plain_heading_spaces(markdown);
        let lines = lines::split(&markdown)?;
        refuse_stray_keys(&lines)?;
        if role != Role::Test {
            let index = Self::of_index(&lines)?;
            return check_blocks::settle(&mut [], &markdown).map(|()| index);
        }
        let chapters = outline::chapters(&lines)?;
        let mut cases = cases::collect(&chapters, &lines)?;
        check_blocks::settle(&mut cases, &markdown)?;
        let heading = chapters.iter().find_map(|chapter| chapter.title.clone());
        Ok(Self { title: heading.or_else(|| cases.first()?.title.clone()), cases })
    }

    fn of_index(lines: &[Line]) -> Result<Self, LineError> {
        if let Some(line) = lines.iter().find(|line| is_heading_of_part(line)) {
            let problem = format!("`{}` belongs in a test's file; `_index.md` holds only settings", line.title());
            return Err(line.error(problem));
        }
        Ok(Self { title: title_of_index(lines), cases: Vec::new() })
    }
}

/// Some keyboards type a no-break space after a `#`, and Markdown then sees no heading.
fn with_plain_heading_spaces(markdown: &str) -> String {
    let mut plain = markdown.replace("\n#\u{a0}", "\n# ").replace("##\u{a0}", "## ");
    if plain.starts_with("#\u{a0}") {
        plain = plain.replacen('\u{a0}', " ", 1);
    }
    plain
}

/// The first heading that stands before any notes and outranks them.
fn title_of_index(lines: &[Line]) -> Option<String> {
    let notes = lines.iter().find(|line| is_canonical_heading(line));
    let notes_level = notes.map_or(usize::MAX, |line| line.heading_level().unwrap_or(LABEL_LEVEL));
    let mut before_notes = lines.iter().take_while(|line| !is_canonical_heading(line));
    let title = before_notes.find(|line| line.heading_level().is_some_and(|level| level == 1 || level < notes_level));
    title.map(Line::title)
}

/// A top-level heading such as `# Test data` does not count: it is the title of a section.
fn is_heading_of_part(line: &Line) -> bool {
    let is_part = matches!(line.field(), Some(Field::Prerequisites | Field::Steps | Field::Expectations));
    let is_heading = line.heading_level().is_some_and(|level| level > 1) && !fields::is_everyday(line.content);
    is_part && (is_canonical_heading(line) || is_heading)
}

/// A heading with one of the catalog's own names, or a line at the margin that stands for one.
fn is_canonical_heading(line: &Line) -> bool {
    if line.label.is_none() || !fields::is_canonical(line.content) {
        return false;
    }
    let is_at_margin = line.source.trim_end() == line.content && !line.source.starts_with(char::is_lowercase);
    let is_meant_as_heading = line.field().is_some_and(Field::is_loaded) || line.source.starts_with('#');
    line.is_heading() || (is_at_margin && is_meant_as_heading)
}

/// Refuses a line such as `executor: api` above the first part, which would be a lost setting.
fn refuse_stray_keys(lines: &[Line]) -> Result<(), LineError> {
    for line in lines {
        let starts_part = line.label.is_some_and(|label| label.is_alone() && label.is_loaded());
        if starts_part || is_canonical_heading(line) {
            break;
        }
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
