//! A heading opens a part, stands between two steps, or is a subheading in the text.

use super::Reader;
use crate::files::{
    LineError,
    body::{
        fields::{self, Field},
        interruption::Interruption,
        labels::Label,
        lines::Line,
        names,
        passage::Opener,
    },
};

impl<'t> Reader<'t> {
    pub(super) fn read_heading(&mut self, line: &Line<'t>, level: usize) -> Result<(), LineError> {
        let opener = self.passage.opener.filter(|opener| opener.field.is_loaded() || opener.heading_level.is_some());
        let is_subheading = opener.is_some_and(|opener| level > opener.heading_level.unwrap_or(2));
        let is_under_label =
            opener.is_some_and(|opener| opener.heading_level.is_none() && !opener.label.is_canonical());
        if let Some(label) = line.label
            && let Some(field) = label.field
            && (!is_subheading || is_under_label || self.subheading_opens(field, &label))
        {
            let field = if field == Field::Action { Field::Steps } else { field };
            let follows_step_heading =
                self.steps.is_some_and(|steps| steps.subheading_level.is_some_and(|its| its <= level));
            let interrupts = follows_step_heading && field != Field::Steps && self.is_among_steps();
            self.open(Opener::new(field, label, line), interrupts.then(|| Interruption::new(false)))?;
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
        let is_after_label = self.passage.opener.is_some_and(|opener| opener.heading_level.is_none());
        let is_next_step = self.steps.is_some_and(|steps| steps.subheading_level.is_some_and(|its| level <= its));
        if let Some(interruption) = &self.interruption
            && (is_next_step || interruption.is_nested || self.last_expectation_label > line.number)
        {
            self.resume_steps()?;
        } else if !is_subheading || (is_after_label && self.interruption.is_some() && !self.is_as_typed()) {
            return Err(line.unknown_heading());
        }
        self.keep(line, line.source);
        Ok(())
    }

    /// Any other subheading is part of the text that it stands in.
    fn subheading_opens(&self, field: Field, label: &Label) -> bool {
        let is_in_steps = self.passage.field() == Some(Field::Steps);
        match field {
            Field::Record => true,
            _ if label.is_canonical() => field != Field::Notes,
            Field::Action => !self.passage.is_loaded() && self.steps.is_none(),
            Field::Expectations if self.is_in_notes => {
                self.steps.is_none() || (self.contents.own.expectations.is_empty() && self.has_expectations_synonym)
            }
            _ if !self.passage.is_loaded() => field.is_loaded() && (self.steps.is_none() || !self.is_in_notes),
            Field::Expectations => is_in_steps || !(fields::is_everyday(label.name) || self.is_as_typed()),
            Field::Prerequisites => !fields::is_everyday(label.name),
            Field::Steps => !is_in_steps && !fields::is_everyday(label.name),
            _ => {
                !is_in_steps
                    && !self.is_as_typed()
                    && self.passage.opener.is_some_and(|opener| opener.heading_level.is_none())
            }
        }
    }
}
