//! Reads the lines of one chapter into prerequisites, steps and expectations.

mod heading;
mod refusals;
mod table;
mod text;

pub(super) use self::refusals::{second_steps, unclear_result};
use super::{
    Case, LineError,
    fields::{self, Field},
    interruption::{Interruption, StepList},
    labels::Label,
    lines::{Kind, Line, Marker},
    passage::{Opener, Passage},
    survey,
};

/// What stands under one title.
#[derive(Default)]
pub(super) struct Contents {
    pub own: Case,
    /// From tables with one case in each row.
    pub rows: Vec<Case>,
    pub steps_line: Option<usize>,
    pub first_part_line: Option<usize>,
    /// Prerequisites that come last, where they could be meant for the next case.
    pub closing_prerequisites: Option<usize>,
}

pub(super) fn read(lines: &[Line]) -> Result<Contents, LineError> {
    let has_steps_label = lines.iter().any(survey::announces_steps);
    let unannounced = if has_steps_label { None } else { survey::unannounced_steps(lines) };
    let is_expectations = |line: &&Line| line.field() == Some(Field::Expectations);
    let mut reader = Reader {
        contents: Contents::default(),
        passage: Passage::new(None),
        steps: None,
        interruption: None,
        unplaced: Vec::new(),
        step_label: None,
        unclear_result: None,
        is_in_notes: false,
        has_steps_label,
        has_expectations_heading: lines.iter().filter(is_expectations).any(|line| line.heading_level().is_some()),
        has_expectations_synonym: lines.iter().filter(is_expectations).any(|line| !fields::is_canonical(line.content)),
        last_expectation_label: lines.iter().rfind(is_expectations).map_or(0, |line| line.number),
    };
    for (index, (line, list_follows)) in lines.iter().zip(lists_that_follow(lines)).enumerate() {
        if unannounced == Some(index) {
            reader.open_unannounced_steps(line)?;
        }
        match &line.kind {
            Kind::Blank | Kind::Verbatim => reader.passage.push(line, line.source),
            Kind::Heading(level) => reader.read_heading(line, *level)?,
            Kind::Table(table) => reader.read_table(line, table)?,
            Kind::Text => reader.read_text(line, list_follows)?,
        }
    }
    reader.finish()
}

/// For each line, whether a list item stands between it and the next part.
fn lists_that_follow(lines: &[Line]) -> Vec<bool> {
    let mut follows = vec![false; lines.len()];
    for (index, line) in lines.iter().enumerate().skip(1).rev() {
        let is_part = line.heading_level().is_some() || line.field().is_some_and(Field::is_loaded);
        follows[index - 1] = !is_part && (line.marker.is_item() || follows[index]);
    }
    follows
}

struct Reader<'t> {
    contents: Contents,
    passage: Passage<'t>,
    steps: Option<StepList<'t>>,
    /// Set while the steps may yet go on.
    interruption: Option<Interruption>,
    /// Expectations that belong to the last step if more steps come, and to the whole case if not.
    unplaced: Vec<String>,
    /// The label that has stood between steps. After the last step, it still means that one step.
    step_label: Option<&'t str>,
    /// A `Result` that may be all that says what should happen.
    unclear_result: Option<usize>,
    is_in_notes: bool,
    has_steps_label: bool,
    has_expectations_heading: bool,
    has_expectations_synonym: bool,
    last_expectation_label: usize,
}

impl<'t> Reader<'t> {
    fn is_among_steps(&self) -> bool {
        self.passage.field() == Some(Field::Steps) || self.interruption.is_some()
    }

    fn is_as_typed(&self) -> bool {
        self.passage.is_loaded() && self.passage.opener.is_some_and(|opener| opener.label.is_canonical())
    }

    fn keep(&mut self, line: &Line, source: &str) {
        if self.passage.field() == Some(Field::Steps)
            && let Some(steps) = &mut self.steps
        {
            steps.note(line);
        }
        self.passage.push(line, source);
    }

