//! A line of text opens a part with its label, or goes on with the part that is open.

use super::Reader;
use crate::files::{
    LineError,
    body::{
        boundary::Position,
        fields::{self, Field},
        interruption::{Interruption, Owner},
        labels::{Label, Within},
        lines::{Line, Marker},
        passage::Opener,
    },
};

impl<'t> Reader<'t> {
    pub(super) fn read_text(&mut self, line: &Line<'t>, list_follows: bool) -> Result<(), LineError> {
        self.refuse_near_miss(line)?;
        if let Some(label) = line.label
            && let Some(field) = label.field
            && !self.is_remark_in_notes(line, &label)
        {
            if self.interrupts_steps(line, &label) {
                let is_nested = self.steps.is_some_and(|steps| steps.encloses(line));
                // A part of the catalog's own that comes once is no interruption.
                let is_final = label.is_canonical() && !is_nested && self.last_expectation_label <= line.number;
                self.open(Opener::new(field, label, line), (!is_final).then(|| Interruption::new(is_nested)))?;
                return self.read_label_text(line, label);
            }
            if self.label_ends_passage(line, &label, list_follows) {
                let interrupts = self.is_among_steps() && field != Field::Steps && !label.is_canonical();
                self.open(Opener::new(field, label, line), interrupts.then(|| Interruption::new(false)))?;
                self.is_in_notes = field == Field::Notes && line.source.starts_with('#');
                return self.read_label_text(line, label);
            }
            if field == Field::Outcome && self.passage.field() == Some(Field::Steps) && !label.is_bare {
                self.unclear_result.get_or_insert(line.number);
            }
        }

        if let (Some(interruption), Some(steps)) = (&mut self.interruption, &self.steps) {
            match interruption.owner(line, &self.passage, steps, self.last_expectation_label > line.number) {
                Owner::Label => {}
                Owner::Steps => self.resume_steps()?,
                Owner::Unclear => return Err(self.unclear_owner(line.number)),
            }
        }
        let within = match self.passage.field() {
            Some(Field::Steps) => Label::expectation_within(line.content),
            _ if self.passage.is_loaded() || self.is_in_notes => None,
            _ => Label::within(line.content, |label| {
                label.is_emphasized && label.field.is_some_and(Field::is_loaded) && !fields::is_everyday(label.name)
            }),
        };
        let Some(Within { before, label, is_set_apart }) = within else {
            self.refuse_misplaced_text(line)?;
            if self.passage.field() == Some(Field::Steps) && mentions_expected_result(line.content) {
                self.unclear_result.get_or_insert(line.number);
            }
            self.keep(line, line.source);
            return Ok(());
        };
        let is_in_step = self.passage.field() == Some(Field::Steps);
        if is_in_step && !is_set_apart {
            let problem = format!(
                "`{}` could start an expectation or be part of this step; put it on a line of its own, or in quotes",
                label.name
            );
            return Err(line.error(problem));
        }
        let marker_length = line.source.trim_end().len() - line.content.len();
        self.keep(line, &line.source[..marker_length + before.len()]);
        let field = label.field.unwrap_or(Field::Notes);
        let opener = Opener {
            indent: line.indent + usize::from(is_in_step) * 2,
            marker: Marker::Bullet,
            ..Opener::new(field, label, line)
        };
        self.open(
            if is_in_step { opener } else { Opener::new(field, label, line) },
            is_in_step.then(|| Interruption::new(true)),
        )?;
        self.read_label_text(line, label)
    }

    /// Takes the text after a label that has just opened a passage, and any further labels in it.
    pub(super) fn read_label_text(&mut self, line: &Line<'t>, mut label: Label<'t>) -> Result<(), LineError> {
        loop {
            let current = label;
            let is_next = |next: &Label| match next.field {
                _ if self.is_in_notes || fields::is_everyday(next.name) || next.field == current.field => false,
                Some(Field::Expectations | Field::Record) => true,
                Some(Field::Status | Field::Outcome) => !next.text.is_empty() && fields::is_verdict(next.text),
                Some(field) => {
                    field.is_loaded() && field != Field::Action && next.is_emphasized == current.is_emphasized
                }
                None => false,
            };
            let next = Label::within(label.text, is_next);
            let text = next.as_ref().map_or(label.text, |next| next.before);
            self.take_label_text(&label, text);
            let Some(Within { label: next, .. }) = next else { return Ok(()) };
            let field = next.field.unwrap_or(Field::Notes);
            let is_nested = self.interruption.as_ref().is_some_and(|interruption| interruption.is_nested);
            let interrupts = self.is_among_steps() && field != Field::Steps;
            self.open(Opener::new(field, next, line), interrupts.then(|| Interruption::new(is_nested)))?;
            label = next;
        }
    }

