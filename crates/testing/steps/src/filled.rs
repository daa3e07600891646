//! Whether a field holds what was typed into it. A mask may dress a text up, but must not change its meaning.

use serde::Deserialize;

use crate::words::plain;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FieldKind {
    Plain,
    /// A password is never reformatted.
    Secret,
    /// It keeps paragraphs, and not each space and line break.
    RichText,
    Code,
}

/// What masks put between the characters that are typed.
const MASK_CHARACTERS: &str = " \u{a0}\u{202f}-()/_:+$€£¥%";

pub fn holds_text(kind: FieldKind, held: &str, asked: &str) -> bool {
    let held = &held.replace("\r\n", "\n");
    let asked = &asked.replace("\r\n", "\n");
    match kind {
        FieldKind::Secret | FieldKind::Code => held == asked,
        FieldKind::RichText => plain(held) == plain(asked),
        FieldKind::Plain => held == asked || held == asked.trim() || is_formatted(held, asked),
    }
}

fn is_formatted(held: &str, asked: &str) -> bool {
    let is_negative = |text: &str| {
        text.contains(char::is_numeric) && text.trim_start_matches(|each| each != '-' && is_mask(each)).starts_with('-')
    };
    if is_negative(held) != is_negative(asked) {
        return false;
    }
    let (bare_held, bare_asked) = (without_mask(held), without_mask(asked));
    if asked.contains(char::is_alphabetic) {
        // Such a mask may add to the text and change its case. One that drops a character has changed a name.
        return bare_held == bare_asked && is_subsequence(&asked.to_lowercase(), &held.to_lowercase());
    }
    bare_held == bare_asked || readings_of_number(&bare_held).contains(&bare_asked)
}

fn is_mask(character: char) -> bool {
    MASK_CHARACTERS.contains(character)
}

fn without_mask(text: &str) -> String {
    text.replace(is_mask, "").to_lowercase()
}

fn is_subsequence(short: &str, long: &str) -> bool {
    let mut rest = long.chars();
    short.chars().all(|wanted| rest.any(|character| character == wanted))
}

/// The ways in which a formatted number may have been typed. `1.50` was not typed as `150`.
fn readings_of_number(held: &str) -> Vec<String> {
    let mut readings = Vec::new();
    for (group_mark, decimal_mark) in [(',', '.'), ('.', ',')] {
        let (whole, decimals) = held.split_once(decimal_mark).unwrap_or((held, ""));
        let is_grouped_by_thousands = whole.split(group_mark).skip(1).all(|group| group.len() == 3);
        if !is_grouped_by_thousands {
            continue;
        }
        let whole = whole.replace(group_mark, "");
        for decimals in [decimals, decimals.trim_end_matches('0')] {
            readings.push(if decimals.is_empty() { whole.clone() } else { format!("{whole}{decimal_mark}{decimals}") });
        }
    }
    // A date, as in `01.02.2027`.
    if held.matches('.').count() >= 2 && !held.contains(',') {
        readings.push(held.replace('.', ""));
    }
    readings
}

#[cfg(test)]
mod tests {
    use super::{FieldKind::*, holds_text};

    #[test]
    fn a_mask_may_dress_a_text_up() {
        for (held, asked) in [
            ("", ""),
            ("(555) 123-4567", "5551234567"),
            ("(555) 123-4567", "555-123-4567"),
            ("4242 4242 4242 4242", "4242424242424242"),
            ("12 / 27", "1227"),
            ("01.02.2027", "01022027"),
            ("GB29 NWBK", "gb29nwbk"),
            ("$1,500.00", "1500"),
            ("1.500,50 €", "1500,5"),
            ("-$15", "-15"),
            ("ada@example.test", " ada@example.test "),
            ("(___) ___-____", ""),
        ] {
            assert!(holds_text(Plain, held, asked), "{held} for {asked}");
        }
    }

    #[test]
    fn but_must_not_change_its_meaning() {
        for (held, asked) in [
            ("", "ada"),
            ("old", ""),
            ("15", "1,5"),
            ("1.50", "150"),
            ("0.15", "15"),
            ("1.5", "1.55"),
            ("15", "-15"),
            ("(555) 123-456", "5551234567"),
            ("Ada Lov", "Ada Lovelace"),
            ("AdaLovelace", "Ada Lovelace"),
            ("oldada", "ada"),
            ("one two", "one\ntwo"),
        ] {
            assert!(!holds_text(Plain, held, asked), "{held} for {asked}");
        }
    }

    #[test]
    fn secrets_and_code_are_exact_and_rich_text_keeps_its_words() {
        assert!(!holds_text(Secret, "PASS word", "password") && !holds_text(Secret, "pass", "pass "));
        assert!(holds_text(Code, "a\r\n  b", "a\n  b") && !holds_text(Code, "a\n    b", "a\n  b"));
        assert!(holds_text(RichText, "one\n\ntwo\n", "one\ntwo") && !holds_text(RichText, "one", "one two"));
    }
}
