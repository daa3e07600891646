use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::*;

const SECRET: &str = "p@ss \"wörd\"/<7?>~😀";

fn knowing(secret: &str) -> Redactor {
    Redactor::new([secret.to_owned()], Vec::new())
}

fn percent(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[test]
fn a_secret_is_hidden_in_every_encoding() {
    let forms = [
        SECRET.to_owned(),
        SECRET.to_ascii_uppercase(),
        percent(SECRET),
        percent(SECRET).to_lowercase().replace("%20", "+"),
        percent(&percent(SECRET)),
        "p@ss%20%22w%C3%B6rd%22/%3C7?%3E~%F0%9F%98%80".into(),
        r#"p@ss \"w\u00f6rd\"\/<7?>~\ud83d\ude00"#.into(),
        "p@ss &quot;w&ouml;rd&#34;&#x2F;&lt;7?&gt;~😀".into(),
        hex::encode(SECRET),
        BASE64_STANDARD.encode(BASE64_STANDARD.encode(SECRET)),
        BASE64_STANDARD.encode(serde_json::json!({ "password": SECRET }).to_string()),
    ];
    for form in forms {
        assert_eq!(knowing(SECRET).redact(&format!("saw: {form} (once)")), "saw: [redacted] (once)", "{form}");
    }
}

#[test]
fn base64_is_seen_through_whatever_stands_around_the_secret() {
    for before in ["", "a", "ad", "ada:", &"x".repeat(50)] {
        for after in ["", "!", "!!"] {
            let plain = format!("{before}{SECRET}{after}");
            let standard = BASE64_STANDARD.encode(&plain);
            let lines: Vec<_> = standard.as_bytes().chunks(76).map(String::from_utf8_lossy).collect();
            for form in [&standard, &BASE64_URL_SAFE_NO_PAD.encode(&plain), &percent(&standard), &lines.join("\n")] {
                for prefix in ["", "/", "t-", "id_"] {
                    assert_eq!(knowing(SECRET).redact(&format!("({prefix}{form})")), "([redacted])", "{form}");
                }
            }
        }
    }
}

#[test]
fn a_credential_is_hidden_by_its_form_alone() {
    for (text, redacted) in [
        ("at https://ada:h@nter2@db.test/x", "at https://ada:[redacted]@db.test/x"),
        ("postgres://ada@example.com:hunter2@db", "postgres://ada@example.com:[redacted]@db"),
        ("redis://:hunter2@cache", "redis://:[redacted]@cache"),
        ("Authorization: Basic YWRhOnB3", "Authorization: Basic [redacted]"),
        ("bearer 0123456789abcdef.xyz sent", "bearer [redacted] sent"),
    ] {
        assert_eq!(Redactor::default().redact(text), redacted);
    }
}

#[test]
fn a_part_of_a_value_is_hidden_when_it_stands_by_itself() {
    let key = "-----BEGIN KEY-----\nfirst line of the key\nsecond line of the key";
    let secrets = ["Bearer t0k3n", "Basic YWRhOmh1bnRlcjI=", key].map(String::from);
    let redactor = Redactor::new(secrets, vec!["postgres://ada:p%40ss1@db/shop".into()]);
    assert_eq!(
        redactor.redact("t0k3n, hunter2, p@ss1, p%40ss1, second line of the key; ada at db/shop"),
        "[redacted], [redacted], [redacted], [redacted], [redacted]; ada at db/shop"
    );
}

#[test]
fn secrets_that_overlap_leave_no_piece() {
    assert_eq!(knowing("abcdef").with_secrets(["defghi".into()]).redact("abcdefghi!"), "[redacted]!");
}

#[test]
fn ordinary_text_is_left_alone() {
    let text = "Basic settings at http://shop.test:80/a?b=c%20d&amp;e show ada@example.com, \\o/ 100 “times” 😀";
    assert_eq!(knowing(SECRET).with_secrets(["1".into()]).with_secrets([" ".into()]).redact(text), text);
    assert_eq!(knowing("123").redact("1234 and 123"), "1234 and [redacted]");
}

#[test]
fn a_name_tells_a_secret_from_what_is_said_about_one() {
    for name in
        ["PGPASSWORD", "db_pass", "DBPASS", "MYSQL_PWD", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "SECRET_KEY_BASE"]
    {
        assert!(is_secret_name(name), "{name}");
    }
    for name in [
        "PWD",
        "PATH",
        "AUTH_URL",
        "AUTH_DRIVER",
        "TOKEN_TTL",
        "OLDPWD",
        "SSH_AUTH_SOCK",
        "TOKEN_FILE",
        "KEYBOARD",
        "MAX_TOKENS",
        "GIT_AUTHOR_NAME",
    ] {
        assert!(!is_secret_name(name), "{name}");
    }
}
