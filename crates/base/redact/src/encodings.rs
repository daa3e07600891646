//! Takes one layer of encoding off a text.

use std::{ops::Range, sync::LazyLock};

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use regex::bytes::Regex;

/// A way of writing single characters, among others that stay as they are.
pub struct Escape {
    pattern: Regex,
    decode: fn(&str) -> Vec<u8>,
}

pub static ESCAPES: LazyLock<[Escape; 3]> = LazyLock::new(|| {
    [
        Escape { pattern: pattern("%[[:xdigit:]]{2}"), decode: decode_percent },
        Escape {
            pattern: pattern(r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\[[:graph:]]"),
            decode: decode_backslash,
        },
        Escape { pattern: pattern("&#?[[:alnum:]]{1,10};"), decode: decode_entity },
    ]
});

pub fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("our own pattern is valid")
}

pub fn decode_percent(text: &str) -> Vec<u8> {
    percent_encoding::percent_decode_str(text).collect()
}

/// As in JSON. Where JSON has no such escape, as for `\'`, the character stands for itself.
fn decode_backslash(escape: &str) -> Vec<u8> {
    serde_json::from_str(&format!("\"{escape}\"")).unwrap_or_else(|_| escape[1..].to_owned()).into_bytes()
}

fn decode_entity(entity: &str) -> Vec<u8> {
    html_escape::decode_html_entities(entity).as_bytes().into()
}

#[derive(Default)]
pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// Where in the escaped text each byte came from.
    sources: Vec<Range<usize>>,
}

impl Escape {
    /// `None` if the text has no such escape.
    pub fn undo(&self, text: &[u8]) -> Option<Unescaped> {
        let mut escapes = self.pattern.find_iter(text).peekable();
        escapes.peek()?;
        let mut unescaped = Unescaped::default();
        let mut position = 0;
        for escape in escapes {
            unescaped.copy(text, position..escape.start());
            for byte in (self.decode)(&String::from_utf8_lossy(escape.as_bytes())) {
                unescaped.bytes.push(byte);
                unescaped.sources.push(escape.range());
            }
            position = escape.end();
        }
        unescaped.copy(text, position..text.len());
        Some(unescaped)
    }
}

impl Unescaped {
    pub fn source_of(&self, range: Range<usize>) -> Range<usize> {
        self.sources[range.start].start..self.sources[range.end - 1].end
    }

    fn copy(&mut self, text: &[u8], range: Range<usize>) {
        self.bytes.extend(&text[range.clone()]);
        self.sources.extend(range.map(|index| index..index + 1));
    }
}

/// A run of characters that could be base64 or hexadecimal.
pub struct PackedWord {
    pub range: Range<usize>,
    /// What it decodes to from each of its first characters, since it may have a prefix.
    pub readings: Vec<Vec<u8>>,
}

pub fn packed_words(text: &[u8]) -> impl Iterator<Item = PackedWord> {
    // Tools break base64 into lines of 60 to 76 characters.
    static BASE64: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[\w+/-]{60,}\r?\n)+[\w+/-]*=*|[\w+/-]{6,}=*"));
    static HEX: LazyLock<Regex> = LazyLock::new(|| pattern("[[:xdigit:]]{8,}"));
    let in_base64 = BASE64.find_iter(text).map(|word| PackedWord {
        range: word.range(),
        readings: (0..4).map(|start| decode_base64(&word.as_bytes()[start..])).collect(),
    });
    let in_hex = HEX.find_iter(text).map(|word| PackedWord {
        range: word.range(),
        readings: (0..2).map(|start| decode_hex(&word.as_bytes()[start..])).collect(),
    });
    in_base64.chain(in_hex)
}

/// Either alphabet, with or without padding, and cut off anywhere.
pub fn decode_base64(word: &[u8]) -> Vec<u8> {
    const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const ENGINE: GeneralPurpose = GeneralPurpose::new(&alphabet::STANDARD, LENIENT);
    let mut digits = Vec::with_capacity(word.len());
    for &byte in word {
        match byte {
            b'-' => digits.push(b'+'),
            b'_' => digits.push(b'/'),
            b'=' | b'\r' | b'\n' => {}
            digit => digits.push(digit),
        }
    }
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    ENGINE.decode(digits).unwrap_or_default()
}

fn decode_hex(word: &[u8]) -> Vec<u8> {
    hex::decode(&word[..word.len() / 2 * 2]).unwrap_or_default()
}
