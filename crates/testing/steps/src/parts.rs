//! Searches a long snapshot or text, and cuts it into parts that a model can take in.

use std::{collections::BTreeSet, num::NonZeroUsize};

use crate::words::plain;

/// How a tool cuts what it read.
#[derive(Clone, Copy)]
pub struct Paging {
    tool: &'static str,
    /// Of a whole reply.
    max_bytes: usize,
}

/// For the line that says what was left out.
const NOTE_BYTES: usize = 200;

impl Paging {
    pub const SNAPSHOT: Self = Self { tool: "snapshot", max_bytes: 20_000 };
    pub const TEXT: Self = Self { tool: "read_text", max_bytes: 100_000 };

    /// The same, in a reply that has `bytes` of something else too.
    pub fn beside(self, bytes: usize) -> Self {
        Self { max_bytes: self.max_bytes.saturating_sub(bytes).max(NOTE_BYTES * 2), ..self }
    }

    /// The error says how many parts there are.
    pub fn part(self, whole: &str, number: NonZeroUsize) -> Result<String, String> {
        let parts = self.split(whole);
        let (tool, number, count) = (self.tool, number.get(), parts.len());
        let Some(part) = parts.get(number - 1) else {
            return Err(format!("there is no part {number}; the last is part {count}"));
        };
        Ok(if count == 1 {
            (*part).into()
        } else if number == count {
            format!("{part}\n(Part {number} of {count}, the last.)")
        } else {
            let next = number + 1;
            format!(
                "{part}\n(Part {number} of {count}. For more, call {tool} with `part: {next}`, `search` or `target`.)"
            )
        })
    }

    /// At the end of a line, unless one line alone is too long.
    fn split(self, whole: &str) -> Vec<&str> {
        let mut parts = Vec::new();
        let mut rest = whole;
        while rest.len() > self.max_bytes - NOTE_BYTES {
            let mut end = self.max_bytes - NOTE_BYTES;
            while !rest.is_char_boundary(end) {
                end -= 1;
            }
            let (part, after) = match rest[..end].rfind('\n') {
                Some(line_end) if line_end > 0 => (&rest[..line_end], &rest[line_end + 1..]),
                _ => rest.split_at(end),
            };
            parts.push(part);
            rest = after;
        }
        parts.push(rest);
        parts
    }
}

/// The lines that have `search`, whatever its case. Each comes with its neighbours, the lines that it is
/// indented under, and those indented under it. `…` stands for what is left out.
pub fn matching_lines(text: &str, search: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    let wanted = plain(search).to_lowercase();
    // A snapshot quotes as JSON does.
    let escaped = wanted.replace('\\', "\\\\").replace('"', "\\\"");
    let mut kept = BTreeSet::new();
    let mut ancestors: Vec<usize> = Vec::new();
    let mut depth_of_match = None;
    for (index, line) in lines.iter().enumerate() {
        let depth = depth_of(line);
        while ancestors.pop_if(|ancestor| depth_of(lines[*ancestor]) >= depth).is_some() {}
        depth_of_match = depth_of_match.filter(|&matched| depth > matched);
        let folded = plain(line).to_lowercase();
        if folded.contains(&wanted) || folded.contains(&escaped) {
            kept.extend(&ancestors);
            kept.extend(index.saturating_sub(1)..lines.len().min(index + 2));
            depth_of_match.get_or_insert(depth);
        } else if depth_of_match.is_some() {
            kept.insert(index);
        }
        ancestors.push(index);
    }
    if kept.is_empty() {
        return "(Nothing that is shown has that text.)".into();
    }

    let mut shown = Vec::new();
    let mut next = 0;
    for index in kept {
        if index > next {
            shown.push("…");
        }
        shown.push(lines[index]);
        next = index + 1;
    }
    if next < lines.len() {
        shown.push("…");
    }
    shown.join("\n")
}

fn depth_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_parts(paging: Paging, whole: &str) -> Vec<String> {
        (1..).map_while(|number| paging.part(whole, NonZeroUsize::new(number).unwrap()).ok()).collect()
    }

    #[test]
    fn a_short_text_is_one_part_with_nothing_added() {
        assert_eq!(all_parts(Paging::SNAPSHOT, "one\ntwo"), ["one\ntwo"]);
        assert_eq!(all_parts(Paging::SNAPSHOT, ""), [""]);
    }

    #[test]
    fn parts_keep_to_the_limit_and_lose_nothing() {
        let lines: Vec<_> = (0..3000).map(|number| format!("row \"Order {number}\"")).collect();
        for (whole, joint) in [(lines.join("\n"), "\n"), ("é".repeat(30_000), "")] {
            let parts = all_parts(Paging::SNAPSHOT.beside(301), &whole);
            assert!(parts.len() > 2 && parts.iter().all(|part| part.len() <= 20_000 - 301));
            assert!(parts[0].ends_with("call snapshot with `part: 2`, `search` or `target`.)"));
            let bodies: Vec<_> = parts.iter().map(|part| part.rsplit_once("\n(Part ").unwrap().0).collect();
            assert_eq!(bodies.join(joint), whole);
        }
    }

    #[test]
    fn a_search_keeps_what_holds_a_match_and_what_it_holds() {
        let page = "main\n link\ntable\n row Bob\n  link 1\n row Cy\n  link 2\n row Ann\n  link 3\n  link 4\n row Di\n  link 5";
        assert_eq!(matching_lines(page, "ANN"), "…\ntable\n…\n  link 2\n row Ann\n  link 3\n  link 4\n…");
        assert_eq!(matching_lines(r#"text "a \"b\"""#, "a\u{a0}\"b\""), r#"text "a \"b\"""#);
        assert_eq!(matching_lines(page, "Eve"), "(Nothing that is shown has that text.)");
    }
}
