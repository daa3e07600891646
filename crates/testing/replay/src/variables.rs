//! Puts placeholders in place of an attempt's values, and fills in those that are not a need's.

use readyproof_files::expand;
use readyproof_runner::TaskPacket;
use readyproof_steps::Call;

/// A shorter value turns up in other texts by chance.
const MIN_VALUE_CHARACTERS: usize = 4;

/// The environment variables that are no secrets, by name.
#[derive(Clone, Default)]
pub struct Variables(pub Vec<(String, String)>);

impl Variables {
    pub(crate) fn of_attempt(&self, packet: &TaskPacket) -> Self {
        let ids = [("READYPROOF_ATTEMPT_ID", &packet.attempt_id), ("READYPROOF_RUN_ID", &packet.run_id)];
        Self(self.0.iter().cloned().chain(ids.map(|(name, id)| (name.into(), id.clone()))).collect())
    }

    pub(crate) fn fill(&self, call: &Call) -> Call {
        call.map_texts(&|text| {
            let Ok(filled) = expand::<std::convert::Infallible>(text, |placeholder| {
                let known = self.0.iter().find(|(name, _)| name == placeholder.name);
                Ok(known.map_or(placeholder.source, |(_, value)| value).into())
            });
            filled
        })
    }

    /// Puts in the values that are too short for `generalise`, where one is a whole part of the call's URL, as an id is.
    pub(crate) fn with_ids(call: &Call, values: &[(String, String)]) -> Call {
        let mut general = call.clone();
        if let Some(url) = call.text("url") {
            general.arguments.insert("url".into(), url_with_ids(url, values).into());
        }
        general
    }

    /// `values` are the handover's, each with its placeholder.
    pub(crate) fn generalise(&self, call: &Call, values: &[(String, String)]) -> Call {
        let mut known = values.to_vec();
        known.extend(self.0.iter().map(|(name, value)| (format!("${{{name}}}"), value.clone())));
        known.retain(|(_, value)| value.chars().count() >= MIN_VALUE_CHARACTERS);
        if !["fill", "navigate"].contains(&call.tool.as_str()) && (call.is_page_action() || call.only_reads()) {
            known.extend(in_capitals(&known));
        }
        // A URL goes before the name that is in it.
        known.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        call.map_texts(&|text| with_placeholders(text, &known))
    }
}

fn url_with_ids(url: &str, values: &[(String, String)]) -> String {
    const SEPARATORS: [char; 5] = ['/', '?', '&', '=', '#'];
    let general = url.split_inclusive(SEPARATORS).map(|piece| {
        let part = piece.trim_end_matches(SEPARATORS);
        match values.iter().find(|(_, value)| !part.is_empty() && value == part && !piece.ends_with('=')) {
            Some((placeholder, _)) => format!("{placeholder}{}", &piece[part.len()..]),
            None => piece.into(),
        }
    });
    general.collect()
}

/// As a style may show them. One without a digit is left out, since its capitals could well be another text.
fn in_capitals(known: &[(String, String)]) -> Vec<(String, String)> {
    let with_digit = known.iter().filter(|(_, value)| value.contains(|each: char| each.is_ascii_digit()));
    with_digit.map(|(placeholder, value)| (placeholder.clone(), value.to_uppercase())).collect()
}

/// A value is replaced only where it stands whole, and a placeholder that is already there is left alone.
fn with_placeholders(text: &str, known: &[(String, String)]) -> String {
    let mut result = String::new();
    let mut at = 0;
    while let Some(next) = text[at..].chars().next() {
        let rest = &text[at..];
        let joins = |one: Option<char>, other: Option<char>| {
            one.zip(other).is_some_and(|(one, other)| one.is_alphanumeric() && other.is_alphanumeric())
        };
        let stands_here = |(_, value): &&(String, String)| {
            let Some(after) = rest.strip_prefix(value.as_str()) else { return false };
            !joins(text[..at].chars().last(), Some(next)) && !joins(value.chars().last(), after.chars().next())
        };
        let (piece, length) = match (known.iter().find(stands_here), rest.find('}')) {
            (_, Some(end)) if rest.starts_with("${") => (&rest[..=end], end + 1),
            (Some((placeholder, value)), _) => (placeholder.as_str(), value.len()),
            (None, _) => (&rest[..next.len_utf8()], next.len_utf8()),
        };
        result += piece;
        at += length;
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_replaced_only_as_a_whole_part_of_a_url() {
        let values = [("${page.id}".to_owned(), "8".to_owned()), ("${page.note}".to_owned(), String::new())];
        assert_eq!(url_with_ids("/pages/8/18/8.1//?8=a&of=8", &values), "/pages/${page.id}/18/8.1//?8=a&of=${page.id}");
    }

    #[test]
    fn a_value_is_replaced_only_where_it_stands_whole() {
        let known = [("${repo.url}", "http://a:1/ann1/seed"), ("${ann.name}", "ann1"), ("${repo.name}", "name")];
        let known = known.map(|(placeholder, value)| (placeholder.to_owned(), value.to_owned()));
        for (text, general) in [
            ("http://a:1/ann1/seed/issues", "${repo.url}/issues"),
            ("ann1 and ann12, joann1", "${ann.name} and ann12, joann1"),
            ("${ann.name} é name", "${ann.name} é ${repo.name}"),
        ] {
            assert_eq!(with_placeholders(text, &known), general);
        }
    }
}
