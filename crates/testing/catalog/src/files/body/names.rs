//! The name that tells a case from the others in its file.

use super::{fields, marker::Marker};

const MAX_SLUG_CHARACTERS: usize = 80;

/// Starts as `TC-01`, `Test case 2`, `Test Case: Save` or `Scenario 3` do.
pub(super) fn is_case_like(title: &str) -> bool {
    let words: Vec<_> = fields::words(unnumbered(title)).take(4).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_number = |word: &str| word.starts_with(|first: char| first.is_ascii_digit());
    match words.as_slice() {
        ["test", "case", next, ..] => is_number(next) || next.starts_with("tc") || title.contains(':'),
        ["test" | "case" | "scenario", next, ..] if is_number(next) => true,
        [first, ..] => first.starts_with("tc") && code(title).is_some(),
        [] => false,
    }
}

/// The `TC-01` of `TC-01: Save a note` or of `Test Case ID: TC-01`, which outlasts a change of wording.
pub(super) fn code(title: &str) -> Option<&str> {
    let title = unnumbered(title).trim_start_matches(|character: char| !character.is_alphanumeric());
    let title = match title.split_once(':') {
        Some((name, rest)) if fields::Field::named(name).is_some() => rest.trim_start_matches([' ', '*', '_', '`']),
        _ => title,
    };
    let is_part = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    let (word, rest) = title.split_at(title.find(|character| !is_part(character)).unwrap_or(title.len()));
    let code = word.trim_end_matches(['-', '_', '.']);
    let has_digit = code.contains(|character: char| character.is_ascii_digit());
    // `MP3 upload` starts with a word, not with a code.
    let is_set_apart = !rest.trim_start().starts_with(char::is_alphanumeric);
    let is_capitals = code.starts_with(char::is_uppercase) && !code.contains(char::is_lowercase);
    let is_test_code = code.starts_with("TC") && !code.starts_with("TCP");
    let is_code = has_digit && (is_test_code || (is_capitals && is_set_apart));
    if is_code { Some(code) } else { None }
}

/// `2. Save a note` becomes `save-a-note`, so that moving a case does not rename it.
pub(super) fn slug_of_title(title: &str) -> String {
    slug(unnumbered(title))
}

pub(super) fn slug(text: &str) -> String {
    fields::words(text).collect::<Vec<_>>().join("-").chars().take(MAX_SLUG_CHARACTERS).collect()
}

fn unnumbered(title: &str) -> &str {
    let title = title.trim_start_matches(['*', '_']);
    let is_outline_number =
        |word: &str| word.contains('.') && word.chars().all(|mark| mark.is_ascii_digit() || mark == '.');
    if let Some((first, rest)) = title.split_once(' ')
        && is_outline_number(first)
    {
        return rest;
    }
    match Marker::split(title) {
        (Marker::Number(_), rest) => rest,
        _ => title,
    }
}
