//! A heading opens a part, stands between two steps, or is a subheading in the text.

use readyproof_files::LineError;

use super::state::Reader;
use crate::files::body::{
    fields::{self, Field},
    interruption::Placement,
    labels::Label,
    lines::{LABEL_LEVEL, Line},
    names,
    opener::Opener,
};

impl<'t> Reader<'t> {
    pub fn read_heading(&mut self, line: &Line<'t>, level: usize) -> Result<(), LineError> {
        // A label that is not loaded, such as `Priority:`, has no subheadings.
        let parent = self.passage.opener.filter(|opener| opener.field.is_loaded() || opener.is_heading());
        let is_subheading = parent.is_some_and(|opener| level > opener.heading_level.unwrap_or(LABEL_LEVEL));
        let is_under_label = parent.is_some_and(|opener| !opener.is_heading() && !opener.label.is_canonical());
        let step_heading_level = self.steps.and_then(|steps| steps.subheading_level);

        if let Some(label) = line.label
            && let Some(field) = label.field
            && (!is_subheading || is_under_label || self.subheading_opens(field, &label))
        {
            let field = if field == Field::Action { Field::Steps } else { field };
            let is_under_step_heading = step_heading_level.is_some_and(|step_level| step_level <= level);
            let interrupts = is_under_step_heading && field != Field::Steps && self.is_among_steps();
            let placement = if interrupts { Placement::BetweenSteps } else { Placement::OutsideSteps };
            self.open(Opener::new(field, label, line), placement)?;
            self.is_in_notes = field == Field::Notes;
            return self.read_label_text(line, label);
        }
        if fields::is_near_miss(line.content) {
            return Err(line.unknown_heading());
        }
        if self.passage.is_loaded() && !self.has_expectations_heading && names::is_case_like(line.content) {
            return Err(line.error(
                "this heading names a test case inside another; give it `Steps` and `Expectations` of its own",
            ));
        }

        let is_interrupted = self.interruption.is_some();
        let is_next_step = step_heading_level.is_some_and(|step_level| level <= step_level);
        let is_after_label = self.passage.opener.is_some_and(|opener| !opener.is_heading());
        if is_interrupted && (is_next_step || self.is_under_step() || self.last_expectation_label > line.number) {
            self.resume_steps()?;
        } else if !is_subheading || (is_interrupted && is_after_label && !self.is_as_typed()) {
            return Err(line.unknown_heading());
        }
        self.keep(line, line.source);
        Ok(())
    }

    /// Whether a subheading that names a field opens it. If not, it is part of the text that it stands in.
    fn subheading_opens(&self, field: Field, label: &Label) -> bool {
        let is_in_steps = self.is_in_steps();
        match field {
            Field::Record => true,
            _ if label.is_canonical() => field != Field::Notes,
            Field::Action => !self.passage.is_loaded() && self.steps.is_none(),
            Field::Expectations if self.is_in_notes => {
                self.steps.is_none() || (self.contents.own.expectations.is_empty() && self.has_expectations_synonym)
            }
            _ if !self.passage.is_loaded() => field.is_loaded() && (self.steps.is_none() || !self.is_in_notes),
            Field::Expectations => is_in_steps || !(label.is_everyday() || self.is_as_typed()),
            Field::Prerequisites => !label.is_everyday(),
            Field::Steps => !is_in_steps && !label.is_everyday(),
            _ => !is_in_steps && !self.is_as_typed() && self.passage.opener.is_some_and(|opener| !opener.is_heading()),
        }
    }
}
