//! What shows itself to be a credential, by its form or by the name of its variable.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use crate::encodings::{decode_base64, decode_percent, pattern};

static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^\s/:?#]*:([^\s/?#]+)@"));
static BASIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bbasic +([a-z0-9+/]{6,}=*)"));
static BEARER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bbearer +([\w.~+/-]{16,}=*)"));
/// A header's whole value, as a variable may hold it.
static SCHEME_AND_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(?:bearer|token) +(\S+)$"));

/// Where a URL's password, or the credential of a Basic or Bearer header, stands.
pub fn credentials_in(text: &[u8]) -> Vec<Range<usize>> {
    // "Basic settings" is no header.
    let basic = captured(&BASIC, text).filter(|range| basic_password(&text[range.clone()]).is_some());
    captured(&URL_PASSWORD, text).chain(captured(&BEARER, text)).chain(basic).collect()
}

/// The passwords and tokens inside a value, as they would stand by themselves.
pub fn passwords_in(value: &str) -> Vec<Vec<u8>> {
    let text = value.as_bytes();
    let mut passwords = Vec::new();
    for range in captured(&URL_PASSWORD, text) {
        passwords.push(decode_percent(&value[range]));
    }
    passwords.extend(captured(&BASIC, text).filter_map(|range| basic_password(&text[range])));
    passwords.extend(captured(&SCHEME_AND_TOKEN, text).map(|range| text[range].to_vec()));
    passwords
}

fn captured<'t>(pattern: &'static Regex, text: &'t [u8]) -> impl Iterator<Item = Range<usize>> + 't {
    pattern.captures_iter(text).filter_map(|found| found.get(1)).map(|group| group.range())
}

fn basic_password(encoded: &[u8]) -> Option<Vec<u8>> {
    let pair = String::from_utf8(decode_base64(encoded)).ok()?;
    pair.split_once(':').map(|(_, password)| password.into())
}

/// `DB_PASSWORD` and `STRIPE_KEY` are, and `TOKEN_URL` is not.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 7] = ["PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "APIKEY", "AUTHORIZATION"];
    const WORDS: [&str; 8] = ["PASS", "PW", "PIN", "KEY", "AUTH", "COOKIE", "CREDENTIAL", "CREDENTIALS"];
    const ABOUT_A_SECRET: [&str; 14] = [
        "URL", "URI", "HOST", "PORT", "DOMAIN", "ENDPOINT", "FILE", "PATH", "DIR", "SOCK", "USER", "NAME", "MODE",
        "TYPE",
    ];
    let name = name.to_ascii_uppercase();
    let words: Vec<_> = name.split('_').collect();
    if words.last().is_some_and(|last| ABOUT_A_SECRET.contains(last)) {
        return false;
    }
    words.iter().any(|word| WORDS.contains(word) || ENDINGS.iter().any(|ending| word.ends_with(ending)))
}
