//! The text of one table cell, where a list has to fit on one line.

use super::marker::Marker;

/// The cells of a row, with `\|` still escaped.
pub(super) fn split_row(row: &str) -> Vec<&str> {
    let row = row.trim();
    let row = row.strip_prefix('|').unwrap_or(row);
    let mut cells = Vec::new();
    let mut start = 0;
    for (at, _) in row.match_indices('|') {
        let is_escaped = row[..at].ends_with('\\');
        if !is_escaped {
            cells.push(row[start..at].trim());
            start = at + 1;
        }
    }
    if start < row.len() {
        cells.push(row[start..].trim());
    }
    cells
}

pub(super) fn is_empty(cell: &str) -> bool {
    ["", "-", "--", "–", "—", "n/a", "&nbsp;", "<br>"].iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// The cell's lines, as `<br>` or `<li>` outside code breaks them.
pub(super) fn lines(cell: &str) -> Vec<String> {
    if is_empty(cell) {
        return Vec::new();
    }
    let breaks = ["<br>", "<br/>", "<br />", "</br>", "<li>", "</li>", "<ul>", "</ul>", "<ol>", "</ol>"];
    let mut text = String::new();
    let mut is_code = false;
    let mut rest = cell;
    while let Some(character) = rest.chars().next() {
        is_code ^= character == '`';
        let starts_here = |tag: &&&str| rest.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
        if !is_code && let Some(tag) = breaks.iter().find(starts_here) {
            text.push('\n');
            rest = &rest[tag.len()..];
        } else if let Some(after) = rest.strip_prefix("\\|") {
            text.push('|');
            rest = after;
        } else {
            text.push(character);
            rest = &rest[character.len_utf8()..];
        }
    }
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect()
}

/// One entry for each line or numbered item, without its marker.
pub(super) fn entries(cell: &str) -> Vec<String> {
    let lines = lines(cell);
    let is_list = lines.len() > 1;
    let mut entries = Vec::new();
    for line in &lines {
        match Marker::split(line) {
            (Marker::Number(1), _) => entries.extend(numbered_items(line).into_iter().map(String::from)),
            (marker, item) if is_list && marker.is_item() => entries.push(item.into()),
            _ => entries.push(line.clone()),
        }
    }
    entries
}

/// Splits `1. Open it 2. Save it`. Only the next number in turn starts an item.
pub(super) fn numbered_items(line: &str) -> Vec<&str> {
    let punctuation = if line.starts_with("1)") { ')' } else { '.' };
    let mut items = Vec::new();
    let (_, mut rest) = Marker::split(line);
    for number in 2.. {
        let marker = format!("{number}{punctuation} ");
        let Some((item, after)) = rest.split_once(&format!(" {marker}")) else { break };
        // In `1. Set it to 2. 2. Save`, the first `2.` ends a sentence.
        let end = if after.starts_with(&marker) { item.len() + marker.len() } else { item.len() };
        items.push(rest[..end].trim());
        rest = after.strip_prefix(&marker).unwrap_or(after);
    }
    items.push(rest.trim());
    items.retain(|item| !item.is_empty());
    items
}
