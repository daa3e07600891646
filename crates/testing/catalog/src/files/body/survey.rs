//! Looks ahead from each heading, since only the steps below one show that it names a case.

use super::{
    fields::{self, Field},
    labels::Label,
    lines::{Kind, Line, Marker},
    tables::Shape,
};

/// A label that stands for a heading has the level of `##`.
pub(super) const LABEL_LEVEL: usize = 2;

/// What has to be known about a heading from the lines below it.
pub(super) struct Survey {
    pub file_title: Option<usize>,
    pub leads_to_steps: Vec<bool>,
    /// Its steps have a heading of its own level.
    pub is_flat: Vec<bool>,
    /// A list with no label stands right under it, which a title would leave unread.
    pub holds_list: Vec<bool>,
    pub has_several_cases: bool,
}

impl Survey {
    pub fn of(lines: &[Line]) -> Self {
        let unset = vec![false; lines.len()];
        let (mut leads_to_steps, mut is_flat, mut holds_list) = (unset.clone(), unset.clone(), unset);
        let mut owners = Vec::new();
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let mut starts_steps = announces_steps(line)
                || matches!(&line.kind, Kind::Table(table) if matches!(table.shape, Shape::Steps | Shape::Cases));
            if let Some(level) = line.heading_level() {
                let is_field = heading_field(line, true).is_some();
                let may_be_flat = |title: usize| !holds_list[title] && (is_flat[title] || !leads_to_steps[title]);
                open.retain(|&(title, its_level)| {
                    its_level < level || (its_level == level && is_field && may_be_flat(title))
                });
                if let Some(&(title, _)) = open.last().filter(|(_, its_level)| *its_level == level) {
                    is_flat[title] = true;
                }
                if !is_field {
                    open.push((index, level));
                    let below = &lines[index + 1..];
                    let unannounced = unannounced_steps(below).is_some();
                    starts_steps |= unannounced;
                    holds_list[index] = !unannounced && starts_with_list(below);
                }
            }
            if starts_steps {
                open.iter().for_each(|&(title, _)| leads_to_steps[title] = true);
                owners.extend(open.last().map(|&(title, _)| title));
            }
        }
        owners.dedup();
        let file_title = file_title(lines);
        // Prose under a heading beside `## Steps` could be a part whose name is not known.
        for index in (0..lines.len()).filter(|&index| is_flat[index] && owners.len() == 1) {
            let mut below = lines[index + 1..].iter().take_while(|line| line.heading_level().is_none());
            let has_prose = below.any(|line| matches!(line.kind, Kind::Text) && line.field().is_none());
            holds_list[index] |= has_prose;
        }
        Self { file_title, leads_to_steps, is_flat, holds_list, has_several_cases: owners.len() > 1 }
    }
}

/// Whether a line is a heading, a label or a table that says "the steps follow".
pub(super) fn announces_steps(line: &Line) -> bool {
    match (&line.kind, line.label) {
        (Kind::Table(table), _) => table.has_row(Field::Steps),
        (Kind::Heading(_), Some(label)) => {
            label.is(Field::Steps) && !fields::is_everyday(label.name)
                || label.is(Field::Action) && label.text.is_empty()
        }
        (_, Some(label)) if label.is(Field::Steps) && !fields::is_everyday(label.name) => {
            let is_at_margin = line.is_at_margin();
            is_at_margin || label.is_emphasized || (label.text.is_empty() && !label.is_bare)
        }
        _ => false,
    }
}

/// The first item of a numbered list that has no `Steps` above it, but an expectation below.
pub(super) fn unannounced_steps(lines: &[Line]) -> Option<usize> {
    let mut first = None;
    let mut is_list_taken = false;
    for (index, line) in lines.iter().enumerate().take_while(|(_, line)| line.heading_level().is_none()) {
        let has_expectation = line.field() == Some(Field::Expectations)
            || (first.is_some() || line.marker.is_item()) && Label::expectation_within(line.content).is_some();
        if first.is_none() && line.indent == 0 && matches!(line.marker, Marker::Number(1) | Marker::Step(1)) {
            first = (!is_list_taken).then_some(index);
        }
        if has_expectation {
            return first;
        }
        if let Some(label) = line.label.filter(|label| label.field.is_some() && !line.marker.is_item()) {
            is_list_taken = label.text.is_empty() || label.text.ends_with(':');
        }
    }
    None
}

/// `None` for a heading that may be a title, as `Test Case: Save a note` is when steps stand under it.
pub(super) fn heading_field(line: &Line, leads_to_steps: bool) -> Option<Field> {
    let label = line.label?;
    let is_name =
        matches!(label.field, Some(Field::Id | Field::Title)) && (!label.text.is_empty() || label.remark().is_some());

    if leads_to_steps && (is_name || is_group_name(label.name, label.text)) {
        return None;
    }
    label.field
}

/// As in `Feature: Sign-in`.
fn is_group_name(name: &str, text: &str) -> bool {
    !text.is_empty() && ["feature", "module", "suite", "test suite"].contains(&fields::normalized(name).as_str())
}

fn starts_with_list(lines: &[Line]) -> bool {
    let mut above_fields = lines.iter().take_while(|line| line.heading_level().is_none() && line.field().is_none());
    above_fields.any(|line| line.marker.is_item() && !line.label.is_some_and(|label| label.is_emphasized))
}

/// The first heading, unless it names a part. A test may well be called `Setup` or `Status`.
fn file_title(lines: &[Line]) -> Option<usize> {
    let index = lines.iter().position(|line| line.heading_level().is_some())?;
    let (line, level) = (&lines[index], lines[index].heading_level()?);
    let is_part = |line: &&Line| {
        line.label.is_some_and(|label| label.is_canonical() && label.field.is_some_and(Field::is_loaded))
    };
    if lines[..index].iter().any(|line| announces_steps(line) || is_part(&line)) {
        return None;
    }
    let steps = lines[index + 1..].iter().find(|line| announces_steps(line));
    let is_above_steps = steps.is_some_and(|steps| level < steps.heading_level().unwrap_or(LABEL_LEVEL));
    let is_title = match line.label {
        Some(label) if label.is_canonical() => false,
        Some(label) if level == 1 && fields::is_everyday(label.name) => true,
        Some(label) if label.field.is_some_and(Field::is_loaded) => {
            let names_part = matches!(label.field, Some(Field::Prerequisites | Field::Expectations));
            is_above_steps && (!names_part || !label.text.is_empty() || fields::is_everyday(label.name))
        }
        Some(label) if label.field.is_some() => is_above_steps || level == 1,
        _ => is_above_steps || steps.is_none() || (level == 1 && !fields::is_near_miss(line.content)),
    };
    is_title.then_some(index)
}
