//! What has been read of a chapter, and how passages open and close.

use readyproof_files::LineError;

use crate::files::body::{
    case::Case,
    fields::{self, Field},
    interruption::{Interruption, Placement, StepList},
    labels::Label,
    lines::Line,
    marker::Marker,
    opener::Opener,
    passage::Passage,
    problems, survey,
};

/// What stands under one title.
#[derive(Default)]
pub(in crate::files::body) struct Contents {
    pub own: Case,
    /// From tables with one case in each row.
    pub rows: Vec<Case>,
    pub steps_line: Option<usize>,
    pub first_part_line: Option<usize>,
    /// Prerequisites that come last, where they could be meant for the next case.
    pub closing_prerequisites: Option<usize>,
}

pub(super) struct Reader<'t> {
    pub contents: Contents,
    /// The one that is being read.
    pub passage: Passage<'t>,
    /// Set once the steps have begun.
    pub steps: Option<StepList<'t>>,
    /// Set while the steps may yet go on.
    pub interruption: Option<Interruption>,
    /// Expectations that belong to the last step if more steps come, and to the whole case if not.
    unplaced: Vec<String>,
    /// A label that has stood between two steps. Used again after the last step, it is about that step alone.
    step_label: Option<&'t str>,
    /// The line of a `Result` that may be all that says what should happen.
    pub unclear_result: Option<usize>,
    /// Under a `Notes` heading.
    pub is_in_notes: bool,

    // These are about the whole chapter, and do not change.
    pub has_steps_label: bool,
    pub has_expectations_heading: bool,
    /// Some expectations have another name than `Expectations`.
    pub has_expectations_synonym: bool,
    /// The number of the last line that labels expectations, or 0.
    pub last_expectation_label: usize,
}

impl<'t> Reader<'t> {
    pub fn new(lines: &[Line]) -> Self {
        let expectation_labels = || lines.iter().filter(|line| line.field() == Some(Field::Expectations));
        Self {
            contents: Contents::default(),
            passage: Passage::new(None),
            steps: None,
            interruption: None,
            unplaced: Vec::new(),
            step_label: None,
            unclear_result: None,
            is_in_notes: false,
            has_steps_label: lines.iter().any(survey::announces_steps),
            has_expectations_heading: expectation_labels().any(Line::is_heading),
            has_expectations_synonym: expectation_labels().any(|line| !fields::is_canonical(line.content)),
            last_expectation_label: expectation_labels().next_back().map_or(0, |line| line.number),
        }
    }

    pub fn is_in_steps(&self) -> bool {
        self.passage.field() == Some(Field::Steps)
    }

    /// In the steps, or under a label after which they may go on.
    pub fn is_among_steps(&self) -> bool {
        self.is_in_steps() || self.interruption.is_some()
    }

    /// Under a label that is nested in a step.
    pub fn is_under_step(&self) -> bool {
        self.interruption.as_ref().is_some_and(|interruption| interruption.is_nested)
    }

    /// In a part that has one of the catalog's own names.
    pub fn is_as_typed(&self) -> bool {
        self.passage.is_loaded() && self.passage.opener.is_some_and(|opener| opener.label.is_canonical())
    }

    /// Adds `source`, which is the line or the start of it, to the passage.
    pub fn keep(&mut self, line: &Line, source: &str) {
        if self.is_in_steps()
            && let Some(steps) = &mut self.steps
        {
            steps.add(line);
        }
        self.passage.push(line, source);
    }

    /// Ends the current passage and begins another.
    pub fn open(&mut self, opener: Opener<'t>, placement: Placement) -> Result<(), LineError> {
        if opener.field == Field::Expectations {
            if self.passage.field() == Some(Field::Expectations) {
                self.refuse_loose_paragraph()?;
            }
            if placement == Placement::OutsideSteps {
                self.refuse_expectation_under_unloaded_heading(&opener)?;
            }
        }
        self.refuse_empty_expectation()?;
        self.close_passage();
        if placement == Placement::OutsideSteps {
            self.contents.own.expectations.append(&mut self.unplaced);
        }
        if opener.field == Field::Steps {
            self.begin_steps(opener)?;
        }
        if opener.field == Field::Outcome && (opener.is_heading() || !fields::is_verdict(opener.label.text)) {
            self.unclear_result.get_or_insert(opener.line);
        }
        if opener.field.is_loaded() {
            self.contents.first_part_line.get_or_insert(opener.line);
            let has_expectations = !self.contents.own.expectations.is_empty() || !self.unplaced.is_empty();
            let is_closing = opener.field == Field::Prerequisites && has_expectations && self.steps.is_some();
            self.contents.closing_prerequisites = if is_closing { Some(opener.line) } else { None };
        }
        self.passage = Passage::new(Some(opener));
        self.interruption = Interruption::at(placement);
        self.is_in_notes = false;
        Ok(())
    }

