//! Lines that would load without complaint, but probably not as their writer meant.

use readyproof_files::LineError;

use super::state::Reader;
use crate::files::body::{
    fields::{self, Field},
    labels::Label,
    lines::Line,
    marker::Marker,
    names,
    opener::Opener,
    problems,
};

impl Reader<'_> {
    /// Refuses a line that is about to be kept, but looks like the start of another case or like a lost entry.
    pub fn refuse_misplaced_text(&self, line: &Line) -> Result<(), LineError> {
        let Some(opener) = self.passage.opener else { return Ok(()) };
        let is_paragraph = line.is_at_margin() && line.follows_blank;
        let is_case_title = is_paragraph && line.content.starts_with("**") && names::is_case_like(line.content);
        if is_case_title && opener.field == Field::Expectations && self.steps.is_some() && !self.passage.is_empty() {
            return Err(line.error("another test case seems to start here; give each case a heading of its own"));
        }
        // With no `Steps` above the list, nothing says that all of it is one case.
        let is_in_unannounced_steps = !self.has_steps_label && self.is_in_steps() && opener.line != line.number;
        if is_in_unannounced_steps && self.starts_steps_again(line) {
            return Err(problems::second_steps(line.number));
        }
        if holds_one_value(&opener)
            && line.indent == 0
            && line.is_plain_item()
            && self.contents.first_part_line.is_some()
        {
            let name = opener.label.name;
            let problem = format!("this item follows `{name}`, which is not loaded; move `{name}` below the list");
            return Err(line.error(problem));
        }
        Ok(())
    }

    fn starts_steps_again(&self, line: &Line) -> bool {
        let is_numbered_one = line.indent == 0 && line.marker == Marker::Number(1);
        let is_steps_label = line.label.is_some_and(|label| label.is(Field::Steps) && !label.is_everyday());
        is_steps_label || (is_numbered_one && self.steps.is_some_and(|steps| steps.is_past_first()))
    }

    pub fn refuse_html_results(&self, line: &Line) -> Result<(), LineError> {
        if self.is_in_steps() && has_html_cell_for_expectations(line.source) {
            return Err(line.error("the expected results in an HTML table are not read; write it as a Markdown table"));
        }
        Ok(())
    }

    /// Refuses an unknown label that was probably meant to name a part.
    pub fn refuse_near_miss(&self, line: &Line) -> Result<(), LineError> {
        let Some(label) = line.label else { return Ok(()) };
        if label.field.is_some() || label.is_bare {
            return Ok(());
        }
        let is_at_margin = line.is_at_margin() && !line.source.starts_with(char::is_lowercase);
        let looks_like_heading = is_at_margin && (label.is_alone() || (label.is_emphasized && self.is_in_steps()));
        let is_above_parts = is_at_margin && self.passage.opener.is_none();
        let would_be_lost = !self.is_in_notes && (self.is_in_steps() || !self.passage.is_loaded());
        if (looks_like_heading && fields::is_near_miss(label.name))
            || (is_above_parts && announces_preconditions(&label))
            || (would_be_lost && fields::is_misspelt(label.name))
        {
            return Err(problems::unknown_heading(line.number, label.name));
        }
        Ok(())
    }
}

/// As `Priority: High` does, so that a list below it cannot be its own.
fn holds_one_value(opener: &Opener) -> bool {
    matches!(opener.field, Field::Detail | Field::Status)
        && !opener.is_heading()
        && !opener.marker.is_item()
        && !opener.label.is_alone()
        && !opener.label.text.ends_with(':')
}

/// As in `All cases assume:`.
fn announces_preconditions(label: &Label) -> bool {
    let stems = ["precondition", "prerequisite", "assume"];
    label.is_alone() && fields::words(label.name).any(|word| stems.iter().any(|stem| word.starts_with(stem)))
}

/// As in `<th>Expected</th>`.
fn has_html_cell_for_expectations(source: &str) -> bool {
    source.split("<t").skip(1).any(|cell| {
        let Some((_, after_tag)) = cell.split_once('>') else { return false };
        let text = after_tag.split('<').next().unwrap_or(after_tag);
        Field::named(text) == Some(Field::Expectations)
    })
}
