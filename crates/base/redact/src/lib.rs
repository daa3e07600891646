//! The one redactor. Text that we did not write passes through it on its way to any output but the
//! private log.
//!
//! It decodes the text and looks for the secrets in that. Listing each secret's encodings instead
//! would miss those that are partial or nested.

mod credentials;
mod encodings;

use std::{
    collections::BTreeSet,
    ops::Range,
    sync::{Arc, OnceLock},
};

use aho_corasick::AhoCorasick;

pub use crate::credentials::is_secret_name;
use crate::{
    credentials::{credentials_in, passwords_in},
    encodings::{ESCAPES, packed_words},
};

const MARK: &str = "[redacted]";

/// How many encodings may lie on top of each other.
const MAX_LAYERS: u8 = 3;

/// A shorter secret turns up in other words by chance, so it is hidden only where it stands alone.
const MIN_DISTINCT_BYTES: usize = 4;

/// A line of a longer secret, such as a key file, is a secret by itself from this length.
const MIN_LINE_BYTES: usize = 16;

#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Arc<BTreeSet<String>>,
    /// Built on first use, since most commands never have anything to redact.
    searcher: Arc<OnceLock<AhoCorasick>>,
    /// Values that are not secret as a whole, but may hold a credential.
    carriers: Arc<Vec<String>>,
}

impl Redactor {
    /// `carriers` are values such as URLs, of which only a password or token is secret.
    pub fn new(secrets: impl IntoIterator<Item = String>, carriers: Vec<String>) -> Self {
        Self { secrets: Arc::new(secrets.into_iter().collect()), searcher: Arc::default(), carriers: carriers.into() }
    }

    pub fn with_secrets(&self, secrets: impl IntoIterator<Item = String>) -> Self {
        Self::new(self.secrets.iter().cloned().chain(secrets), self.carriers.to_vec())
    }

    /// Hides the known secrets, and whatever has the form of a credential.
    pub fn redact(&self, text: &str) -> String {
        // Marked first and replaced after, so that secrets which overlap leave no piece behind.
        let mut is_hidden = vec![false; text.len()];
        for range in self.find(text.as_bytes(), 0) {
            is_hidden[range].fill(true);
        }
        let mut redacted = String::new();
        for (index, character) in text.char_indices() {
            if !is_hidden[index] {
                redacted.push(character);
            } else if index == 0 || !is_hidden[index - 1] {
                redacted.push_str(MARK);
            }
        }
        redacted
    }

    /// `layer` counts the encodings that have been taken off `text`.
    fn find(&self, text: &[u8], layer: u8) -> Vec<Range<usize>> {
        let mut found = credentials_in(text);
        for secret in self.searcher().find_overlapping_iter(&with_plus_as_space(text)) {
            if secret.len() >= MIN_DISTINCT_BYTES || stands_alone(text, secret.range()) {
                found.push(secret.range());
            }
        }
        if layer == MAX_LAYERS {
            return found;
        }
        for escape in ESCAPES.iter() {
            if let Some(unescaped) = escape.undo(text) {
                let inside = self.find(&unescaped.bytes, layer + 1);
                found.extend(inside.into_iter().map(|range| unescaped.source_of(range)));
            }
        }
        for word in packed_words(text) {
            // Any word decodes to some bytes, and those hold a short secret by chance.
            let holds_secret = |bytes: &Vec<u8>| {
                let is_distinct = |range: &Range<usize>| range.len() >= MIN_DISTINCT_BYTES;
                self.find(bytes, layer + 1).iter().any(is_distinct)
            };
            if word.readings.iter().any(holds_secret) {
                found.push(word.range);
            }
        }
        found
    }

    fn searcher(&self) -> &AhoCorasick {
        self.searcher.get_or_init(|| {
            let mut wanted = BTreeSet::new();
            for secret in self.secrets.iter() {
                wanted.insert(secret.trim().as_bytes().to_vec());
                let lines = secret.lines().map(str::trim).filter(|line| line.len() >= MIN_LINE_BYTES);
                wanted.extend(lines.map(|line| line.as_bytes().to_vec()));
            }
            wanted.extend(self.secrets.iter().chain(self.carriers.iter()).flat_map(|value| passwords_in(value)));
            let patterns = wanted.iter().filter(|secret| !secret.is_empty()).map(|secret| with_plus_as_space(secret));
            // A host name is lower-cased on its way to us.
            let searcher = AhoCorasick::builder().ascii_case_insensitive(true).build(patterns);
            searcher.expect("an environment is far smaller than the searcher's limit")
        })
    }
}

/// A form writes a space as `+`.
fn with_plus_as_space(text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect()
}

fn stands_alone(text: &[u8], range: Range<usize>) -> bool {
    let neighbours = [text[..range.start].last(), text.get(range.end)];
    !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}

#[cfg(test)]
mod tests;
