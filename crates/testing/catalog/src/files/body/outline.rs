//! Which headings name a test case or a group of cases, and which lines stand under each.

use std::ops::Range;

use super::{
    LineError, case_lines,
    fields::{self, Field},
    lines::{Line, Marker},
    names,
    survey::{LABEL_LEVEL, Survey, announces_steps, heading_field},
};

/// The lines under one title, up to the next title.
pub(super) struct Chapter {
    pub title: Option<String>,
    pub level: usize,
    pub line: usize,
    pub lines: Range<usize>,
    pub parent: Option<usize>,
    /// It follows some cases but belongs to none, as a closing `## Notes` does.
    pub is_afterword: bool,
}

/// The first chapter is the text above any title.
pub(super) fn chapters(lines: &[Line]) -> Result<Vec<Chapter>, LineError> {
    let survey = Survey::of(lines);
    let mut outline = Outline { chapters: Vec::new(), open: Vec::new(), part: None };
    outline.begin(None, 0, 0, 1);
    for (index, line) in lines.iter().enumerate() {
        let Some(level) = line.heading_level() else {
            outline.note_label(line);
            continue;
        };
        let is_file_title = survey.file_title == Some(index);
        let leads_to_steps = survey.leads_to_steps[index];
        let enclosing = outline.part.filter(|part| level > part.level);
        if !is_file_title && let Some(field) = heading_field(line, leads_to_steps) {
            if survey.has_several_cases && outline.is_outside_case(level, &survey) {
                outline.begin(None, level, index, line.number);
            }
            let name = line.label.map_or("", |label| label.name);
            let is_part = matches!(field, Field::Prerequisites | Field::Steps | Field::Expectations)
                && !fields::is_everyday(name);
            if enclosing.is_none_or(|part| part.field != Field::Steps && is_part) {
                outline.part = Some(Part { field, level });
            }
            continue;
        }
        let is_case_like = names::is_case_like(line.content);
        if let Some(part) = enclosing {
            let is_next_case = survey.has_several_cases && part.field != Field::Steps && !survey.holds_list[index];
            if !(leads_to_steps && (is_case_like || is_next_case)) {
                continue;
            }
        }
        // Skipping it would lose a misspelt "Expectations", and the test would pass unchecked.
        if !is_file_title && (!leads_to_steps || (survey.holds_list[index] && !is_case_like)) {
            return Err(if is_case_like { super::no_steps(line.number) } else { line.unknown_heading() });
        }
        outline.begin(Some(line.title()), level, index, line.number);
    }
    outline.end_last(lines.len());
    Ok(case_lines::split(outline.chapters, lines))
}

#[derive(Clone, Copy)]
struct Part {
    field: Field,
    level: usize,
}

struct Outline {
    chapters: Vec<Chapter>,
    /// The titled chapters that enclose the current line.
    open: Vec<usize>,
    /// The part in which a deeper heading is only a subheading.
    part: Option<Part>,
}

impl Outline {
    fn begin(&mut self, title: Option<String>, level: usize, index: usize, line: usize) {
        self.end_last(index);
        self.open.retain(|&open| self.chapters[open].level < level);
        let parent = self.open.last().copied();
        let is_afterword = title.is_none() && !self.chapters.is_empty();
        if !is_afterword {
            self.open.push(self.chapters.len());
        }
        let start = index + usize::from(title.is_some());
        self.chapters.push(Chapter { title, level, line, lines: start..start, parent, is_afterword });
        self.part = None;
    }

    fn end_last(&mut self, index: usize) {
        if let Some(last) = self.chapters.last_mut() {
            last.lines.end = index;
        }
    }

    fn note_label(&mut self, line: &Line) {
        let title_level = self.open.last().map_or(0, |&open| self.chapters[open].level);
        let level = title_level.max(LABEL_LEVEL);
        if self.part.is_some_and(|part| part.field == Field::Steps) {
            return;
        }
        if announces_steps(line) {
            self.part = Some(Part { field: Field::Steps, level });
        } else if let Some(label) = line.label.filter(|label| label.text.is_empty() && line.indent == 0)
            && let Some(field) = label.field.filter(|field| field.is_loaded() || line.source.starts_with('#'))
            && line.marker == Marker::None
        {
            self.part = Some(Part { field, level });
        }
    }

    /// Whether a field's heading at `level` is too high to belong to the current title.
    fn is_outside_case(&self, level: usize, survey: &Survey) -> bool {
        let Some(title) = self.open.last().map(|&open| &self.chapters[open]).filter(|open| open.title.is_some()) else {
            return false;
        };
        level < title.level || (level == title.level && !survey.is_flat[title.lines.start - 1])
    }
}