    fn begin_steps(&mut self, opener: Opener<'t>) -> Result<(), LineError> {
        let own = &self.contents.own;
        if let Some(earlier) = self.steps
            && !own.steps.is_empty()
        {
            let is_same_heading = opener.is_heading() && opener.heading_level == earlier.opener.heading_level;
            if !is_same_heading || !own.expectations.is_empty() {
                return Err(problems::second_steps(opener.line));
            }
        }
        self.contents.steps_line.get_or_insert(opener.line);
        self.steps = Some(StepList::new(opener));
        Ok(())
    }

    /// Reads on as if a `Test steps` label stood above `line`.
    pub fn open_unannounced_steps(&mut self, line: &Line) -> Result<(), LineError> {
        let label =
            Label { field: Some(Field::Steps), name: "Test steps", text: "", is_emphasized: false, is_bare: true };
        let opener = Opener { marker: Marker::None, ..Opener::new(Field::Steps, label, line) };
        self.open(opener, Placement::OutsideSteps)
    }

    /// What follows is for people, until a label says otherwise.
    pub fn leave_part(&mut self) {
        self.close_passage();
        self.contents.own.expectations.append(&mut self.unplaced);
        self.passage = Passage::new(None);
        self.interruption = None;
    }

    /// Ends an interruption. The expectations in it turn out to be about the step above them.
    pub fn resume_steps(&mut self) -> Result<(), LineError> {
        self.refuse_loose_paragraph()?;
        self.refuse_empty_expectation()?;
        if let Some(opener) = self.passage.opener
            && opener.field == Field::Expectations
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

    /// Moves the passage's entries into the case.
    pub fn close_passage(&mut self) {
        let entries = self.passage.take_entries();
        let Some(Opener { field, label, .. }) = self.passage.opener else { return };
        let is_about_one_step = self.is_under_step() || self.step_label == Some(label.name);
        let own = &mut self.contents.own;
        // Only a field that is loaded has entries, so the last three arms are for expectations.
        for entry in entries {
            match field {
                Field::Prerequisites => own.prerequisites.push(with_remark(&label, entry)),
                Field::Data => own.prerequisites.push(as_test_data(&entry)),
                Field::Steps => own.steps.push(entry),
                _ if self.interruption.is_none() => own.expectations.push(with_remark(&label, entry)),
                _ if is_about_one_step => own.expect_after_last_step(&with_remark(&label, entry)),
                _ => self.unplaced.push(with_remark(&label, entry)),
            }
        }
    }

    pub fn finish(mut self) -> Result<Contents, LineError> {
        self.refuse_empty_expectation()?;
        self.leave_part();
        let own = &self.contents.own;
        if let Some(line) = self.unclear_result
            && own.expectations.is_empty()
            && !own.steps.is_empty()
        {
            return Err(problems::unclear_result(line));
        }
        Ok(self.contents)
    }

    pub fn unclear_owner(&self, line: usize) -> LineError {
        let name = self.passage.opener.map_or("", |opener| opener.label.name);
        let problem = format!(
            "this could be a step or more text of `{name}`; \
             indent it under that label, or number it on from the last step"
        );
        LineError::new(line, problem)
    }

    /// Called once the steps turn out to go on, which makes the paragraph a possible step.
    fn refuse_loose_paragraph(&self) -> Result<(), LineError> {
        match self.interruption {
            Some(Interruption { loose_paragraph: Some(line), .. }) => Err(self.unclear_owner(line)),
            _ => Ok(()),
        }
    }

    /// The label's text may be the line that is about to be taken for a step.
    fn refuse_empty_expectation(&self) -> Result<(), LineError> {
        if let Some(opener) = self.passage.opener
            && opener.field == Field::Expectations
            && self.is_under_step()
            && self.passage.is_empty()
        {
            let problem = format!("`{}` has no text; write it after the label, or indent it below", opener.label.name);
            return Err(LineError::new(opener.line, problem));
        }
        Ok(())
    }

    /// After a whole case, a heading such as `## Status` with an expectation under it may be a second case.
    fn refuse_expectation_under_unloaded_heading(&self, expectation: &Opener) -> Result<(), LineError> {
        let Some(heading) = self.passage.opener else { return Ok(()) };
        let is_under_unloaded_heading = heading.is_heading() && !heading.field.is_loaded();
        let is_case_complete = self.steps.is_some() && !self.contents.own.expectations.is_empty();
        let is_plain_label = !expectation.is_heading() && !expectation.label.is_canonical();
        if is_under_unloaded_heading && is_case_complete && is_plain_label {
            let problem = format!(
                "this expectation stands under `{}`, which is not loaded; \
                 move it, or if that heading names a test case, reword it",
                heading.label.name
            );
            return Err(LineError::new(expectation.line, problem));
        }
        Ok(())
    }
}

fn with_remark(label: &Label, entry: String) -> String {
    match label.remark() {
        Some(remark) => format!("({remark}) {entry}"),
        None => entry,
    }
}

/// Among the prerequisites, a bare value would not say what it is.
fn as_test_data(entry: &str) -> String {
    let separator = if entry.contains('\n') { '\n' } else { ' ' };
    format!("Test data:{separator}{entry}")
}
