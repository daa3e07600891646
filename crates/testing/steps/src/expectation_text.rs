//! What an expectation's text asks of its checks.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    call::Sought,
    words::{has_whole, plain},
};

static CHECK_BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?ims)^[ \t]*(?:```+|~~~+)[ \t]*check[ \t]*\n(.*?)(?:^[ \t]*(?:```+|~~~+)[ \t]*$|\z)").unwrap()
});
static OTHER_BLOCK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?ms)^[ \t]*```.*?^[ \t]*```+").unwrap());
/// An apostrophe is no quote, so single quotes count only around whole words.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"``(.+?)``|`([^`]+)`|"([^"]+)"|“([^”]+)”|„([^“”]+)[“”]|«([^»]+)»|‘([^’]+)’\B|\B'([^']+)'\B|(\$?\$\{[^}]+\})"#,
    )
    .unwrap()
});

/// The expectation without its `check` blocks, and the YAML of each block.
pub fn split_check_blocks(expectation: &str) -> (String, Vec<&str>) {
    if !expectation.contains("```") && !expectation.contains("~~~") {
        return (expectation.into(), Vec::new());
    }
    let blocks = CHECK_BLOCK.captures_iter(expectation).filter_map(|block| Some(block.get(1)?.as_str())).collect();
    (CHECK_BLOCK.replace_all(expectation, "").trim_end().into(), blocks)
}

/// Its code spans, quoted texts and `${values}`.
pub fn literals_in(expectation: &str) -> Vec<String> {
    let prose = OTHER_BLOCK.replace_all(expectation, "");
    let literal = |found: regex::Captures| Some(plain(found.iter().skip(1).flatten().next()?.as_str()));
    LITERAL.captures_iter(&prose).filter_map(literal).filter(|literal| !literal.is_empty()).collect()
}

/// Whether one of the checks looks for the literal.
pub fn is_sought(literal: &str, sought: &[Sought]) -> bool {
    let folded = |text: &str| plain(text).to_lowercase();
    let literal = folded(literal);
    sought.iter().any(|each| {
        if each.is_unwanted { folded(&each.text) == literal } else { has_whole(&folded(&each.text), &literal) }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Call;

    #[test]
    fn literals_are_what_is_quoted_spanned_or_a_value() {
        for (expectation, literals) in [
            ("It shows `Fixed` from ${ann.name}.", &["Fixed", "${ann.name}"][..]),
            ("The \"Pay now\" button says “Hi, ${ann.name}”.", &["Pay now", "Hi, ${ann.name}"]),
            ("Ann's and the users' lists say 'Empty'.", &["Empty"]),
            ("It isn't there, and Ann's isn't either.", &[]),
            ("It gives:\n```json\n{\"a\": 1}\n```", &[]),
        ] {
            assert_eq!(literals_in(expectation), literals, "{expectation}");
        }
    }

    #[test]
    fn check_blocks_are_taken_out() {
        let (prose, blocks) = split_check_blocks("It is open.\n```check\nhttp: /a\n```\n~~~ Check\nexpect: B\n~~~");
        assert_eq!((prose.as_str(), blocks), ("It is open.", vec!["http: /a\n", "expect: B\n"]));
    }

    #[test]
    fn a_literal_counts_only_where_it_is_compared_with_what_is_there() {
        let counts = |tool, arguments: Value| {
            is_sought("Paid", &Call::new(tool, arguments.as_object().unwrap().clone(), Some(1)).sought())
        };
        assert!(counts("expect", json!({ "text": "Order paid" })));
        assert!(counts("expect", json!({ "target": "row \"Paid\" >> link" })));
        assert!(counts("expect", json!({ "absent": "Paid" })));
        assert!(counts("http", json!({ "url": "/a", "has": { "/state": "paid" } })));
        assert!(!counts("expect", json!({ "text": "Unpaid" })));
        assert!(!counts("expect", json!({ "absent": "Paid xyzzy" })));
        assert!(!counts("expect", json!({ "target": "text \"Paid xyzzy\"", "count": 0 })));
        assert!(!counts("expect", json!({ "target": "body, [title=Paid]" })));
        assert!(!counts("http", json!({ "url": "/a?Paid", "json": "Paid", "headers": { "x": "Paid" } })));
        assert!(!counts("command", json!({ "run": ["echo", "Paid"] })));
    }
}
