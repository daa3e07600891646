//! Looks ahead from each heading, since only the steps below one show that it names a case.

use super::{
    fields::{self, Field},
    labels::Label,
    lines::{Kind, LABEL_LEVEL, Line},
    marker::Marker,
    tables::Shape,
};

pub(super) struct Survey {
    /// The index of the heading that is the title of the whole file.
    pub file_title: Option<usize>,
    /// By the index of the line. Only the entries of headings mean anything.
    pub headings: Vec<HeadingFacts>,
    pub has_several_cases: bool,
}

/// What the lines below a heading show about it.
#[derive(Clone, Copy, Default)]
pub(super) struct HeadingFacts {
    pub leads_to_steps: bool,
    /// Its fields have headings of its own level, as when `## Steps` follows `## Save a note`.
    pub is_flat: bool,
    /// Text with no label stands right under it, which would be lost if it were taken for a title.
    pub has_unlabelled_text: bool,
}

/// A heading that may be a title, and encloses the current line.
#[derive(Clone, Copy)]
struct OpenTitle {
    index: usize,
    level: usize,
}

impl Survey {
    pub fn of(lines: &[Line]) -> Self {
        let mut headings = vec![HeadingFacts::default(); lines.len()];
        let mut open: Vec<OpenTitle> = Vec::new();
        // The innermost title above each list of steps.
        let mut case_titles = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let mut starts_steps = announces_steps(line) || is_table_of_steps(line);
            if let Some(level) = line.heading_level() {
                if field_unless_title(line).is_some() {
                    open.retain(|title| {
                        title.level < level || (title.level == level && headings[title.index].may_be_flat())
                    });
                    if let Some(title) = open.last()
                        && title.level == level
                    {
                        headings[title.index].is_flat = true;
                    }
                } else {
                    open.retain(|title| title.level < level);
                    open.push(OpenTitle { index, level });
                    let below = &lines[index + 1..];
                    if unannounced_steps(below).is_some() {
                        starts_steps = true;
                    } else {
                        headings[index].has_unlabelled_text = starts_with_list(below);
                    }
                }
            }
            if starts_steps && let Some(innermost) = open.last() {
                case_titles.push(innermost.index);
                for title in &open {
                    headings[title.index].leads_to_steps = true;
                }
            }
        }
        case_titles.dedup();
        if case_titles.len() == 1 {
            // Prose under a heading beside `## Steps` could be a part whose name is not known.
            for (index, heading) in headings.iter_mut().enumerate() {
                if heading.is_flat && has_prose(&lines[index + 1..]) {
                    heading.has_unlabelled_text = true;
                }
            }
        }
        Self { file_title: file_title(lines), headings, has_several_cases: case_titles.len() > 1 }
    }
}

impl HeadingFacts {
    fn may_be_flat(self) -> bool {
        !self.has_unlabelled_text && (self.is_flat || !self.leads_to_steps)
    }
}

/// Whether a line is a heading, a label or a table that says "the steps follow".
pub(super) fn announces_steps(line: &Line) -> bool {
    if let Kind::Table(table) = &line.kind {
        return table.has_row(Field::Steps);
    }
    let Some(label) = line.label else { return false };
    let names_steps = label.is(Field::Steps) && !label.is_everyday();
    if line.is_heading() {
        return names_steps || (label.is(Field::Action) && label.is_alone());
    }
    names_steps && (line.is_at_margin() || label.is_emphasized || (label.is_alone() && !label.is_bare))
}

fn is_table_of_steps(line: &Line) -> bool {
    matches!(&line.kind, Kind::Table(table) if matches!(table.shape, Shape::Steps | Shape::Cases))
}

/// The first item of a numbered list that has no `Steps` above it, but an expectation below.
pub(super) fn unannounced_steps(lines: &[Line]) -> Option<usize> {
    let mut first = None;
    // A list right under another label belongs to that label.
    let mut is_under_label = false;
    for (index, line) in lines.iter().enumerate().take_while(|(_, line)| !line.is_heading()) {
        let may_be_step = first.is_some() || line.marker.is_item();
        let has_expectation = line.field() == Some(Field::Expectations)
            || (may_be_step && Label::expectation_within(line.content).is_some());
        let starts_list = line.indent == 0 && matches!(line.marker, Marker::Number(1) | Marker::Step(1));
        if first.is_none() && starts_list && !is_under_label {
            first = Some(index);
        }
        if has_expectation {
            return first;
        }
        if let Some(label) = line.label
            && label.field.is_some()
            && !line.marker.is_item()
        {
            is_under_label = label.is_alone() || label.text.ends_with(':');
        }
    }
    None
}

/// The field that a heading names, given that steps stand under it. `Test Case: Save a note` is then a title.
pub(super) fn field_unless_title(line: &Line) -> Option<Field> {
    let label = line.label?;
    let is_case_name =
        matches!(label.field, Some(Field::Id | Field::Title)) && (!label.is_alone() || label.remark().is_some());
    if is_case_name || is_group_name(label.name, label.text) {
        return None;
    }
    label.field
}

/// As in `Feature: Sign-in`.
fn is_group_name(name: &str, text: &str) -> bool {
    !text.is_empty() && ["feature", "module", "suite", "test suite"].contains(&fields::normalized(name).as_str())
}

fn starts_with_list(lines: &[Line]) -> bool {
    let mut above_fields = lines.iter().take_while(|line| !line.is_heading() && line.field().is_none());
    above_fields.any(Line::is_plain_item)
}

/// Whether there is text with no label before the next heading.
fn has_prose(lines: &[Line]) -> bool {
    lines.iter().take_while(|line| !line.is_heading()).any(|line| line.is_text() && line.field().is_none())
}

/// The first heading, unless it names a part. A test may well be called `Setup` or `Status`.
fn file_title(lines: &[Line]) -> Option<usize> {
    let index = lines.iter().position(|line| line.is_heading())?;
    let line = &lines[index];
    let level = line.heading_level()?;
    let is_part = |line: &Line| line.label.is_some_and(|label| label.is_canonical() && label.is_loaded());
    if lines[..index].iter().any(|line| announces_steps(line) || is_part(line)) {
        return None;
    }
    let steps = lines[index + 1..].iter().find(|line| announces_steps(line));
    let is_above_steps = steps.is_some_and(|steps| level < steps.heading_level().unwrap_or(LABEL_LEVEL));
    let is_title = match line.label {
        Some(label) if label.is_canonical() => false,
        Some(label) if level == 1 && label.is_everyday() => true,
        Some(label) if label.is_loaded() => {
            let names_part = matches!(label.field, Some(Field::Prerequisites | Field::Expectations));
            is_above_steps && (!names_part || !label.is_alone() || label.is_everyday())
        }
        Some(label) if label.field.is_some() => is_above_steps || level == 1,
        _ => is_above_steps || steps.is_none() || (level == 1 && !fields::is_near_miss(line.content)),
    };
    if is_title { Some(index) } else { None }
}
