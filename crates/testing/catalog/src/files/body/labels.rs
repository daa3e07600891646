//! Finds a label such as `**Expected Result:**` in a line. Whether it counts there is for the reader to say.

use super::fields::{self, Field, MAX_NAME_BYTES};

const EMPHASIS: [char; 2] = ['*', '_'];
const COLONS: [char; 2] = [':', '：'];
const QUOTES: [char; 8] = ['"', '\'', '`', '“', '”', '‘', '«', '「'];
const DASHES: [&str; 6] = ["->", "=>", "→", "–", "—", "- "];

#[derive(Clone, Copy)]
pub(super) struct Label<'t> {
    /// `None` for a name that is no field's.
    pub field: Option<Field>,
    pub name: &'t str,
    /// What follows it on its line.
    pub text: &'t str,
    pub is_emphasized: bool,
    /// Neither a colon nor emphasis sets it apart from prose.
    pub is_bare: bool,
}

impl<'t> Label<'t> {
    /// `line` has no list marker.
    pub fn starting(line: &'t str) -> Option<Self> {
        let line = line.trim();
        let name_start = line.find(char::is_alphabetic)?;
        let (lead, named) = line.split_at(name_start);
        if lead.contains(QUOTES) || lead.contains(['[', '<', '|', '(', '/', '~']) {
            return None;
        }
        let is_emphasized = lead.contains(EMPHASIS) || lead.contains('#');
        let NameAndText { name, text, has_separator } = split_name(named, is_emphasized)?;
        let name = name.trim_matches(is_decoration);
        let is_bare = !has_separator && !is_emphasized;
        let field = field_named(name).or_else(|| match fields::qualified(name)? {
            // With no colon, `Expected error` could as well be the title of a case.
            (Field::Expectations, _) if is_bare => None,
            (field, _) => Some(field),
        });
        // As in `**Expected: It is listed**`, where the emphasis ends after the text.
        let opens_emphasis =
            lead.matches(EMPHASIS).count() > named[..named.len() - text.len()].matches(EMPHASIS).count();
        let text = if opens_emphasis { text.trim().trim_end_matches(EMPHASIS) } else { text.trim() };
        Some(Self { field, name, text, is_emphasized, is_bare })
    }

    /// The first label further on in a line, as in `Choose Save. Expected: it is listed`.
    pub fn within(line: &'t str, is_wanted: impl Fn(&Label) -> bool) -> Option<Within<'t>> {
        let mut is_quoted = false;
        let mut previous = ' ';
        for (at, character) in line.char_indices() {
            is_quoted ^= matches!(character, '"' | '`' | '“' | '”');
            let starts_word = at > 0 && (previous.is_whitespace() || matches!(previous, '(' | '>'));
            previous = character;
            let may_start_label = character.is_uppercase() || character == 'e' || EMPHASIS.contains(&character);
            if is_quoted || !starts_word || !may_start_label {
                continue;
            }
            let (before, rest) = line.split_at(at);
            if !starts_with_field_and_colon(rest) {
                continue;
            }
            let Some(mut label) = Self::starting(rest).filter(&is_wanted) else { continue };
            if before.ends_with('(') {
                label.text = label.text.strip_suffix(')').or(label.text.strip_suffix(").")).unwrap_or(label.text);
            }
            let (before, is_set_apart) = match without_separator(before) {
                Some(before) => (before, true),
                None => (before.trim_end(), ends_sentence(before)),
            };
            // `Expected Result:` is unlikely to be prose, even with nothing to set it apart.
            let is_unmistakable = character == 'E' && label.name.contains(' ');
            if is_set_apart || label.is_emphasized || is_unmistakable {
                return Some(Within { before, label, is_set_apart });
            }
        }
        None
    }

    pub fn expectation_within(step: &'t str) -> Option<Within<'t>> {
        Self::within(step, |label| label.is(Field::Expectations) && !label.is_everyday())
    }

    pub fn is(&self, field: Field) -> bool {
        self.field == Some(field)
    }

    pub fn is_loaded(&self) -> bool {
        self.field.is_some_and(Field::is_loaded)
    }

    pub fn is_everyday(&self) -> bool {
        fields::is_everyday(self.name)
    }

    /// No text follows it on its line.
    pub fn is_alone(&self) -> bool {
        self.text.is_empty()
    }

    /// A single `Note:` is meant for the worker, unlike the `Notes:` of a whole case.
    pub fn is_note(&self) -> bool {
        self.name.eq_ignore_ascii_case("note")
    }

    /// Alone on its line, under one of the catalog's own names.
    pub fn is_canonical(&self) -> bool {
        self.is_alone() && fields::is_canonical(self.name)
    }

    /// The `step 2` of `Expected (step 2):`, which must reach the worker too.
    pub fn remark(&self) -> Option<&'t str> {
        if let Some((Field::Expectations, qualifier)) = fields::qualified(self.name) {
            return Some(qualifier);
        }
        let remark = self.name.split_once('(')?.1.strip_suffix(')')?;
        // The `(s)` of `Result(s)` is only a plural.
        if remark == "s" { None } else { Some(remark) }
    }
}

/// A label in the middle of a line.
pub(super) struct Within<'t> {
    pub before: &'t str,
    pub label: Label<'t>,
    /// A full stop, an arrow or the like stands before the label.
    pub is_set_apart: bool,
}