    fn take_label_text(&mut self, label: &Label, text: &str) {
        let own = &mut self.contents.own;
        match label.field {
            _ if text.is_empty() => {}
            Some(Field::Id) if own.id.is_none() => own.id = Some(text.into()),
            Some(Field::Title) if own.title.is_none() && self.steps.is_none() => own.title = Some(text.into()),
            _ => {}
        }
        self.passage.push_label_text(text);
    }

    /// Whether the label is one that may stand under a single step.
    fn interrupts_steps(&self, line: &Line, label: &Label) -> bool {
        let is_after_label = self.interruption.is_some() && !self.passage.is_empty() && !self.passage.is_announcing;
        let is_lone_word = !label.name.contains(' ') && (line.indent > 0 || line.marker != Marker::None);
        let is_plain_word = label.is_bare && (is_lone_word || label.name.starts_with(char::is_lowercase));
        match label.field {
            _ if !self.is_among_steps() || is_plain_word => false,
            Some(Field::Expectations) => {
                !fields::is_everyday(label.name) || (line.indent == 0 && !line.marker.is_item())
            }
            Some(Field::Record) => is_after_label && !label.is_bare,
            Some(Field::Status | Field::Outcome) => {
                let is_beside_label = self
                    .passage
                    .opener
                    .is_some_and(|opener| line.indent <= opener.indent && line.marker.is_like(opener.marker));
                is_after_label && is_beside_label && !label.is_bare && fields::is_verdict(label.text)
            }
            _ => false,
        }
    }

    fn label_ends_passage(&self, line: &Line, label: &Label, list_follows: bool) -> bool {
        let is_nested = self.interruption.as_ref().is_some_and(|interruption| interruption.is_nested);
        let is_after_table = self.passage.field() == Some(Field::Steps)
            && self.passage.is_empty()
            && !self.contents.own.steps.is_empty();
        let is_at_margin = line.is_at_margin() && line.follows_blank;
        let is_for_people = label.field.is_some_and(|field| !field.is_loaded()) && !label.is_bare && !label.is_note();
        // Data among the steps reaches the worker where it stands, and needs no moving in a file of the catalog's own form.
        if label.is(Field::Data) && self.is_as_typed() && !self.has_expectations_synonym {
            return false;
        }
        // Nothing after the last step's result is a step.
        if (is_nested || is_after_table) && is_at_margin && is_for_people && !list_follows {
            return !matches!(label.field, Some(Field::Status | Field::Outcome)) || fields::is_verdict(label.text);
        }
        // After an expectation under one step, what is not nested is back among the steps.
        match (&self.interruption, self.steps) {
            (Some(interruption), Some(steps)) if interruption.is_nested => {
                Position { opener: Some(steps.opener), awaits_text: false }.is_ended_by(line, label, list_follows)
            }
            _ => self.passage.position().is_ended_by(line, label, list_follows),
        }
    }

    /// Under a closing `## Notes`, a label is a remark, unless the test would be left without expectations.
    fn is_remark_in_notes(&self, line: &Line, label: &Label) -> bool {
        let is_expected = self.has_expectations_heading || !self.contents.own.expectations.is_empty();
        let is_heading = label.text.is_empty() && line.is_at_margin() && label.field.is_some_and(Field::is_loaded);
        let is_needed =
            (label.is(Field::Expectations) && !is_expected) || (label.is(Field::Steps) && label.is_emphasized);
        self.is_in_notes && self.steps.is_some() && !is_heading && !is_needed
    }
}

/// Outside quotes, where it would be text to type or to find.
fn mentions_expected_result(step: &str) -> bool {
    step.split(['"', '`', '“', '”']).step_by(2).any(|prose| prose.to_lowercase().contains("expected result"))
}
