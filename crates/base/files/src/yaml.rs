//! Parses YAML, with a line number and a way to mend it in every error.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde_saphyr::{MessageFormatter, UserMessageFormatter};

use crate::text::LineError;

/// A document may expand to one parser event for each of its bytes, within these bounds.
const EVENT_LIMITS: RangeInclusive<usize> = 1_000_000..=8_000_000;

/// `None` is a document with nothing in it.
pub fn parse_yaml<T: DeserializeOwned>(yaml: &str) -> Result<Option<T>, LineError> {
    // Thousands of scenarios may share one anchor, so only what aliases expand to is limited.
    let events = yaml.len().clamp(*EVENT_LIMITS.start(), *EVENT_LIMITS.end());
    let budget = serde_saphyr::budget! {
        enforce_alias_anchor_ratio: false,
        max_aliases: events,
        max_merge_keys: events,
        max_events: events,
        max_nodes: events,
    };
    let alias_limits = serde_saphyr::alias_limits! { max_total_replayed_events: events };
    let options = serde_saphyr::options! { coerce_quoted_scalars: true, budget: budget, alias_limits: alias_limits };
    serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line() as usize);
        let mut problem = UserMessageFormatter.format_message(error.original_error()).into_owned();
        let source = yaml.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        problem.push_str(match problem.as_str() {
            _ if source.contains(":\u{a0}") => "; a no-break space follows the colon, so type an ordinary one",
            text if text.contains("mapping values are not allowed") => "; put quotes around a value that contains `: `",
            text if text.starts_with("invalid u") => "; a whole number belongs here",
            text if text.starts_with("null is not allowed") => "; give this key a value",
            text if text.starts_with("expected sequence") => "; a list belongs here, as in `[a, b]`",
            text if text.starts_with("expected mapping") => "; `key: value` pairs belong here",
            _ => "",
        });
        LineError::new(line, problem)
    })
}
