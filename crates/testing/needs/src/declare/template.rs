//! `${…}` in a need or a scenario. A value stays text wherever it is put, and is never filled in again.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use readyproof_files::{Placeholder, expand};
use serde::{Deserialize, Serialize};

/// Stands for a `${` that starts no placeholder.
const ESCAPE: &str = "$${";
const MAX_FILLED_MEBIBYTES: usize = 16;

const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// A value such as `ann/seed` is meant as a part of a path.
const URL_PATH: &AsciiSet = &URL_COMPONENT.remove(b'/');

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name<'t> {
    Unique,
    Random,
    Input(&'t str),
    /// `need` may be `self`.
    Value {
        need: &'t str,
        key: &'t str,
    },
    Variable(&'t str),
}

impl<'t> Name<'t> {
    pub fn parse(name: &'t str) -> Self {
        match name.split_once('.') {
            Some(("input", key)) => Self::Input(key),
            Some((need, key)) => Self::Value { need, key },
            None if name == "unique" => Self::Unique,
            None if name == "random" => Self::Random,
            None => Self::Variable(name),
        }
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Text {
    pub text: String,
    /// Whatever is made from a secret is one too.
    pub is_secret: bool,
    /// It was saved from a JSON number, and goes back into JSON as one.
    pub is_number: bool,
}

impl Text {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn secret(text: impl Into<String>) -> Self {
        Self { is_secret: true, ..Self::plain(text) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Text,
    Json,
    /// A leading value is the start of the URL. No other can change its shape.
    Url,
    /// Inside the quotes of a target.
    Target,
    /// Of a command line, which every user of the machine can read.
    Argument,
}

impl Place {
    pub fn of_argument(key: &str) -> Self {
        match key {
            "url" => Self::Url,
            "target" | "to" => Self::Target,
            "json" | "has" => Self::Json,
            "run" => Self::Argument,
            _ => Self::Text,
        }
    }
}

/// `lookup` gives `None` for a placeholder that is to stay as it is written.
pub fn fill(
    template: &str,
    place: Place,
    lookup: impl Fn(&Placeholder) -> Result<Option<Text>, String>,
) -> Result<Text, String> {
    let mut filled = Text::default();
    let mut pieces = Vec::new();
    let mut room = MAX_FILLED_MEBIBYTES << 20;
    let before_query = template.split_once('?').map_or(template, |(before, _)| before);
    for piece in template.split(ESCAPE) {
        let is_start = pieces.is_empty();
        pieces.push(expand(piece, |placeholder| {
            let Some(value) = lookup(placeholder)? else { return Ok(placeholder.source.into()) };
            filled.is_secret |= value.is_secret;
            filled.is_number = value.is_number && placeholder.source == template;
            let is_input = matches!(Name::parse(placeholder.name), Name::Input(_));
            let source = placeholder.source;
            // Both are slices of the template.
            let is_in_query = !before_query.as_bytes().as_ptr_range().contains(&source.as_ptr());
            let too_long = || format!("with its values, a text holds at most {MAX_FILLED_MEBIBYTES} MiB");
            room = room.checked_sub(value.text.len()).ok_or_else(too_long)?;
            Ok(match place {
                Place::Url if is_start && placeholder.is_first && source == template => value.text,
                Place::Url if is_start && placeholder.is_first => value.text.trim_end_matches('/').into(),
                Place::Url if !is_in_query && value.text.split('/').any(|segment| [".", ".."].contains(&segment)) => {
                    return Err(format!("`{source}` would change the URL's path"));
                }
                Place::Url if is_input || is_in_query => utf8_percent_encode(&value.text, URL_COMPONENT).to_string(),
                Place::Url => utf8_percent_encode(&value.text, URL_PATH).to_string(),
                Place::Target => value.text.replace('\\', "\\\\").replace('"', "\\\""),
                Place::Argument if value.is_secret => {
                    return Err(format!("`{source}` is a secret, and anyone can read a command line; put it in `env`"));
                }
                Place::Text | Place::Json | Place::Argument => value.text,
            })
        })?);
    }
    filled.text = pieces.join("${");
    Ok(filled)
}

/// The name in each, and whether it has a default.
pub fn placeholders_in(template: &str) -> Vec<(String, bool)> {
    let mut found = Vec::new();
    for piece in template.split(ESCAPE) {
        let Ok(_) = expand::<std::convert::Infallible>(piece, |placeholder| {
            found.push((placeholder.name.to_owned(), placeholder.default.is_some()));
            Ok(String::new())
        });
    }
    found
}
