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
    const ENDINGS: [&str; 6] = ["PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "APIKEY"];
    const WORDS: [&str; 6] = ["PASS", "PW", "PIN", "KEY", "CREDENTIAL", "CREDENTIALS"];
    const LAST_WORDS: [&str; 4] = ["AUTH", "AUTHORIZATION", "COOKIE", "PWD"];
    const ABOUT_A_SECRET: [&str; 21] = [
        "URL",
        "URI",
        "HOST",
        "PORT",
        "DOMAIN",
        "ENDPOINT",
        "FILE",
        "PATH",
        "DIR",
        "USER",
        "NAME",
        "MODE",
        "TYPE",
        "TTL",
        "TIMEOUT",
        "EXPIRY",
        "LENGTH",
        "ALGORITHM",
        "PREFIX",
        "PROVIDER",
        "BYPASS",
    ];
    let name = name.to_ascii_uppercase();
    let last = name.rsplit('_').next().unwrap_or_default();
    // `PWD` alone is the working folder.
    if ABOUT_A_SECRET.contains(&last) || name == "PWD" {
        return false;
    }
    let is_secret_word = |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    LAST_WORDS.contains(&last) || last.ends_with("PASS") || name.split('_').any(is_secret_word)
}