struct NameAndText<'t> {
    name: &'t str,
    text: &'t str,
    /// A colon or a dash stands between them.
    has_separator: bool,
}

fn field_named(name: &str) -> Option<Field> {
    if let Some(field) = Field::named(name) {
        return Some(field);
    }
    // `Expected Result 2` is one of several.
    let unnumbered = name.trim_end_matches(|character: char| character.is_ascii_digit() || character == ' ');
    Field::named(unnumbered).filter(|field| *field == Field::Expectations)
}

fn starts_with_field_and_colon(text: &str) -> bool {
    let mut head = text.char_indices().take(MAX_NAME_BYTES);
    let Some((colon, _)) = head.find(|(_, character)| COLONS.contains(character)) else { return false };
    let name = &text[..colon];
    Field::named(name).is_some() && !name.trim_matches(EMPHASIS).contains(EMPHASIS)
}

fn split_name(line: &str, is_emphasized: bool) -> Option<NameAndText<'_>> {
    let ends_name = |character: &char| COLONS.contains(character) || (is_emphasized && EMPHASIS.contains(character));
    if let Some((end, _)) = line.char_indices().take(MAX_NAME_BYTES).find(|(_, character)| ends_name(character)) {
        let (name, rest) = line.split_at(end);
        let rest = rest.trim_start_matches(EMPHASIS).trim_start();
        if let Some(text) = rest.strip_prefix(COLONS) {
            let closes_emphasis = is_emphasized && line[end..].starts_with(COLONS);
            let text = if closes_emphasis { text.trim_start_matches(EMPHASIS) } else { text };
            if Field::named(name).is_some() || split_at_dash(line).is_none() {
                return Some(NameAndText { name, text: text.strip_prefix("- ").unwrap_or(text), has_separator: true });
            }
        } else if let Some(text) = DASHES.iter().find_map(|dash| rest.strip_prefix(dash)) {
            return Some(NameAndText { name, text, has_separator: true });
        } else if is_emphasized {
            // `**Status** shows Paid` is a sentence.
            let is_label = rest.is_empty() || (name.contains(' ') && rest.starts_with(char::is_uppercase));
            return if is_label { Some(NameAndText { name, text: rest, has_separator: false }) } else { None };
        }
    }
    if let Some(split) = split_at_dash(line) {
        return Some(split);
    }
    if line.len() > MAX_NAME_BYTES {
        return None;
    }
    Some(NameAndText { name: line, text: "", has_separator: false })
}

/// As in `Expected result - it is listed`.
fn split_at_dash(line: &str) -> Option<NameAndText<'_>> {
    for (at, character) in line.char_indices().take(MAX_NAME_BYTES) {
        let name = &line[..at];
        if character == ' '
            && let Some(text) = DASHES.iter().find_map(|dash| line[at + 1..].strip_prefix(dash))
            && matches!(Field::named(name), Some(Field::Expectations | Field::Prerequisites))
            && !name.contains(COLONS)
        {
            return Some(NameAndText { name, text, has_separator: true });
        }
    }
    None
}

/// `None` unless the text ends with an arrow, a dash or the like.
fn without_separator(text: &str) -> Option<&str> {
    let separators = ["<br>", "<br/>", "<br />", "-->", "->", "=>", "→", "⇒", "–", "—", " -", "|", "(", ",", ";", "✅"];
    let text = text.trim_end();
    separators.iter().find_map(|separator| text.strip_suffix(separator)).map(str::trim_end)
}

fn ends_sentence(text: &str) -> bool {
    text.trim_end().trim_end_matches(QUOTES).ends_with(['.', '!', '?'])
}

fn is_decoration(character: char) -> bool {
    character.is_whitespace() || "#*_:".contains(character)
}
