//! `save`: keeps a value from what a step read.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::declare::Text;

/// Reading a pattern can take thousands of times its length in memory.
const MAX_PATTERN_BYTES: usize = 1000;
const MAX_KEPT_PATTERNS: usize = 32;

pub enum Source<'s> {
    Pointer(&'s str),
    Pattern(Regex),
}

impl<'s> Source<'s> {
    /// A pattern may start with a slash too, but a pointer has no group.
    pub fn parse(source: &'s str) -> Result<Self, String> {
        if source.starts_with('/') && !source.contains('(') {
            return Ok(Self::Pointer(source));
        }
        if source.len() > MAX_PATTERN_BYTES {
            return Err(format!("a pattern holds at most {MAX_PATTERN_BYTES} bytes"));
        }
        match compiled(source) {
            Ok(pattern) if pattern.captures_len() == 2 => Ok(Self::Pattern(pattern)),
            Ok(_) => Err("give a JSON pointer such as `/id`, or a pattern with one group such as `code (\\d+)`".into()),
            Err(error) => {
                Err(format!("the pattern is not valid: {}", error.to_string().lines().last().unwrap_or_default()))
            }
        }
    }

    /// A pointer needs JSON, or else no answer at all.
    pub fn can_read(&self, read: &str) -> bool {
        matches!(self, Self::Pattern(_)) || read.trim().is_empty() || serde_json::from_str::<IgnoredAny>(read).is_ok()
    }

    /// `None` if it is not there, or is empty.
    pub fn find(&self, read: &str) -> Option<Text> {
        let found = match self {
            Self::Pattern(pattern) => Text::plain(pattern.captures(read)?.get(1)?.as_str()),
            Self::Pointer(pointer) => as_text(serde_json::from_str::<Value>(read).ok()?.pointer(pointer)?)?,
        };
        if found.text.is_empty() { None } else { Some(found) }
    }
}

/// Compiling one takes longer than all else in reading a scenario, and scenarios tend to repeat a few.
fn compiled(source: &str) -> Result<Regex, regex::Error> {
    static KEPT: Mutex<BTreeMap<String, Regex>> = Mutex::new(BTreeMap::new());
    if let Some(pattern) = KEPT.lock().get(source) {
        return Ok(pattern.clone());
    }
    let pattern = Regex::new(source)?;
    let mut kept = KEPT.lock();
    if kept.len() == MAX_KEPT_PATTERNS {
        kept.clear();
    }
    kept.insert(source.into(), pattern.clone());
    Ok(pattern)
}

/// `None` for what is not one text, number or flag.
pub fn as_text(value: &Value) -> Option<Text> {
    match value {
        Value::String(text) => Some(Text::plain(text)),
        Value::Number(number) => Some(Text { is_number: true, ..Text::plain(number.to_string()) }),
        Value::Bool(flag) => Some(Text::plain(flag.to_string())),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}
