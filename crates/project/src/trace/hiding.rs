//! What a trace hides of an application's text. An application makes secrets that no redactor is told of, such as
//! the code in a sign-in link, so whatever looks like one is hidden with those that are known.

use std::sync::LazyLock;

use readyproof_redact::Redactor;
use readyproof_steps::words::shortened;
use regex::{Captures, Regex};

const MAX_CHARACTERS: usize = 1000;

/// A path, and the query or fragment after it.
static PARAMETERS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(/[^\s?#"]*)([?#][^\s"]+)"#));
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| pattern(r"([?#&])(?:([\w.\[\]%-]{1,40}=)[^#&=])?[^#&]*"));
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9_-]{20,}"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// It is cut last, so that no secret is cut in half and missed.
pub fn hide(redactor: &Redactor, text: &str) -> String {
    let text = redactor.redact(text);
    let text = PARAMETERS
        .replace_all(&text, |url: &Captures| format!("{}{}", &url[1], PARAMETER.replace_all(&url[2], "${1}${2}…")));
    let text = LONG_WORD.replace_all(&text, |word: &Captures| {
        let is_like_a_token = word[0].bytes().filter(u8::is_ascii_digit).count() >= 2;
        if is_like_a_token { "…".into() } else { word[0].to_owned() }
    });
    shortened(&text, MAX_CHARACTERS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_secrets_and_all_that_may_be_one_are_hidden() {
        let redactor = Redactor::new(["open sesame".to_owned()], Vec::new());
        for (text, shown) in [
            ("GET http://app/a/open%20sesame/b", "GET http://app/a/[redacted]/b"),
            ("GET http://app/back?code=abc&state=x#id_token=y", "GET http://app/back?code=…&state=…#id_token=…"),
            ("GET http://app/?abc&dG9rZW4=&eA==", "GET http://app/?…&…&…"),
            ("GET http://app/reset/MQ/c9x2ab-0f3e5d7c9b1a2f4e6d8c/", "GET http://app/reset/MQ/…/"),
            ("could not load /me?key=abc today", "could not load /me?key=… today"),
            ("UnhandledPromiseRejectionWarning: why? #4", "UnhandledPromiseRejectionWarning: why? #4"),
        ] {
            assert_eq!(hide(&redactor, text), shown);
        }
        let cut = hide(&redactor, &format!("{}open sesame", " ".repeat(MAX_CHARACTERS - 5)));
        assert_eq!(cut.trim(), "[reda…");
    }
}
