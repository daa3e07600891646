//! Which headings name a test case or a group of cases, and which lines stand under each.

use readyproof_files::LineError;

use super::{
    case_lines,
    chapter::Chapter,
    fields::Field,
    lines::{LABEL_LEVEL, Line},
    names, problems,
    survey::{HeadingFacts, Survey, announces_steps, field_unless_title},
};

/// The first chapter is the text above any title.
pub(super) fn chapters(lines: &[Line]) -> Result<Vec<Chapter>, LineError> {
    let mut outline = Outline { survey: Survey::of(lines), chapters: Vec::new(), open: Vec::new(), part: None };
    outline.begin(Chapter { title: None, level: 0, line: 1, lines: 0..0, parent: None, is_afterword: false });
    for (index, line) in lines.iter().enumerate() {
        match line.heading_level() {
            Some(level) => outline.add_heading(Heading { line, index, level })?,
            None => outline.add_text(line),
        }
    }
    outline.end_last(lines.len());
    Ok(case_lines::split(outline.chapters, lines))
}

#[derive(Clone, Copy)]
struct Part {
    field: Field,
    level: usize,
}

#[derive(Clone, Copy)]
struct Heading<'l> {
    line: &'l Line<'l>,
    index: usize,
    level: usize,
}

struct Outline {
    survey: Survey,
    chapters: Vec<Chapter>,
    /// The chapters that enclose the current line, outermost first.
    open: Vec<usize>,
    /// The part in which a deeper heading is only a subheading.
    part: Option<Part>,
}

impl Outline {
    fn add_heading(&mut self, heading: Heading) -> Result<(), LineError> {
        let Heading { line, index, level } = heading;
        let HeadingFacts { leads_to_steps, has_unlabelled_text, .. } = self.survey.headings[index];
        let is_file_title = self.survey.file_title == Some(index);
        let field = if leads_to_steps { field_unless_title(line) } else { line.field() };
        if !is_file_title && let Some(field) = field {
            self.add_field_heading(heading, field);
            return Ok(());
        }
        let is_case_like = names::is_case_like(line.content);
        if let Some(part) = self.part_enclosing(level) {
            let is_next_case = self.survey.has_several_cases && part.field != Field::Steps && !has_unlabelled_text;
            let starts_case = leads_to_steps && (is_case_like || is_next_case);
            if !starts_case {
                return Ok(());
            }
        }
        // Skipping it would lose a misspelt "Expectations", and the test would pass unchecked.
        if !is_file_title && (!leads_to_steps || (has_unlabelled_text && !is_case_like)) {
            return Err(if is_case_like { problems::no_steps(line.number) } else { line.unknown_heading() });
        }
        self.end_last(index);
        let lines = index + 1..index + 1;
        self.begin(Chapter {
            title: Some(line.title()),
            level,
            line: line.number,
            lines,
            parent: None,
            is_afterword: false,
        });
        Ok(())
    }

    fn add_field_heading(&mut self, Heading { line, index, level }: Heading, field: Field) {
        let enclosing = self.part_enclosing(level);
        if self.survey.has_several_cases && self.is_outside_case(level) {
            self.end_last(index);
            self.begin(Chapter {
                title: None,
                level,
                line: line.number,
                lines: index..index,
                parent: None,
                is_afterword: true,
            });
        }
        let is_everyday = line.label.is_some_and(|label| label.is_everyday());
        let is_part = matches!(field, Field::Prerequisites | Field::Steps | Field::Expectations) && !is_everyday;
        if enclosing.is_none_or(|part| part.field != Field::Steps && is_part) {
            self.part = Some(Part { field, level });
        }
    }

    /// A label can open a part as a heading does.
    fn add_text(&mut self, line: &Line) {
        if self.part.is_some_and(|part| part.field == Field::Steps) {
            return;
        }
        let level = self.innermost().map_or(0, |chapter| chapter.level).max(LABEL_LEVEL);
        if announces_steps(line) {
            self.part = Some(Part { field: Field::Steps, level });
        } else if let Some(label) = line.label
            && let Some(field) = label.field
            && label.is_alone()
            && line.is_at_margin()
            && (field.is_loaded() || line.source.starts_with('#'))
        {
            self.part = Some(Part { field, level });
        }
    }

    /// Adds a chapter under the open one that outranks it.
    fn begin(&mut self, mut chapter: Chapter) {
        self.open.retain(|&open| self.chapters[open].level < chapter.level);
        chapter.parent = self.open.last().copied();
        if !chapter.is_afterword {
            self.open.push(self.chapters.len());
        }
        self.chapters.push(chapter);
        self.part = None;
    }

    fn end_last(&mut self, index: usize) {
        if let Some(last) = self.chapters.last_mut() {
            last.lines.end = index;
        }
    }

    fn innermost(&self) -> Option<&Chapter> {
        self.open.last().map(|&open| &self.chapters[open])
    }

    fn part_enclosing(&self, heading_level: usize) -> Option<Part> {
        self.part.filter(|part| heading_level > part.level)
    }

    /// Whether a field's heading at `level` is too high to belong to the current title.
    fn is_outside_case(&self, level: usize) -> bool {
        match self.innermost() {
            Some(chapter) if chapter.title.is_some() => {
                let title_index = chapter.lines.start - 1;
                level < chapter.level || (level == chapter.level && !self.survey.headings[title_index].is_flat)
            }
            _ => false,
        }
    }
}
