//! Parses YAML, with a line number and a way to mend it in every error.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde_saphyr::{Error, ExternalMessageSource, MessageFormatter, UserMessageFormatter, granit_parser::ErrorKind};

use crate::text::LineError;

/// A document may expand to one parser event for each of its bytes, within these bounds.
const EVENT_LIMITS: RangeInclusive<usize> = 1_000_000..=8_000_000;
const MAX_TEXT_BYTES: usize = 64 << 20;

/// For a document that may be one of thousands. No YAML without aliases comes near them.
const SNIPPET_EVENTS_PER_BYTE: usize = 4;
const SNIPPET_TEXT_PER_BYTE: usize = 8;

/// `None` is a document with nothing in it.
pub fn parse_yaml<T: DeserializeOwned>(yaml: &str) -> Result<Option<T>, LineError> {
    // Thousands of scenarios may share one anchor, so only what aliases expand to is limited.
    parse_within(yaml, yaml.len().clamp(*EVENT_LIMITS.start(), *EVENT_LIMITS.end()), MAX_TEXT_BYTES)
}

/// As `parse_yaml`, but aliases may make it only a few times as large as it is written.
pub fn parse_yaml_snippet<T: DeserializeOwned>(yaml: &str) -> Result<Option<T>, LineError> {
    // Even an empty document has a few events.
    let bytes = yaml.len() + 4;
    parse_within(yaml, (bytes * SNIPPET_EVENTS_PER_BYTE).min(*EVENT_LIMITS.start()), bytes * SNIPPET_TEXT_PER_BYTE)
}

fn parse_within<T: DeserializeOwned>(yaml: &str, events: usize, text_bytes: usize) -> Result<Option<T>, LineError> {
    let budget = serde_saphyr::budget! {
        enforce_alias_anchor_ratio: false,
        max_aliases: events,
        max_merge_keys: events,
        max_events: events,
        max_nodes: events,
        max_total_scalar_bytes: text_bytes,
    };
    let alias_limits = serde_saphyr::alias_limits! { max_total_replayed_events: events };
    let options = serde_saphyr::options! { coerce_quoted_scalars: true, budget: budget, alias_limits: alias_limits };
    serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line() as usize);
        let error = error.original_error();
        let source_line = yaml.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let problem = UserMessageFormatter.format_message(error);
        match advice(error, source_line) {
            Some(advice) => LineError::new(line, format!("{problem}; {advice}")),
            None => LineError::new(line, problem),
        }
    })
}

fn advice(error: &Error, source_line: &str) -> Option<&'static str> {
    if source_line.contains(":\u{a0}") {
        return Some("a no-break space follows the colon, so type an ordinary one");
    }
    if source_line.starts_with("```") {
        return Some("this is no Markdown file, so remove the lines of backticks");
    }
    if source_line.contains('*') && error.budget_breach().is_some() {
        return Some("its aliases expand to too much, so use fewer");
    }
    match error {
        Error::ExternalMessage { source, .. } if is_colon_in_plain_value(source) => {
            Some("put quotes around a value that contains `: `")
        }
        Error::InvalidScalar { ty: "u8" | "u16" | "u32" | "u64" | "usize", .. } => Some("a whole number belongs here"),
        Error::NullIntoString { .. } => Some("give this key a value"),
        Error::Unexpected { expected: "sequence start", .. } => Some("a list belongs here, as in `[a, b]`"),
        Error::Unexpected { expected: "mapping start", .. } => Some("`key: value` pairs belong here"),
        _ => None,
    }
}

fn is_colon_in_plain_value(source: &ExternalMessageSource) -> bool {
    matches!(source, ExternalMessageSource::Parser(error) if matches!(error.kind(), ErrorKind::MappingValueNotAllowed))
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, de::IgnoredAny};

    use super::{parse_yaml, parse_yaml_snippet};

    #[derive(Deserialize)]
    #[expect(dead_code, reason = "only the errors are looked at")]
    struct Settings {
        title: String,
        retries: Option<u32>,
        tags: Option<Vec<String>>,
        inner: Option<Box<Settings>>,
    }

    #[test]
    fn a_common_slip_gets_its_line_and_its_advice() {
        for (yaml, line, advice) in [
            ("title: Refund: paid", 1, "put quotes around a value that contains `: `"),
            ("title: a\nretries: two", 2, "a whole number belongs here"),
            ("title:\nretries: 1", 1, "give this key a value"),
            ("title: a\ntags: smoke", 2, "a list belongs here, as in `[a, b]`"),
            ("title: a\ninner: [b]", 2, "`key: value` pairs belong here"),
            ("```yaml\ntitle: a\n```", 1, "this is no Markdown file, so remove the lines of backticks"),
            ("title:\u{a0}a", 1, "a no-break space follows the colon, so type an ordinary one"),
        ] {
            let error = parse_yaml::<Settings>(yaml).err().expect(yaml);
            assert_eq!((error.line, error.problem.split_once("; ").map(|(_, advice)| advice)), (line, Some(advice)));
        }
    }

    #[test]
    fn aliases_may_make_a_snippet_only_a_few_times_as_large() {
        let problem = |yaml: &str| parse_yaml_snippet::<IgnoredAny>(yaml).err().map(|error| error.problem);
        let repeated = |node: &str, times| format!("[&a {node}{}]", ",*a".repeat(times));
        let (text, list) = ("x".repeat(1000), format!("[{}]", "[],".repeat(300)));
        for yaml in ["", "?", "[:,:,:,:,:,:,:,:]", &repeated(&text, 5), &repeated(&list, 3)] {
            assert_eq!(problem(yaml), None, "{yaml}");
        }
        for yaml in [repeated(&text, 20), repeated(&list, 20)] {
            assert!(problem(&yaml).is_some_and(|problem| problem.ends_with("so use fewer")), "{:?}", problem(&yaml));
            assert!(parse_yaml::<IgnoredAny>(&yaml).is_ok());
        }
    }
}
