//! Whether a label ends the passage that it stands in.
//!
//! Applications have a `Status` and a `Title` too. Where a line could be either a label or text for the
//! worker, it stays text.

use super::{
    fields::{self, Field},
    labels::Label,
    lines::Line,
    marker::Marker,
    opener::Opener,
};

/// Where the reader is when it meets a label.
pub(super) struct Position<'t> {
    pub opener: Option<Opener<'t>>,
    /// The passage is still empty, or a colon has announced more.
    pub awaits_text: bool,
}

impl Position<'_> {
    /// `list_follows` says that a list goes on below the label.
    pub fn is_ended_by(&self, line: &Line, label: &Label, list_follows: bool) -> bool {
        let Some(field) = label.field else { return false };
        if line.is_at_margin() && label.is_canonical() && !line.source.starts_with(char::is_lowercase) {
            if field != Field::Notes {
                return true;
            }
            // `##Notes` lacks its space, and is a subheading under `# Steps`.
            if line.source.starts_with('#') {
                return self.opener.is_none_or(|opener| opener.heading_level != Some(1));
            }
        }
        let is_everyday = label.is_everyday();
        let is_prose = label.is_bare && (!line.is_at_margin() || is_everyday || !field.is_loaded());
        if is_prose || field == Field::Action {
            return false;
        }
        let Some(opener) = self.opener.filter(|opener| opener.field.is_loaded()) else {
            let is_quoted = line.marker == Marker::Quote && !label.is_emphasized;
            return !is_quoted && (!is_everyday || (label.is_emphasized && field != Field::Expectations));
        };
        let candidate = Candidate { opener, line, label, field, awaits_text: self.awaits_text, list_follows };
        if !candidate.is_outside_list() {
            return false;
        }
        if field.is_loaded() { candidate.opens_part() } else { candidate.opens_text_for_people() }
    }
}

/// A label inside a part that is loaded.
struct Candidate<'c> {
    opener: Opener<'c>,
    line: &'c Line<'c>,
    label: &'c Label<'c>,
    field: Field,
    awaits_text: bool,
    list_follows: bool,
}

impl Candidate<'_> {
    /// It is not an item of the part's own list, and is not nested in one.
    fn is_outside_list(&self) -> bool {
        let Self { line, label, .. } = self;
        let is_bold_bullet = line.indent == 0 && line.marker == Marker::Bullet && label.is_emphasized;
        let may_list_fields = !self.is_under_heading() && (!self.is_kept_as_typed() || self.field == Field::Steps);
        line.is_at_margin() || self.is_beside_opener() || (is_bold_bullet && may_list_fields)
    }

    /// For the label of a field that is loaded.
    fn opens_part(&self) -> bool {
        let Self { opener, label, field, list_follows, .. } = *self;
        let is_everyday = label.is_everyday();
        let is_alone = label.is_alone();
        match (opener.field, field) {
            (Field::Steps, Field::Steps) if self.is_under_heading() => false,
            (_, Field::Steps) if is_everyday => false,
            // `Expected: 5` under `## Expectations` is an expectation as it stands.
            _ if field == opener.field && field != Field::Steps => {
                !self.is_kept_as_typed() || (is_alone && !is_everyday)
            }
            (Field::Prerequisites, Field::Data) => !opener.label.is_canonical() && !is_everyday,
            (_, Field::Data | Field::Prerequisites) if is_everyday => {
                self.is_marked_like_opener() && !self.is_kept_as_typed()
            }
            // Between two steps, these are about the steps around them.
            (Field::Steps, Field::Data) => self.is_like_opener() && (!list_follows || (is_alone && !self.awaits_text)),
            (Field::Steps, Field::Prerequisites) => {
                is_alone || (!list_follows && (self.is_like_opener() || label.is_emphasized))
            }
            _ => is_alone || label.is_emphasized || !self.is_under_heading(),
        }
    }

    /// What follows is not loaded, so a word that an application could show needs more than its name.
    fn opens_text_for_people(&self) -> bool {
        let Self { opener, line, label, field, .. } = *self;
        if field == Field::Record {
            return true;
        }
        if self.awaits_text || label.is_note() || (field == Field::Title && opener.field == Field::Expectations) {
            return false;
        }
        let is_in_steps = opener.field == Field::Steps;
        let is_in_list_of_fields = opener.marker.is_item() && self.is_like_opener();
        if is_in_steps && (self.list_follows || field == Field::Notes) {
            return is_in_list_of_fields;
        }
        if matches!(field, Field::Status | Field::Outcome) {
            let is_own_paragraph = line.follows_blank && !opener.label.is_canonical();
            return fields::is_verdict(label.text)
                && (label.is_emphasized || !self.is_under_heading() || is_own_paragraph);
        }
        // Test data is often a run of labelled lines itself.
        if opener.field == Field::Data && opener.label.is_alone() {
            return self.is_marked_like_opener() && line.follows_blank;
        }
        if fields::is_rank(label.name, label.text) {
            return (self.is_like_opener() && !self.is_kept_as_typed()) || (label.is_emphasized && line.follows_blank);
        }
        is_in_list_of_fields || (self.is_marked_like_opener() && !is_in_steps && !self.is_kept_as_typed())
    }

    fn is_under_heading(&self) -> bool {
        self.opener.is_heading()
    }

    fn is_kept_as_typed(&self) -> bool {
        self.is_under_heading() || self.opener.label.is_canonical()
    }

    fn is_beside_opener(&self) -> bool {
        !self.is_under_heading() && self.opener.is_beside(self.line)
    }

    /// A writer styles all the labels of a case alike.
    fn is_like_opener(&self) -> bool {
        self.is_beside_opener() && self.label.is_emphasized == self.opener.label.is_emphasized
    }

    /// Like the opener, and unlike plain text.
    fn is_marked_like_opener(&self) -> bool {
        self.is_like_opener() && (self.label.is_emphasized || self.opener.marker.is_item())
    }
}
