//! The YAML block at the top of a catalog file.

use std::collections::HashMap;

use readyproof_files::{LineError, parse_yaml};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_saphyr::Spanned;

use super::role::Role;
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

/// The two halves of a file. Both keep the file's line numbers.
pub(super) struct Split<'t> {
    pub yaml: &'t str,
    pub markdown: String,
}

pub(super) fn split(text: &str) -> Result<Split<'_>, LineError> {
    let mut opening_line = None;
    let mut line_start = 0;
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let line_end = line_start + line.len();
        let is_fence = line.trim_end() == "---";
        match opening_line {
            None if is_fence => opening_line = Some(number),
            None if !line.trim().is_empty() => break,
            Some(_) if is_fence => {
                return Ok(Split { yaml: &text[..line_start], markdown: "\n".repeat(number) + &text[line_end..] });
            }
            _ => {}
        }
        line_start = line_end;
    }
    match opening_line {
        Some(line) => Err(LineError::new(line, "the frontmatter never ends; close it with a line of `---`")),
        None => Ok(Split { yaml: "", markdown: text.into() }),
    }
}

pub(super) fn parse(yaml: &str) -> Result<Frontmatter, LineError> {
    let mut frontmatter: Frontmatter = from_yaml(yaml)?;
    // YAML's block styles differ in their final newline, which a writer does not choose on purpose.
    if let Some(instructions) = &mut frontmatter.settings.instructions {
        instructions.truncate(instructions.trim_end().len());
    }
    Ok(frontmatter)
}

/// The line of each top-level key. Errs at the first key that a file of this `role` may not have.
pub(super) fn key_lines(yaml: &str, role: Role) -> Result<HashMap<String, usize>, LineError> {
    let keys: HashMap<Spanned<String>, IgnoredAny> = from_yaml(yaml)?;
    let mut keys: Vec<_> = keys.into_keys().map(|key| (key.value, key.referenced.line() as usize)).collect();
    keys.sort_by_key(|&(_, line)| line);
    for (key, line) in &keys {
        if let Some(place) = required_place(key, role) {
            return Err(LineError::new(*line, format!("`{key}` belongs in {place}")));
        }
    }
    Ok(keys.into_iter().collect())
}

pub(super) fn refuse_text_cut_by_comment(yaml: &str) -> Result<(), LineError> {
    if let Some(index) = yaml.lines().position(is_cut_by_comment) {
        let problem = "YAML takes the `#` for the start of a comment; put quotes around the text";
        return Err(LineError::new(index + 1, problem));
    }
    Ok(())
}

/// As in `instructions: Use order #42`.
fn is_cut_by_comment(line: &str) -> bool {
    let Some((_, value)) = line.split_once("instructions: ").or(line.split_once("instruction: ")) else { return false };
    let value = value.trim_start();
    let is_quoted_or_block = value.starts_with(['"', '\'', '|', '>']);
    if is_quoted_or_block || line.trim_start().starts_with('#') {
        return false;
    }
    value.split_once(" #").is_some_and(|(_, comment)| comment.starts_with(char::is_alphanumeric))
}

/// The key that `line` would set if it stood in the frontmatter.
pub(super) fn stray_key(line: &str) -> Option<&str> {
    let key = line.split_once(':')?.0.trim();
    if EXECUTION_KEYS.contains(&key) { Some(key) } else { None }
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
    match parse_yaml(yaml) {
        Ok(parsed) => Ok(parsed.unwrap_or_default()),
        Err(error) => Err(LineError::new(error.line, format!("invalid frontmatter: {}", error.problem))),
    }
}
