//! A line of text opens a part with its label, or goes on with the part that is open.

use readyproof_files::LineError;

use super::state::Reader;
use crate::files::body::{
    boundary::Position,
    fields::{self, Field},
    interruption::{Owner, Placement},
    labels::{Label, Within},
    lines::Line,
    marker::Marker,
    opener::Opener,
};

impl<'t> Reader<'t> {
    /// `list_follows` says that a list item stands between this line and the next part.
    pub fn read_text(&mut self, line: &Line<'t>, list_follows: bool) -> Result<(), LineError> {
        self.refuse_html_results(line)?;
        self.refuse_near_miss(line)?;
        if let Some(label) = line.label
            && let Some(field) = label.field
            && !self.is_remark_in_notes(line, &label)
        {
            if self.interrupts_steps(line, &label) {
                self.open(Opener::new(field, label, line), self.placement_among_steps(line, &label))?;
                return self.read_label_text(line, label);
            }
            if self.label_ends_passage(line, &label, list_follows) {
                let interrupts = self.is_among_steps() && field != Field::Steps && !label.is_canonical();
                let placement = if interrupts { Placement::BetweenSteps } else { Placement::OutsideSteps };
                self.open(Opener::new(field, label, line), placement)?;
                self.is_in_notes = field == Field::Notes && line.source.starts_with('#');
                return self.read_label_text(line, label);
            }
            if field == Field::Outcome && self.is_in_steps() && !label.is_bare {
                self.unclear_result.get_or_insert(line.number);
            }
        }

        if let (Some(interruption), Some(steps)) = (&mut self.interruption, &self.steps) {
            match interruption.owner(line, &self.passage, steps, self.last_expectation_label) {
                Owner::Label => {}
                Owner::Steps => self.resume_steps()?,
                Owner::Unclear => return Err(self.unclear_owner(line.number)),
            }
        }
        if let Some(within) = self.label_within(line) {
            return self.split_at_label(line, within);
        }
        self.refuse_misplaced_text(line)?;
        if self.is_in_steps() && mentions_expected_result(line.content) {
            self.unclear_result.get_or_insert(line.number);
        }
        self.keep(line, line.source);
        Ok(())
    }

    fn placement_among_steps(&self, line: &Line, label: &Label) -> Placement {
        if self.steps.is_some_and(|steps| steps.encloses(line)) {
            Placement::UnderStep
        } else if label.is_canonical() && self.last_expectation_label <= line.number {
            // The catalog's own `Expectations`, with no more below it, ends the steps.
            Placement::OutsideSteps
        } else {
            Placement::BetweenSteps
        }
    }

