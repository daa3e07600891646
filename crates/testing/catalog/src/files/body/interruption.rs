//! Where the steps go on after a label such as `Expect:` has interrupted them.

use super::{
    fields::Field,
    lines::{Kind, Line, Marker},
    passage::{Opener, Passage},
};

/// How the steps so far are laid out.
#[derive(Clone, Copy)]
pub(super) struct StepList<'t> {
    pub opener: Opener<'t>,
    /// The indent and marker of the last step that is not nested in another.
    last: Option<(usize, Marker)>,
    pub subheading_level: Option<usize>,
}

impl<'t> StepList<'t> {
    pub fn new(opener: Opener<'t>) -> Self {
        let last = match Marker::starting(opener.label.text).0 {
            _ if opener.label.text.is_empty() => None,
            Marker::Number(1) => Some((opener.indent, Marker::Number(1))),
            _ => Some((opener.indent, Marker::None)),
        };
        Self { opener, last, subheading_level: None }
    }

    pub fn note(&mut self, line: &Line) {
        match line.kind {
            Kind::Heading(level) => (self.subheading_level, self.last) = (Some(level), None),
            Kind::Text => {
                let is_marked = !matches!(line.marker, Marker::None | Marker::Quote);
                let is_outermost = |(indent, marker): (usize, Marker)| {
                    let is_under_number =
                        line.marker == Marker::Bullet && matches!(marker, Marker::Number(_) | Marker::Step(_));
                    is_marked && (marker == Marker::None || (line.indent <= indent && !is_under_number))
                };
                if self.last.is_none_or(is_outermost) {
                    self.last = Some((line.indent, line.marker));
                }
            }
            _ => {}
        }
    }

    pub fn is_past_first(&self) -> bool {
        matches!(self.last, Some((_, Marker::Number(2..))))
    }

    pub fn encloses(&self, line: &Line) -> bool {
        self.last.is_some_and(|(indent, _)| line.indent > indent)
    }
}

pub(super) struct Interruption {
    /// The label is indented under a step, or shares its line.
    pub is_nested: bool,
    /// The last marker of a list under the label that looks like the list of steps.
    own_list: Option<Marker>,
    /// A paragraph that is only the label's if no steps come after it.
    pub loose_paragraph: Option<usize>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Owner {
    Label,
    Steps,
    Unclear,
}

impl Interruption {
    pub fn new(is_nested: bool) -> Self {
        Self { is_nested, own_list: None, loose_paragraph: None }
    }

    /// Whose text `line` is. `label_follows` says that another expectation's label stands further down.
    pub fn owner(&mut self, line: &Line, passage: &Passage, steps: &StepList, label_follows: bool) -> Owner {
        let Some(label) = passage.opener else { return Owner::Steps };
        let (step_indent, step_marker) = steps.last.unwrap_or_default();
        let is_awaited = passage.is_empty() || passage.is_announcing;
        let is_next_action = line.field() == Some(Field::Action) && line.label.is_some_and(|label| !label.is_bare);
        if !matches!(line.kind, Kind::Text) {
            return Owner::Label;
        }
        if !is_awaited && (is_next_action || (self.is_nested && line.field() == Some(Field::Data))) {
            return Owner::Steps;
        }
        let is_wrapped = !line.follows_blank
            && (line.marker == Marker::None || (line.marker == Marker::Quote && label.marker == Marker::Quote));
        let is_rule = line.content.chars().all(|mark| "-*_ ".contains(mark));
        if is_wrapped || is_rule || line.indent > label.indent.max(step_indent) {
            return Owner::Label;
        }
        if self.is_nested {
            return self.owner_under_step(line, &label, is_awaited, step_indent);
        }
        if label.indent < step_indent && line.indent > label.indent && label.marker.is_item() {
            return Owner::Label;
        }
        if !line.marker.is_like(step_marker) {
            if line.marker == Marker::None && !is_awaited {
                self.loose_paragraph.get_or_insert(line.number);
            }
            return Owner::Label;
        }

        let continues_steps = line.marker.comes_after(step_marker);
        let is_blank_field = !passage.is_loaded() && continues_steps;
        if is_awaited && self.own_list.is_none() && !is_blank_field {
            self.own_list = Some(line.marker);
            return Owner::Label;
        }
        if let Some(last) = self.own_list.replace(line.marker) {
            return match (continues_steps && !line.marker.comes_after(last), label_follows) {
                (true, _) => Owner::Steps,
                (false, true) => Owner::Unclear,
                (false, false) => Owner::Label,
            };
        }
        let is_list_of_fields = steps.opener.marker.is_item() && label.indent <= steps.opener.indent;
        let restarts = matches!(line.marker, Marker::Number(_) | Marker::Step(_)) && line.marker != step_marker;
        let is_item_among_steps = label.marker.is_like(step_marker) && label.marker.is_item() && !is_list_of_fields;
        let is_only_step_labelled = step_marker == Marker::None && !steps.opener.label.text.is_empty();
        if continues_steps || is_item_among_steps || (label_follows && !restarts) {
            Owner::Steps
        } else if label_follows || (passage.is_loaded() && !is_only_step_labelled) {
            Owner::Unclear
        } else {
            Owner::Label
        }
    }

    fn owner_under_step(&mut self, line: &Line, label: &Opener, is_awaited: bool, step_indent: usize) -> Owner {
        if line.indent <= step_indent || line.indent < label.indent {
            return Owner::Steps;
        }
        if is_awaited || self.own_list.is_some_and(|marker| marker.is_like(line.marker)) {
            self.own_list = Some(line.marker);
            return Owner::Label;
        }
        if label.marker.is_item() { Owner::Steps } else { Owner::Unclear }
    }
}