    fn open(&mut self, opener: Opener<'t>, interruption: Option<Interruption>) -> Result<(), LineError> {
        if opener.field == Field::Expectations
            && self.passage.field() == Some(Field::Expectations)
            && let Some(line) = self.interruption.as_ref().and_then(|interruption| interruption.loose_paragraph)
        {
            return Err(self.unclear_owner(line));
        }
        let is_expected = !self.contents.own.expectations.is_empty() && self.steps.is_some();
        if let Some(heading) =
            self.passage.opener.filter(|heading| heading.heading_level.is_some() && !heading.field.is_loaded())
            && opener.field == Field::Expectations
            && opener.heading_level.is_none()
            && !opener.label.is_canonical()
            && is_expected
            && interruption.is_none()
        {
            let problem = format!(
                "this expectation stands under `{}`, which is not loaded; move it, or if that heading names a test case, reword it",
                heading.label.name
            );
            return Err(LineError::new(opener.line, problem));
        }
        self.refuse_empty_expectation()?;
        self.close_passage();
        if interruption.is_none() {
            self.contents.own.expectations.append(&mut self.unplaced);
        }
        match opener.field {
            Field::Steps => self.begin_steps(opener)?,
            Field::Outcome if !fields::is_verdict(opener.label.text) || opener.heading_level.is_some() => {
                self.unclear_result.get_or_insert(opener.line);
            }
            _ => {}
        }
        if opener.field.is_loaded() {
            self.contents.first_part_line.get_or_insert(opener.line);
            let is_closing = opener.field == Field::Prerequisites
                && !(self.contents.own.expectations.is_empty() && self.unplaced.is_empty());
            self.contents.closing_prerequisites = (is_closing && self.steps.is_some()).then_some(opener.line);
        }
        self.passage = Passage::new(Some(opener));
        self.interruption = interruption;
        self.is_in_notes = false;
        Ok(())
    }

    fn begin_steps(&mut self, opener: Opener<'t>) -> Result<(), LineError> {
        let own = &self.contents.own;
        if let Some(earlier) = self.steps.filter(|_| !own.steps.is_empty()) {
            let is_same_heading =
                opener.heading_level.is_some() && opener.heading_level == earlier.opener.heading_level;
            if !is_same_heading || !own.expectations.is_empty() {
                return Err(second_steps(opener.line));
            }
        }
        self.contents.steps_line.get_or_insert(opener.line);
        self.steps = Some(StepList::new(opener));
        Ok(())
    }

    fn open_unannounced_steps(&mut self, line: &Line) -> Result<(), LineError> {
        let label =
            Label { field: Some(Field::Steps), name: "Test steps", text: "", is_emphasized: false, is_bare: true };
        let opener = Opener { marker: Marker::None, ..Opener::new(Field::Steps, label, line) };
        self.open(opener, None)
    }

    /// What follows a table of fields or cases is for people, until a label says otherwise.
    fn open_notes(&mut self) {
        self.close_passage();
        self.contents.own.expectations.append(&mut self.unplaced);
        (self.passage, self.interruption) = (Passage::new(None), None);
    }

    fn resume_steps(&mut self) -> Result<(), LineError> {
        if let Some(line) = self.interruption.as_ref().and_then(|interruption| interruption.loose_paragraph) {
            return Err(self.unclear_owner(line));
        }
        self.refuse_empty_expectation()?;
        if let Some(opener) = self.passage.opener.filter(|opener| opener.field == Field::Expectations)
            && self.interruption.as_ref().is_some_and(|interruption| !interruption.is_nested)
        {
            self.step_label = Some(opener.label.name);
        }
        self.close_passage();
        for expectation in std::mem::take(&mut self.unplaced) {
            self.contents.own.expect_after_last_step(&expectation);
        }
        self.interruption = None;
        if let Some(steps) = self.steps {
            self.passage = Passage::resumed(steps.opener);
        }
        Ok(())
    }

    fn close_passage(&mut self) {
        let entries = self.passage.take_entries();
        let Some(opener) = self.passage.opener else { return };
        let own = &mut self.contents.own;
        let remarked = |entry: String| match opener.label.remark() {
            Some(remark) => format!("({remark}) {entry}"),
            None => entry,
        };
        match (opener.field, &self.interruption) {
            (Field::Prerequisites, _) => own.prerequisites.extend(entries.into_iter().map(remarked)),
            (Field::Data, _) => own.prerequisites.extend(entries.iter().map(|entry| test_data(entry))),
            (Field::Steps, _) => own.steps.extend(entries),
            (_, None) => own.expectations.extend(entries.into_iter().map(remarked)),
            (_, Some(interruption)) if interruption.is_nested || self.step_label == Some(opener.label.name) => {
                entries.into_iter().map(remarked).for_each(|entry| own.expect_after_last_step(&entry));
            }
            (_, Some(_)) => self.unplaced.extend(entries.into_iter().map(remarked)),
        }
    }

    fn finish(mut self) -> Result<Contents, LineError> {
        self.refuse_empty_expectation()?;
        self.open_notes();
        let own = &self.contents.own;
        if let Some(line) = self.unclear_result.filter(|_| own.expectations.is_empty() && !own.steps.is_empty()) {
            return Err(unclear_result(line));
        }
        Ok(self.contents)
    }
}

/// Among the prerequisites, a bare value would not say what it is.
fn test_data(entry: &str) -> String {
    let separator = if entry.contains('\n') { '\n' } else { ' ' };
    format!("Test data:{separator}{entry}")
}
