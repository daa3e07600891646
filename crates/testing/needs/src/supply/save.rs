//! `save`: keeps a value from what a step read.

use regex::Regex;
use serde_json::Value;

use crate::declare::Text;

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
        match Regex::new(source) {
            Ok(pattern) if pattern.captures_len() == 2 => Ok(Self::Pattern(pattern)),
            Ok(_) => Err("give a JSON pointer such as `/id`, or a pattern with one group such as `code (\\d+)`".into()),
            Err(error) => {
                Err(format!("the pattern is not valid: {}", error.to_string().lines().last().unwrap_or_default()))
            }
        }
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

/// `None` for what is not one text, number or flag.
pub fn as_text(value: &Value) -> Option<Text> {
    match value {
        Value::String(text) => Some(Text::plain(text)),
        Value::Number(number) => Some(Text { is_number: true, ..Text::plain(number.to_string()) }),
        Value::Bool(flag) => Some(Text::plain(flag.to_string())),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}
