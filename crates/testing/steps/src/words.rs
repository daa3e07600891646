//! Looks for a text in whole words, so that `count 1` is not found in `count 10`, nor `ann` in
//! `joanna` or `ann.admin`.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// A text as a person reads it. Soft hyphens and marks of no width are not seen, and all spaces look alike.
pub fn plain(text: &str) -> String {
    let is_invisible = |character| {
        matches!(character, '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2060}' | '\u{FEFF}' | '\0')
            || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(is_invisible, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn has_part(text: &str, wanted: &str) -> bool {
    in_one_form(text, wanted, |text, wanted| text.contains(wanted))
}

pub fn has_whole(text: &str, wanted: &str) -> bool {
    in_one_form(text, wanted, find_whole)
}

/// `é` can be one character or two, and a person sees no difference.
fn in_one_form(text: &str, wanted: &str, find: impl Fn(&str, &str) -> bool) -> bool {
    let composed = |text: &str| text.nfc().collect::<String>();
    find(text, wanted) || (!wanted.is_ascii() && find(&composed(text), &composed(wanted)))
}

fn find_whole(text: &str, wanted: &str) -> bool {
    // Where the wanted text starts or ends with a quote or a space, it brings its own boundary.
    let needs_boundary_before = wanted.starts_with(char::is_alphanumeric);
    let needs_boundary_after = wanted.ends_with(char::is_alphanumeric);
    let mut from = 0;
    while let Some(offset) = text[from..].find(wanted) {
        let start = from + offset;
        let end = start + wanted.len();
        let starts_well = !needs_boundary_before || word_can_start_at(text, start);
        let ends_well = !needs_boundary_after || word_can_end_at(text, end);
        if starts_well && ends_well {
            return true;
        }
        // Matches can overlap, so move on by one character only.
        from = start + wanted.chars().next().map_or(1, char::len_utf8);
    }
    false
}

/// Says why `wanted` was not found in `subject`, such as "the body".
pub fn why_not_found(wanted: &str, text: &str, subject: &str) -> String {
    if text.contains(wanted) {
        format!("{subject} had the expected text only as part of a longer word")
    } else {
        format!("{subject} lacked the expected text")
    }
}

/// For a text that was cut off, whose last word may have gone on.
pub fn without_last_word(text: &str) -> &str {
    text.trim_end_matches(|character: char| character.is_alphanumeric() || "_-@.+,\u{FFFD}".contains(character))
}

/// Redact first, so that no secret is cut in half and missed.
pub fn shortened(text: &str, max_characters: usize) -> String {
    match text.char_indices().nth(max_characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// For a text that has yet to be redacted. The word at the cut goes whole, since no redactor would find half a secret.
pub fn cut_between_words(text: &str, max_characters: usize) -> String {
    let Some((end, next)) = text.char_indices().nth(max_characters) else { return text.into() };
    let splits_word = |character: char| character.is_ascii_graphic() && next.is_ascii_graphic();
    format!("{}…", text[..end].trim_end_matches(splits_word))
}

fn word_can_start_at(text: &str, position: usize) -> bool {
    let (before, after) = text.split_at(position);
    let follows_word = continues_word(before.chars().rev()) && !ends_in_escape(before);
    !follows_word && !splits_number(before, after)
}

fn word_can_end_at(text: &str, position: usize) -> bool {
    let (before, after) = text.split_at(position);
    !continues_word(after.chars()) && !splits_number(before, after)
}

/// `beyond` is the characters next to a match, nearest first.
fn continues_word(mut beyond: impl Iterator<Item = char>) -> bool {
    // Scripts that are written without spaces, or that attach endings to names, have no boundary to look for.
    static WORD_CHARACTER: LazyLock<Regex> = LazyLock::new(|| {
        let unspaced = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}";
        Regex::new(&format!(r"[\w--[{unspaced}]]")).expect("our own pattern is valid")
    });
    let mut next = beyond.next();
    // These join two parts of a word, as in `ada.admin`, but can also end a sentence.
    if matches!(next, Some('.' | '+')) {
        next = beyond.next();
    }
    match next {
        None => false,
        Some(next) if next.is_ascii() => next.is_ascii_alphanumeric() || "_-@".contains(next),
        Some(next) => WORD_CHARACTER.is_match(next.encode_utf8(&mut [0; 4])),
    }
}

/// The last letter of JSON's `\n`, or of a terminal's colour code, belongs to no word.
fn ends_in_escape(text: &str) -> bool {
    if ["\\n", "\\r", "\\t"].iter().any(|escape| text.ends_with(escape)) {
        return true;
    }
    let Some(code) = text.strip_suffix('m') else { return false };
    code.trim_end_matches(|part| matches!(part, '0'..='9' | ';')).ends_with("\x1b[")
}

/// Whether the two meet at the comma of a number such as `1,000`.
fn splits_number(before: &str, after: &str) -> bool {
    let (before, after) = match (before.strip_suffix(','), after.strip_prefix(',')) {
        (Some(before), _) => (before, after),
        (_, Some(after)) => (before, after),
        _ => return false,
    };
    before.ends_with(|last: char| last.is_ascii_digit())
        && after.bytes().take(4).take_while(u8::is_ascii_digit).count() == 3
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_word_is_found() {
        for (text, wanted) in [
            ("count 1\n", "count 1"),
            ("count 10, then count 1.", "count 1"),
            ("11 1 1", "1 1"),
            ("<ada@example.com>", "ada@example.com"),
            (r#"{"count":1,"state":"paid"}"#, r#""count":1"#),
            (r#"{"state":"paid"}"#, r#"":"paid""#),
            ("[1,2]", "1"),
            ("\x1b[1;32mhealthy\x1b[0m", "healthy"),
            (r#""db\nhealthy""#, "healthy"),
            ("/orders/17?x", "/17"),
            ("ようこそadaさん", "ada"),
            ("ada님", "ada"),
            ("a café", "cafe\u{301}"),
            ("a cafe\u{301}", "café"),
            ("«ada» — ok", "ada"),
        ] {
            assert!(has_whole(text, wanted), "{wanted} in {text}");
        }
    }

    #[test]
    fn a_part_of_a_word_is_not() {
        for text in ["count 10", "count 1.5", "count 1,000", "recount 1", "count 1a", "Count 1", "count 1٠"] {
            assert!(!has_whole(text, "count 1"), "{text}");
        }
        for text in ["ada.admin", "not.ada", "ada+ci", "ada@example.com", "canada", "ada-2", "adaÉ", "ada\u{301}"] {
            assert!(!has_whole(text, "ada"), "{text}");
        }
        for (text, wanted) in [("unhealthy", "healthy"), ("-1 left", "1 left"), ("1,250", "250"), ("שלומית", "שלומי")]
        {
            assert!(!has_whole(text, wanted), "{wanted} in {text}");
        }
    }

    #[test]
    fn a_text_that_was_cut_off_loses_its_last_word() {
        for (text, kept) in [("count 1", "count "), ("count 1,", "count "), ("to ada@ex.", "to "), ("caf\u{FFFD}", "")]
        {
            assert_eq!(without_last_word(text), kept);
        }
        assert_eq!(without_last_word("count 1\n"), "count 1\n");
    }

    #[test]
    fn the_reason_tells_a_longer_word_from_a_missing_one() {
        assert!(why_not_found("count 1", "count 10", "the body").ends_with("part of a longer word"));
        assert_eq!(why_not_found("count 1", "count 2", "the body"), "the body lacked the expected text");
    }

    #[test]
    fn a_cut_leaves_no_part_of_a_word() {
        for (text, kept) in [("key a-b!c", "key a-b!c"), ("key a-b!cd", "key …"), ("key a-b!c d", "key a-b!c…")] {
            assert_eq!(cut_between_words(text, 9), kept);
        }
    }
}
