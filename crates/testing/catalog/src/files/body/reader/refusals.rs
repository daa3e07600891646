//! Lines that would load without complaint, but probably not as their writer meant.

use super::Reader;
use crate::files::{
    LineError,
    body::{
        fields::{self, Field},
        lines::{Line, Marker},
        names,
    },
};

impl<'t> Reader<'t> {
    /// Refuses a line that is about to be kept, but looks like the start of another case or like a lost entry.
    pub(super) fn refuse_misplaced_text(&self, line: &Line) -> Result<(), LineError> {
        let Some(opener) = self.passage.opener else { return Ok(()) };
        let is_paragraph = line.is_at_margin() && line.follows_blank;
        let is_case_title = is_paragraph && line.content.starts_with("**") && names::is_case_like(line.content);
        if is_case_title && opener.field == Field::Expectations && self.steps.is_some() && !self.passage.is_empty() {
            return Err(line.error("another test case seems to start here; give each case a heading of its own"));
        }
        // With no `Steps` above the list, nothing says that all of it is one case.
        if !self.has_steps_label && opener.field == Field::Steps && opener.line != line.number {
            let starts_again = line.indent == 0
                && line.marker == Marker::Number(1)
                && self.steps.is_some_and(|steps| steps.is_past_first());
            if starts_again
                || (line.field() == Some(Field::Steps)
                    && line.label.is_some_and(|label| !fields::is_everyday(label.name)))
            {
                return Err(second_steps(line.number));
            }
        }
        let is_one_value = matches!(opener.field, Field::Detail | Field::Status)
            && opener.heading_level.is_none()
            && !opener.marker.is_item()
            && !opener.label.text.is_empty()
            && !opener.label.text.ends_with(':');
        let is_plain_item =
            line.indent == 0 && line.marker.is_item() && !line.label.is_some_and(|label| label.is_emphasized);
        if is_one_value && is_plain_item && self.contents.first_part_line.is_some() {
            let name = opener.label.name;
            return Err(
                line.error(format!("this item follows `{name}`, which is not loaded; move `{name}` below the list"))
            );
        }
        Ok(())
    }

    pub(super) fn refuse_near_miss(&self, line: &Line) -> Result<(), LineError> {
        let is_in_steps = self.passage.field() == Some(Field::Steps);
        let is_html_header = |cell: &str| {
            Field::named(cell.split_once('>').map_or("", |(_, text)| text.split('<').next().unwrap_or(text)))
                == Some(Field::Expectations)
        };
        if is_in_steps && line.source.split("<t").skip(1).any(is_html_header) {
            return Err(line.error("the expected results in an HTML table are not read; write it as a Markdown table"));
        }
        let Some(label) = line.label.filter(|label| label.field.is_none() && !label.is_bare) else { return Ok(()) };
        let is_at_margin = line.is_at_margin() && !line.source.starts_with(char::is_lowercase);
        let would_be_step = label.is_emphasized && is_in_steps;
        let is_suspect = is_at_margin && (label.text.is_empty() || would_be_step) && fields::is_near_miss(label.name);
        let names_preconditions = label.text.is_empty()
            && fields::words(label.name)
                .any(|word| ["precondition", "prerequisite", "assume"].iter().any(|stem| word.starts_with(stem)));
        let is_suspect = is_suspect || (is_at_margin && names_preconditions && self.passage.opener.is_none());
        let is_lost = !self.is_in_notes && (is_in_steps || !self.passage.is_loaded());
        if is_suspect || (is_lost && fields::is_misspelt(label.name)) {
            return Err(line
                .error(format!("unknown heading `{}`; use Prerequisites, Steps, Expectations or Notes", label.name)));
        }
        Ok(())
    }

    /// Its text may be the line that is about to be taken for a step.
    pub(super) fn refuse_empty_expectation(&self) -> Result<(), LineError> {
        let is_nested = self.interruption.as_ref().is_some_and(|interruption| interruption.is_nested);
        match self.passage.opener {
            Some(opener) if is_nested && opener.field == Field::Expectations && self.passage.is_empty() => {
                Err(LineError::new(
                    opener.line,
                    format!("`{}` has no text; write it after the label, or indent it below", opener.label.name),
                ))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn unclear_owner(&self, line: usize) -> LineError {
        let name = self.passage.opener.map_or("", |opener| opener.label.name);
        let problem = format!(
            "this could be a step or more text of `{name}`; \
             indent it under that label, or number it on from the last step"
        );
        LineError::new(line, problem)
    }
}

pub(in crate::files::body) fn second_steps(line: usize) -> LineError {
    let problem = "a second list of steps starts here, which could be another test case; \
                   give each case a heading of its own, or join the lists";
    LineError::new(line, problem)
}

pub(in crate::files::body) fn unclear_result(line: usize) -> LineError {
    let problem = "the test has no expectations, and this could be an expected or the actual result; \
                   start a line with `Expected Result:` or `Actual Result:`";
    LineError::new(line, problem)
}