    /// A label that counts although it does not start its line.
    fn label_within(&self, line: &Line<'t>) -> Option<Within<'t>> {
        if self.is_in_steps() {
            return Label::expectation_within(line.content);
        }
        if self.passage.is_loaded() || self.is_in_notes {
            return None;
        }
        Label::within(line.content, |label| label.is_emphasized && label.is_loaded() && !label.is_everyday())
    }

    /// Keeps the text before the label, and opens a passage with the rest.
    fn split_at_label(&mut self, line: &Line<'t>, within: Within<'t>) -> Result<(), LineError> {
        let Within { before, label, is_set_apart } = within;
        if self.is_in_steps() && !is_set_apart {
            let problem = format!(
                "`{}` could start an expectation or be part of this step; put it on a line of its own, or in quotes",
                label.name
            );
            return Err(line.error(problem));
        }
        let marker_length = line.source.trim_end().len() - line.content.len();
        self.keep(line, &line.source[..marker_length + before.len()]);
        let opener = Opener::new(label.field.unwrap_or(Field::Notes), label, line);
        if self.is_in_steps() {
            // It is read as if it were a bullet under its step.
            self.open(Opener { indent: line.indent + 2, marker: Marker::Bullet, ..opener }, Placement::UnderStep)?;
        } else {
            self.open(opener, Placement::OutsideSteps)?;
        }
        self.read_label_text(line, label)
    }

    /// Takes the text after a label that has just opened a passage, and any further labels in it.
    pub fn read_label_text(&mut self, line: &Line<'t>, mut label: Label<'t>) -> Result<(), LineError> {
        while let Some(Within { before, label: next, .. }) =
            Label::within(label.text, |next| self.may_share_line(&label, next))
        {
            self.take_label_text(&label, before);
            let field = next.field.unwrap_or(Field::Notes);
            let placement = if !self.is_among_steps() || field == Field::Steps {
                Placement::OutsideSteps
            } else if self.is_under_step() {
                Placement::UnderStep
            } else {
                Placement::BetweenSteps
            };
            self.open(Opener::new(field, next, line), placement)?;
            label = next;
        }
        self.take_label_text(&label, label.text);
        Ok(())
    }

    /// Whether `next` is a label too, and not just words in the text of `first`.
    fn may_share_line(&self, first: &Label, next: &Label) -> bool {
        if self.is_in_notes || next.is_everyday() || next.field == first.field {
            return false;
        }
        match next.field {
            Some(Field::Expectations | Field::Record) => true,
            Some(Field::Status | Field::Outcome) => !next.is_alone() && fields::is_verdict(next.text),
            Some(Field::Prerequisites | Field::Data | Field::Steps) => next.is_emphasized == first.is_emphasized,
            _ => false,
        }
    }

    fn take_label_text(&mut self, label: &Label, text: &str) {
        if text.is_empty() {
            return;
        }
        let own = &mut self.contents.own;
        match label.field {
            Some(Field::Id) if own.id.is_none() => own.id = Some(text.into()),
            Some(Field::Title) if own.title.is_none() && self.steps.is_none() => own.title = Some(text.into()),
            _ => {}
        }
        self.passage.push_label_text(text);
    }

    /// Whether the label is one that may stand under a single step.
    fn interrupts_steps(&self, line: &Line, label: &Label) -> bool {
        let is_after_label = self.interruption.is_some() && !self.passage.awaits_text();
        let is_lone_word = !label.name.contains(' ') && (line.indent > 0 || line.marker != Marker::None);
        let is_plain_word = label.is_bare && (is_lone_word || label.name.starts_with(char::is_lowercase));
        if !self.is_among_steps() || is_plain_word {
            return false;
        }
        match label.field {
            Some(Field::Expectations) => !label.is_everyday() || (line.indent == 0 && !line.marker.is_item()),
            Some(Field::Record) => is_after_label && !label.is_bare,
            Some(Field::Status | Field::Outcome) => {
                let is_beside_label = self.passage.opener.is_some_and(|opener| opener.is_beside(line));
                is_after_label && is_beside_label && !label.is_bare && fields::is_verdict(label.text)
            }
            _ => false,
        }
    }

    fn label_ends_passage(&self, line: &Line, label: &Label, list_follows: bool) -> bool {
        let is_after_table = self.is_in_steps() && self.passage.is_empty() && !self.contents.own.steps.is_empty();
        let is_paragraph = line.is_at_margin() && line.follows_blank;
        let is_for_people = label.field.is_some_and(|field| !field.is_loaded()) && !label.is_bare && !label.is_note();
        // In a file with the catalog's own names, test data stays where it stands. It reaches the worker there too.
        if label.is(Field::Data) && self.is_as_typed() && !self.has_expectations_synonym {
            return false;
        }
        // Nothing after the last step's result is a step.
        if (self.is_under_step() || is_after_table) && is_paragraph && is_for_people && !list_follows {
            return !matches!(label.field, Some(Field::Status | Field::Outcome)) || fields::is_verdict(label.text);
        }
        // After an expectation under one step, what is not nested is back among the steps.
        let position = match self.steps {
            Some(steps) if self.is_under_step() => Position { opener: Some(steps.opener), awaits_text: false },
            _ => self.passage.position(),
        };
        position.is_ended_by(line, label, list_follows)
    }

    /// Under a closing `## Notes`, a label is a remark, unless the test would be left without expectations.
    fn is_remark_in_notes(&self, line: &Line, label: &Label) -> bool {
        let has_expectations = self.has_expectations_heading || !self.contents.own.expectations.is_empty();
        let is_heading = label.is_alone() && line.is_at_margin() && label.is_loaded();
        let is_needed =
            (label.is(Field::Expectations) && !has_expectations) || (label.is(Field::Steps) && label.is_emphasized);
        self.is_in_notes && self.steps.is_some() && !is_heading && !is_needed
    }
}

/// Outside quotes, where it would be text to type or to find.
fn mentions_expected_result(step: &str) -> bool {
    step.split(['"', '`', '“', '”']).step_by(2).any(|prose| prose.to_lowercase().contains("expected result"))
}
