use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use hmac::{Hmac, KeyInit, Mac};
use proptest::prelude::*;
use serde_json::{Value, json};
use sha2::Sha256;

use super::{repeatable, with};
use crate::{Authenticator, TOKEN_LIFETIME_SECONDS, TokenChecker, TokenRules};

const KEY: &str = "clé";

/// The clock is long past, so a check against the real time would refuse every token.
fn rules() -> TokenRules {
    TokenRules { signing_key: KEY.into(), issuer: "i".into(), audience: "a".into(), purpose: "p".into(), clock: 1000 }
}

fn claims() -> Value {
    json!({ "iss": "i", "aud": "a", "purpose": "p", "exp": 1001 })
}

/// Signs without the library, so that it is not checked against itself.
fn sign(key: &str, header: &Value, claims: &Value) -> String {
    let signed = format!("{}.{}", BASE64.encode(header.to_string()), BASE64.encode(claims.to_string()));
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(&signed);
    format!("{signed}.{}", BASE64.encode(mac.finalize().into_bytes()))
}

fn token(claims: &Value) -> String {
    sign(KEY, &json!({ "alg": "HS256" }), claims)
}

fn accepts(token: &str) -> bool {
    TokenChecker::new(rules()).accepts(token)
}

#[test]
fn claims_are_judged_by_the_rules_and_the_frozen_clock() {
    for (change, is_accepted) in [
        (json!({}), true),
        (json!({ "sub": "anyone", "scope": ["more"] }), true),
        (json!({ "sub": 7 }), true),
        (json!({ "iss": "other" }), false),
        (json!({ "iss": ["i"] }), false),
        (json!({ "aud": ["b", "a"] }), true),
        (json!({ "aud": "b" }), false),
        (json!({ "aud": ["b"] }), false),
        (json!({ "aud": [] }), false),
        (json!({ "aud": null }), false),
        (json!({ "aud": 1 }), false),
        (json!({ "aud": ["a", 1] }), false),
        (json!({ "sub": {} }), false),
        (json!({ "purpose": "other" }), false),
        (json!({ "exp": 1000.25 }), true),
        (json!({ "exp": 1000 }), false),
        (json!({ "exp": "1001" }), false),
        (json!({ "nbf": 1000, "iat": 1000 }), true),
        (json!({ "nbf": -1 }), true),
        (json!({ "nbf": 1000.25 }), false),
        (json!({ "nbf": null }), false),
        (json!({ "iat": 1001 }), false),
        (json!({ "iat": "0" }), false),
    ] {
        assert_eq!(accepts(&token(&with(claims(), change.clone()))), is_accepted, "{change}");
    }
}

#[test]
fn four_claims_are_required() {
    for name in ["iss", "aud", "purpose", "exp"] {
        let mut claims = claims();
        claims.as_object_mut().unwrap().remove(name);
        assert!(!accepts(&token(&claims)), "{name}");
    }
}

#[test]
fn only_hs256_is_accepted() {
    for (header, is_accepted) in [
        (json!({ "alg": "HS256", "typ": "at+jwt", "kid": "1", "other": { "a": 1 } }), true),
        (json!({ "alg": "none" }), false),
        (json!({ "alg": "hs256" }), false),
        (json!({ "alg": "HS384" }), false),
        (json!({ "alg": "RS256" }), false),
        (json!({}), false),
        (json!({ "alg": "HS256", "kid": 1 }), false),
        (json!({ "alg": "HS256", "crit": ["other"], "other": 1 }), false),
    ] {
        assert_eq!(accepts(&sign(KEY, &header, &claims())), is_accepted, "{header}");
    }
}

#[test]
fn a_token_must_be_whole_and_signed_with_the_key() {
    let good = token(&claims());
    let (unsigned, _) = good.rsplit_once('.').unwrap();
    for bad in [
        String::new(),
        "..".into(),
        unsigned.into(),
        format!("{unsigned}."),
        format!("{good}="),
        format!("{good}.more"),
        good[..good.len() - 3].into(),
        sign("another key", &json!({ "alg": "HS256" }), &claims()),
        token(&json!(["i", "p", 1001, 0, 0])),
    ] {
        assert!(!accepts(&bad), "{bad}");
    }
}

#[test]
fn an_empty_key_signs_and_accepts_nothing() {
    let rules = TokenRules { signing_key: String::new(), ..rules() };
    assert!(rules.issue().is_err());
    assert!(!TokenChecker::new(rules).accepts(&sign("", &json!({ "alg": "HS256" }), &claims())));
}

#[test]
fn a_shared_secret_must_be_equal_and_not_empty() {
    for (given, expected, is_accepted) in [("a", "a", true), ("A", "a", false), ("a", "ab", false), ("", "", false)] {
        assert_eq!(Authenticator::SharedSecret(expected.into()).accepts(given), is_accepted, "{given} {expected}");
    }
    assert!(!Authenticator::NoToken.accepts(""));
}

#[test]
fn an_issued_token_is_good_for_its_lifetime() {
    let issued = rules().issue().unwrap();
    for (age, is_accepted) in
        [(-1, false), (0, true), (TOKEN_LIFETIME_SECONDS - 1, true), (TOKEN_LIFETIME_SECONDS, false)]
    {
        let later = TokenRules { clock: rules().clock + age, ..rules() };
        assert_eq!(TokenChecker::new(later).accepts(&issued), is_accepted, "{age}");
    }
}

proptest! {
    #![proptest_config(repeatable())]

    #[test]
    fn changing_any_character_spoils_a_token(place: prop::sample::Index, replacement in "[A-Za-z0-9_.-]") {
        let good = token(&claims());
        let position = place.index(good.len());
        let mut changed = good.clone();
        changed.replace_range(position..=position, &replacement);
        prop_assert_eq!(accepts(&changed), changed == good);
    }
}
