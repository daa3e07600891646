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
        let (name, text, has_colon) = split_name(named, is_emphasized)?;
        let name = name.trim_matches(is_decoration);
        // `Expected Result 2` is one of several.
        let unnumbered = name.trim_end_matches(|character: char| character.is_ascii_digit() || character == ' ');
        let field = Field::named(name).or(Field::named(unnumbered).filter(|field| *field == Field::Expectations));
        let is_bare = !has_colon && !is_emphasized;
        // With no colon, `Expected error` is as likely the title of a case.
        let qualified = fields::qualified(name).map(|(field, _)| field);
        let field = field.or(qualified.filter(|field| !is_bare || *field == Field::Prerequisites));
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
            if is_quoted
                || !starts_word
                || !(character.is_uppercase() || character == 'e' || EMPHASIS.contains(&character))
            {
                continue;
            }
            let (before, rest) = line.split_at(at);
            let head = rest.char_indices().take(MAX_NAME_BYTES).find(|(_, character)| COLONS.contains(character));
            let Some((colon, _)) = head else { continue };
            if Field::named(&rest[..colon]).is_none() || rest[..colon].trim_matches(EMPHASIS).contains(EMPHASIS) {
                continue;
            }
            let Some(mut label) = Self::starting(rest).filter(&is_wanted) else { continue };
            let (before, is_set_apart) = without_separator(before);
            if line[..at].ends_with('(') {
                label.text = label.text.strip_suffix(')').or(label.text.strip_suffix(").")).unwrap_or(label.text);
            }
            if is_set_apart || label.is_emphasized || (character == 'E' && label.name.contains(' ')) {
                return Some(Within { before, label, is_set_apart });
            }
        }
        None
    }

    pub fn expectation_within(step: &'t str) -> Option<Within<'t>> {
        Self::within(step, |label| label.is(Field::Expectations) && !fields::is_everyday(label.name))
    }

    pub fn is(&self, field: Field) -> bool {
        self.field == Some(field)
    }

    /// One `Note:` speaks to whoever follows the text around it, unlike the `Notes:` of a whole case.
    pub fn is_note(&self) -> bool {
        self.name.eq_ignore_ascii_case("note")
    }

    /// Alone on its line, under one of the catalog's own names.
    pub fn is_canonical(&self) -> bool {
        self.text.is_empty() && fields::is_canonical(self.name)
    }

    /// The `step 2` of `Expected (step 2):`, which must reach the worker too.
    pub fn remark(&self) -> Option<&'t str> {
        if let Some((Field::Expectations, qualifier)) = fields::qualified(self.name) {
            return Some(qualifier);
        }
        let remark = self.name.split_once('(')?.1.strip_suffix(')')?;
        (remark != "s").then_some(remark)
    }
}

pub(super) struct Within<'t> {
    pub before: &'t str,
    pub label: Label<'t>,
    /// A full stop, an arrow or the like stands before the label.
    pub is_set_apart: bool,
}

/// The name, the text after it, and whether a colon or a dash stands between them.
fn split_name(line: &str, is_emphasized: bool) -> Option<(&str, &str, bool)> {
    let mut head = line.char_indices().take(MAX_NAME_BYTES);
    let end = head.find(|(_, character)| COLONS.contains(character) || (is_emphasized && EMPHASIS.contains(character)));
    if let Some((end, _)) = end {
        let (name, rest) = line.split_at(end);
        let rest = rest.trim_start_matches(EMPHASIS).trim_start();
        if let Some(text) = rest.strip_prefix(COLONS) {
            let closes_emphasis = is_emphasized && line[end..].starts_with(COLONS);
            let text = if closes_emphasis { text.trim_start_matches(EMPHASIS) } else { text };
            if Field::named(name).is_some() || split_at_dash(line).is_none() {
                return Some((name, text.strip_prefix("- ").unwrap_or(text), true));
            }
        } else if let Some(text) = DASHES.iter().find_map(|dash| rest.strip_prefix(dash)) {
            return Some((name, text, true));
        } else if is_emphasized {
            // `**Status** shows Paid` is a sentence.
            let is_label = rest.is_empty() || (name.contains(' ') && rest.starts_with(char::is_uppercase));
            return is_label.then_some((name, rest, false));
        }
    }
    if let Some((name, text)) = split_at_dash(line) {
        return Some((name, text, true));
    }
    (line.len() <= MAX_NAME_BYTES).then_some((line, "", false))
}

/// As in `Expected result - it is listed`.
fn split_at_dash(line: &str) -> Option<(&str, &str)> {
    line.char_indices().take(MAX_NAME_BYTES).filter(|(_, character)| *character == ' ').find_map(|(at, _)| {
        let text = DASHES.iter().find_map(|dash| line[at + 1..].strip_prefix(dash))?;
        let is_part = matches!(Field::named(&line[..at]), Some(Field::Expectations | Field::Prerequisites));
        (is_part && !line[..at].contains(COLONS)).then_some((&line[..at], text))
    })
}

/// Also says whether the text ended with something that sets apart what follows.
fn without_separator(text: &str) -> (&str, bool) {
    let text = text.trim_end();
    let separators = ["<br>", "<br/>", "<br />", "-->", "->", "=>", "→", "⇒", "–", "—", " -", "|", "(", ",", ";", "✅"];
    match separators.iter().find_map(|separator| text.strip_suffix(separator)) {
        Some(before) => (before.trim_end(), true),
        None => (text, text.trim_end_matches(QUOTES).ends_with(['.', '!', '?'])),
    }
}

fn is_decoration(character: char) -> bool {
    character.is_whitespace() || "#*_:".contains(character)
}
