//! Reads JSON that will be signed or hashed, and so must mean the same to every reader.

use readyproof_json::{Misuse, parse, parse_strict};
use serde::de::DeserializeOwned;

/// Refuses duplicate keys and numbers beyond 2^53. `name` starts the path in an error.
pub fn parse_signable<T: DeserializeOwned>(name: &str, text: &str) -> Result<T, Misuse> {
    let text = without_byte_order_mark(text);
    parse_strict(text.as_bytes()).map_err(|error| Misuse::invalid(name, error))?;
    parse(name, text)
}

/// Some Windows editors start a file with one.
pub fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches('\u{FEFF}')
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn only_json_with_one_meaning_is_read() {
        let cases = [
            (r#"{"a":{"b":9007199254740992}}"#, true),
            ("\u{FEFF}{}", true),
            (r#"{"a":{"b":1,"b":2}}"#, false),
            (r#"{"a":[9007199254740993]}"#, false),
            ("-1e17", false),
        ];
        for (text, is_read) in cases {
            assert_eq!(parse_signable::<Value>("value", text).is_ok(), is_read, "{text}");
        }
    }
}
