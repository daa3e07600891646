//! Gives each `check` block to its expectation. One that would be taken for prose is refused, since the scenario
//! could then pass without it.

use std::{collections::HashMap, mem, sync::LazyLock};

use readyproof_files::LineError;
use readyproof_steps::split_check_blocks;
use regex::Regex;

use super::case::Case;

/// Whatever a person could have meant as the start of one.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let fence = r"(?m:^)[>\s--\n]*(?:```+|~~~+)[\s--\n]*|```|~~~";
    Regex::new(&format!(r"(?:{fence})(?i-u:(?:ya?ml[ \t]+)?checks?\b)")).expect("the pattern is valid")
});

pub(super) fn settle(cases: &mut [Case], markdown: &str) -> Result<(), LineError> {
    // Most catalogs have no fence, and so never compile the pattern.
    let has_fence = markdown.contains("```") || markdown.contains("~~~");
    if !has_fence || !OPENING.is_match(markdown) {
        return Ok(());
    }
    for case in cases.iter_mut() {
        for entry in mem::take(&mut case.expectations) {
            add(&mut case.expectations, &entry);
        }
    }
    refuse_lost_block(cases, markdown)
}

/// To Markdown, a block that is not indented under a list's item is an entry of its own.
fn add(expectations: &mut Vec<String>, entry: &str) {
    let (step, text) = split_step(entry);
    let (prose, blocks) = split_check_blocks(text);
    if blocks.is_empty() {
        return expectations.push(entry.into());
    }
    // Spaces that nobody sees must not make the recording stale.
    let text = text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    match expectations.last_mut() {
        Some(last) if prose.is_empty() && (step.is_empty() || split_step(last).0 == step) => {
            last.push('\n');
            last.push_str(&text);
        }
        _ if step.is_empty() => expectations.push(text),
        _ if prose.is_empty() => expectations.push(format!("{}\n{text}", step.trim_end())),
        _ => expectations.push(format!("{step}{text}")),
    }
}

/// Its `After step 1: `, which is empty if it has none, and the rest.
fn split_step(expectation: &str) -> (&str, &str) {
    match expectation.find(": ") {
        Some(colon) if expectation.starts_with("After step ") => expectation.split_at(colon + 2),
        _ => ("", expectation),
    }
}

/// An entry has no line number, so each opening in the file is paired with a block by the line that follows it.
fn refuse_lost_block(cases: &[Case], markdown: &str) -> Result<(), LineError> {
    let mut unpaired = HashMap::<_, usize>::new();
    for expectation in cases.iter().flat_map(|case| &case.expectations) {
        for block in split_check_blocks(expectation).1 {
            *unpaired.entry(block.lines().next().unwrap_or_default().trim()).or_default() += 1;
        }
    }
    let lines: Vec<_> = markdown.lines().collect();
    for (index, _) in lines.iter().enumerate().filter(|(_, line)| OPENING.is_match(line)) {
        // The closing fence of an empty block is not its first line.
        let first_line = lines.get(index + 1).map_or("", |next| next.trim());
        let is_fence = first_line.trim_matches(['`', '~']).is_empty();
        match unpaired.get_mut(if is_fence { "" } else { first_line }) {
            Some(count) if *count > 0 => *count -= 1,
            _ => {
                let problem = "this `check` block would not be made; put it under an expectation, indented as \
                               that one's text is, with ```check alone on its first line";
                return Err(LineError::new(index + 1, problem));
            }
        }
    }
    Ok(())
}
