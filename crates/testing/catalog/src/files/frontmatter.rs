//! The YAML block at the top of a catalog file.

use std::collections::HashMap;

use readyproof_files::parse_yaml;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_saphyr::Spanned;

use super::{LineError, Role};
use crate::model::{FailurePolicy, catalog_entry};

catalog_entry! {
    pub(super) struct Frontmatter, "`key: value` lines" {
        pub id: Option<String>,
        pub revision: Option<String>,
        pub order: Option<f64>,
        pub section: Option<String>,
        pub parent: Option<String>,
        pub failure_policy: Option<FailurePolicy>,
    }
}

/// Keys that change what runs. One of them outside the `---` lines is a setting about to be lost.
const EXECUTION_KEYS: [&str; 14] = [
    "id",
    "revision",
    "order",
    "section",
    "parent",
    "failurePolicy",
    "executor",
    "instructions",
    "evidence",
    "retries",
    "timeoutMs",
    "executionTimeoutMs",
    "destinations",
    "hooks",
];

/// Splits a file into YAML and Markdown. Both keep the file's line numbers.
pub(super) fn split(text: &str) -> Result<(&str, String), LineError> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut end = 0;
    let mut lines = text
        .split_inclusive('\n')
        .enumerate()
        .map(|(index, line)| {
            end += line.len();
            (index + 1, line, end)
        })
        .filter(|(_, line, _)| !line.trim().is_empty());
    let Some((opening_line, ..)) = lines.next().filter(|(_, line, _)| is_fence(line)) else {
        return Ok(("", text.into()));
    };
    let (closing_line, fence, end) = lines
        .find(|(_, line, _)| is_fence(line))
        .ok_or_else(|| LineError::new(opening_line, "the frontmatter never ends; close it with a line of `---`"))?;
    Ok((&text[..end - fence.len()], "\n".repeat(closing_line) + &text[end..]))
}

/// Also returns the line of each key.
pub(super) fn parse(yaml: &str, role: Role) -> Result<(Frontmatter, HashMap<String, usize>), LineError> {
    let mut frontmatter: Frontmatter = from_yaml(yaml)?;
    let keys: HashMap<Spanned<String>, IgnoredAny> = from_yaml(yaml)?;
    let mut keys: Vec<_> = keys.into_keys().map(|key| (key.value, key.referenced.line() as usize)).collect();
    keys.sort_by_key(|&(_, line)| line);
    for (key, line) in &keys {
        if let Some(place) = required_place(key, role) {
            return Err(LineError::new(*line, format!("`{key}` belongs in {place}")));
        }
    }
    if let Some(index) = yaml.lines().position(is_cut_by_comment) {
        return Err(LineError::new(
            index + 1,
            "YAML takes the `#` for the start of a comment; put quotes around the text",
        ));
    }
    // Whether YAML's block styles end in a newline is not something a writer means.
    if let Some(instructions) = &mut frontmatter.settings.instructions {
        instructions.truncate(instructions.trim_end().len());
    }
    Ok((frontmatter, keys.into_iter().collect()))
}

/// As in `instructions: Use order #42`.
fn is_cut_by_comment(line: &str) -> bool {
    let prose =
        line.split_once("instructions: ").or(line.split_once("instruction: ")).map(|(_, prose)| prose.trim_start());
    let unquoted =
        prose.filter(|prose| !prose.starts_with(['"', '\'', '|', '>']) && !line.trim_start().starts_with('#'));
    unquoted.and_then(|prose| prose.split_once(" #")).is_some_and(|(_, rest)| rest.starts_with(char::is_alphanumeric))
}

/// The key that `line` would set if it stood in the frontmatter.
pub(super) fn stray_key(line: &str) -> Option<&str> {
    line.split_once(':').map(|(key, _)| key.trim()).filter(|key| EXECUTION_KEYS.contains(key))
}

/// Where `key` belongs, if that is not in a file of this `role`.
fn required_place(key: &str, role: Role) -> Option<&'static str> {
    match key {
        "revision" | "section" if role != Role::Test => Some("a test's file"),
        "parent" if role != Role::Section => Some("a section's `_index.md`"),
        "failurePolicy" if role != Role::Catalog => Some("the `_index.md` at the catalog's root"),
        "id" | "order" if role == Role::Catalog => Some("a test's file or a section's `_index.md`"),
        _ => None,
    }
}

fn from_yaml<T: DeserializeOwned + Default>(yaml: &str) -> Result<T, LineError> {
    let parsed = parse_yaml(yaml).map(Option::unwrap_or_default);
    parsed.map_err(|error| LineError::new(error.line, format!("invalid frontmatter: {}", error.problem)))
}
