//! A pattern of base URLs, such as `https://pr-*.preview.example.test`, which one approval can cover.
//!
//! It is matched against the URL as the variables spell it, since that is what hooks and probes get.

use std::{collections::BTreeMap, ops::Range};

use readyproof_exec::Environment;
use readyproof_files::expand;
use url::Url;

use crate::base_url::value_of;

const SEPARATORS: [char; 3] = ['.', ':', '/'];

/// Gives the values of the variables in `template`, with a `*` for what one stands for in `pattern`. They are
/// the same for every server that matches. The error says why the pattern does not cover `url`.
pub fn mask_variables(
    pattern: &str,
    template: &str,
    url: &Url,
    environment: &Environment,
) -> Result<BTreeMap<String, String>, String> {
    let pattern = pattern.trim_end_matches('/');
    let Some(after_scheme) = pattern.strip_prefix("https://").or(pattern.strip_prefix("http://")) else {
        return Err("start it with `https://` or `http://`".into());
    };
    let (text, values) = spell(template, environment)?;
    let text = text.trim_end_matches('/');
    let wildcards = wildcards_in(text, pattern).ok_or(
        "it does not match the current base URL; a `*` stands for letters, digits, `-` and `_`, \
         once in a part of the host, the port or the path",
    )?;
    if !stays_with_one_owner(host_of(after_scheme), url) {
        return Err("it could match other people's servers; put the `*` in a subdomain of a domain of your own".into());
    }

    let mut masked = BTreeMap::<String, String>::new();
    for (name, range) in values {
        let value = masked.entry(name).or_default();
        for (position, character) in text.char_indices().filter(|(position, _)| range.contains(position)) {
            if !wildcards.iter().any(|wildcard| wildcard.contains(&position)) {
                value.push(character);
            } else if !value.ends_with('*') {
                value.push('*');
            }
        }
    }
    Ok(masked)
}

/// A variable's name, and where its value stands in a text.
type Value = (String, Range<usize>);

/// The template filled in, with the place of each variable that is set.
fn spell(template: &str, environment: &Environment) -> Result<(String, Vec<Value>), String> {
    let mut text = String::new();
    let mut values = Vec::new();
    let mut rest = template;
    expand(template, |placeholder| {
        let (before, after) = rest.split_once(placeholder.source).expect("placeholders come in their order");
        rest = after;
        text.push_str(before);
        let start = text.len();
        text.push_str(&value_of(placeholder, environment)?);
        if environment.non_empty(placeholder.name).is_some() {
            values.push((placeholder.name.to_owned(), start..text.len()));
        }
        Ok::<_, String>(String::new())
    })?;
    Ok((text + rest, values))
}

/// What each `*` stands for, or `None` if the text does not match.
fn wildcards_in(text: &str, pattern: &str) -> Option<Vec<Range<usize>>> {
    if !text.matches(SEPARATORS).eq(pattern.matches(SEPARATORS)) {
        return None;
    }
    let mut wildcards = Vec::new();
    let mut start = 0;
    for (part, wanted) in text.split(SEPARATORS).zip(pattern.split(SEPARATORS)) {
        if let Some((before, after)) = wanted.split_once('*') {
            let free = part.strip_prefix(before)?.strip_suffix(after)?;
            let is_name = free.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_');
            if free.is_empty() || !is_name || after.contains('*') {
                return None;
            }
            wildcards.push(start + before.len()..start + before.len() + free.len());
        } else if part != wanted {
            return None;
        }
        start += part.len() + 1;
    }
    Some(wildcards)
}

fn host_of(after_scheme: &str) -> &str {
    let authority = after_scheme.split('/').next().unwrap_or_default();
    match authority.rsplit_once(':') {
        Some((host, _port)) if !authority.ends_with(']') => host,
        _ => authority,
    }
}

/// Whether the name that somebody registered is written out after the last `*`. It is asked of each server,
/// since the Public Suffix List has suffixes below registered names too.
fn stays_with_one_owner(pattern_host: &str, url: &Url) -> bool {
    let pattern_host = pattern_host.to_ascii_lowercase();
    let Some((_, after_wildcard)) = pattern_host.rsplit_once('*') else {
        return url.host_str() == Some(&pattern_host);
    };
    let (Some((_, fixed)), Some(host)) = (after_wildcard.split_once('.'), url.domain()) else { return false };
    let is_owned = fixed == "localhost" || psl::domain_str(host).is_some_and(|owned| owned.len() <= fixed.len());
    is_owned && host.ends_with(&format!(".{fixed}"))
}
