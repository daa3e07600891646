//! Where the steps go on after a label such as `Expect:` has interrupted them.

use super::{
    fields::Field,
    lines::{Kind, Line},
    marker::Marker,
    opener::Opener,
    passage::Passage,
};

/// How the steps so far are laid out.
#[derive(Clone, Copy)]
pub(super) struct StepList<'t> {
    pub opener: Opener<'t>,
    /// The last step that is not nested in another.
    last: Option<StepLayout>,
    pub subheading_level: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct StepLayout {
    indent: usize,
    marker: Marker,
}

impl<'t> StepList<'t> {
    pub fn new(opener: Opener<'t>) -> Self {
        let mut last = None;
        // The first step may share the label's line.
        if !opener.label.is_alone() {
            let is_numbered = Marker::of(opener.label.text) == Marker::Number(1);
            let marker = if is_numbered { Marker::Number(1) } else { Marker::None };
            last = Some(StepLayout { indent: opener.indent, marker });
        }
        Self { opener, last, subheading_level: None }
    }

    /// Takes note of a line that has been kept among the steps.
    pub fn add(&mut self, line: &Line) {
        match line.kind {
            Kind::Heading(level) => {
                self.subheading_level = Some(level);
                self.last = None;
            }
            Kind::Text if self.last.is_none_or(|last| last.is_followed_by_step(line)) => {
                self.last = Some(StepLayout { indent: line.indent, marker: line.marker });
            }
            _ => {}
        }
    }

    pub fn is_past_first(&self) -> bool {
        self.last.is_some_and(|last| matches!(last.marker, Marker::Number(2..)))
    }

    /// Whether `line` is indented under the last step.
    pub fn encloses(&self, line: &Line) -> bool {
        self.last.is_some_and(|last| line.indent > last.indent)
    }
}

impl StepLayout {
    /// Whether `line` is a step beside this one, and not text that is nested in it.
    fn is_followed_by_step(self, line: &Line) -> bool {
        if matches!(line.marker, Marker::None | Marker::Quote) {
            return false;
        }
        let is_bullet_under_number = line.marker == Marker::Bullet && self.marker.is_numbered();
        self.marker == Marker::None || (line.indent <= self.indent && !is_bullet_under_number)
    }
}

/// Where a label stands, in relation to the steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    /// It is indented under a step, or shares its line.
    UnderStep,
    /// It follows a step, and more steps may come.
    BetweenSteps,
    /// No more steps can come.
    OutsideSteps,
}

pub(super) struct Interruption {
    /// The label is indented under a step, or shares its line.
    pub is_nested: bool,
    /// The last marker of a list under the label that looks like the list of steps.
    own_list: Option<Marker>,
    /// A paragraph that belongs to the label only if no steps come after it.
    pub loose_paragraph: Option<usize>,
}

/// Whose text a line is.
#[derive(PartialEq, Eq)]
pub(super) enum Owner {
    Label,
    Steps,
    Unclear,
}

impl Interruption {
    /// `None` for a label that interrupts nothing.
    pub fn at(placement: Placement) -> Option<Self> {
        if placement == Placement::OutsideSteps {
            return None;
        }
        Some(Self { is_nested: placement == Placement::UnderStep, own_list: None, loose_paragraph: None })
    }

    /// `last_expectation_label` is the number of the chapter's last line that has such a label.
    pub fn owner(&mut self, line: &Line, passage: &Passage, steps: &StepList, last_expectation_label: usize) -> Owner {
        let Some(label) = passage.opener else { return Owner::Steps };
        if !line.is_text() {
            return Owner::Label;
        }
        let step = steps.last.unwrap_or_default();
        let is_next_action = line.label.is_some_and(|label| label.is(Field::Action) && !label.is_bare);
        let is_data_of_step = self.is_nested && line.field() == Some(Field::Data);
        if !passage.awaits_text() && (is_next_action || is_data_of_step) {
            return Owner::Steps;
        }
        let is_wrapped = !line.follows_blank
            && (line.marker == Marker::None || (line.marker == Marker::Quote && label.marker == Marker::Quote));
        let is_rule = line.content.chars().all(|mark| "-*_ ".contains(mark));
        if is_wrapped || is_rule || line.indent > label.indent.max(step.indent) {
            return Owner::Label;
        }
        if self.is_nested {
            return self.owner_under_step(line, passage, &label, step);
        }
        if label.indent < step.indent && line.indent > label.indent && label.marker.is_item() {
            return Owner::Label;
        }
        if !line.marker.is_like(step.marker) {
            if line.marker == Marker::None && !passage.awaits_text() {
                self.loose_paragraph.get_or_insert(line.number);
            }
            return Owner::Label;
        }

        // From here on, the line is marked as the steps are.
        let label_follows = last_expectation_label > line.number;
        let continues_steps = line.marker.comes_after(step.marker);
        let is_field_left_blank = !passage.is_loaded() && continues_steps;
        if passage.awaits_text() && self.own_list.is_none() && !is_field_left_blank {
            self.own_list = Some(line.marker);
            return Owner::Label;
        }
        if let Some(last_own) = self.own_list.replace(line.marker) {
            if continues_steps && !line.marker.comes_after(last_own) {
                return Owner::Steps;
            }
            return if label_follows { Owner::Unclear } else { Owner::Label };
        }
        let is_list_of_fields = steps.opener.marker.is_item() && label.indent <= steps.opener.indent;
        let restarts = line.marker.is_numbered() && line.marker != step.marker;
        let is_item_among_steps = label.marker.is_like(step.marker) && label.marker.is_item() && !is_list_of_fields;
        let is_only_step_on_label_line = step.marker == Marker::None && !steps.opener.label.is_alone();
        if continues_steps || is_item_among_steps || (label_follows && !restarts) {
            Owner::Steps
        } else if label_follows || (passage.is_loaded() && !is_only_step_on_label_line) {
            Owner::Unclear
        } else {
            Owner::Label
        }
    }

    fn owner_under_step(&mut self, line: &Line, passage: &Passage, label: &Opener, step: StepLayout) -> Owner {
        if line.indent <= step.indent || line.indent < label.indent {
            return Owner::Steps;
        }
        if passage.awaits_text() || self.own_list.is_some_and(|marker| marker.is_like(line.marker)) {
            self.own_list = Some(line.marker);
            return Owner::Label;
        }
        if label.marker.is_item() { Owner::Steps } else { Owner::Unclear }
    }
}
