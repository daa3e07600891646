//! One-time codes (RFC 6238). Servers refuse a code that has been used, so none is given twice.

use std::{
    fs,
    io::{self, Write},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use readyproof_files::{StateFolder, open_private};
use readyproof_json::Digest;
use totp_rs::{Algorithm, Secret, TOTP};

const DIGITS: usize = 6;
const PERIOD_SECONDS: u64 = 30;
/// A code with less time left could expire before it is typed.
const MARGIN_SECONDS: u64 = 2;

/// `secret` is in base32, as applications show it.
pub async fn next_code(state: &StateFolder, secret: &str) -> Result<String, String> {
    let digits: String = secret.chars().filter(|each| !each.is_whitespace() && !"-=".contains(*each)).collect();
    let key = Secret::Encoded(digits.to_uppercase()).to_bytes().ok().filter(|key| !key.is_empty());
    let key = key.ok_or("the secret is not in base32")?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let earliest = (now.as_secs() + MARGIN_SECONDS) / PERIOD_SECONDS;
    let period =
        claim_period(state, &key, earliest).map_err(|error| format!("cannot note the code as used: {error}"))?;
    let start = period * PERIOD_SECONDS;
    tokio::time::sleep(Duration::from_secs(start).saturating_sub(now)).await;
    Ok(TOTP::new_unchecked(Algorithm::SHA1, DIGITS, 0, PERIOD_SECONDS, key).generate(start))
}

/// The last period is kept in a locked file, so that other commands in this project do not reuse it either.
fn claim_period(state: &StateFolder, key: &[u8], earliest: u64) -> io::Result<u64> {
    let path = state.writable(format!("totp/{}", Digest::of_bytes(key)))?;
    let mut file = open_private(&path)?;
    file.lock()?;
    let last_used = fs::read_to_string(&path)?.parse::<u64>().unwrap_or_default();
    let period = earliest.max(last_used + 1);
    file.set_len(0)?;
    write!(file, "{period}")?;
    Ok(period)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_secret_gets_each_period_once() {
        let folder = tempfile::tempdir().unwrap();
        let state = StateFolder::new(folder.path());
        let claim = |key: &[u8], earliest| claim_period(&state, key, earliest).unwrap();
        assert_eq!([claim(b"a", 7), claim(b"a", 7), claim(b"b", 7), claim(b"a", 8), claim(b"a", 20)], [7, 8, 7, 9, 20]);
    }
}
