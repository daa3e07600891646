//! The five ways in which a test deployment authenticates events.

use std::path::PathBuf;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A receiver's settings. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone, Default, Deserialize)]
#[serde(tag = "mode", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Auth {
    #[default]
    None,
    Bearer {
        token: String,
    },
    Oauth(TokenRules),
    Workload(TokenRules),
    Mtls {
        ca_file: PathBuf,
        cert_file: PathBuf,
        key_file: PathBuf,
    },
}

/// What an HS256 token must say.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenRules {
    pub signing_key: String,
    pub issuer: String,
    pub audience: String,
    pub purpose: String,
    /// Frozen Unix time. The real clock is never used.
    pub clock: i64,
}

impl Auth {
    pub fn needs_token(&self) -> bool {
        !matches!(self, Self::None | Self::Mtls { .. })
    }

    pub fn accepts(&self, token: &str) -> bool {
        match self {
            Self::Bearer { token: expected } => is_same_secret(token, expected),
            Self::Oauth(rules) | Self::Workload(rules) => {
                rules.claims_of(token).is_some_and(|claims| rules.admits(&claims))
            }
            Self::None | Self::Mtls { .. } => false,
        }
    }
}

/// In constant time. Comparing digests hides the length too. An empty secret matches nothing.
pub fn is_same_secret(given: &str, expected: &str) -> bool {
    bool::from(Sha256::digest(given).ct_eq(&Sha256::digest(expected))) && !expected.is_empty()
}

impl TokenRules {
    /// A token that these rules accept.
    pub fn issue(&self) -> String {
        let claims = json!({
            "iss": self.issuer, "aud": self.audience, "purpose": self.purpose, "sub": "conformance",
            "iat": self.clock, "nbf": self.clock, "exp": self.clock + 3600,
        });
        let signed =
            [json!({ "alg": "HS256", "typ": "JWT" }), claims].map(|part| BASE64.encode(part.to_string())).join(".");
        format!("{signed}.{}", BASE64.encode(self.mac(&signed).finalize().into_bytes()))
    }

    fn claims_of(&self, token: &str) -> Option<Value> {
        let (signed, signature) = token.rsplit_once('.')?;
        self.mac(signed).verify_slice(&BASE64.decode(signature).ok()?).ok()?;
        let decode = |part: &str| serde_json::from_slice::<Value>(&BASE64.decode(part).ok()?).ok();
        let (header, claims) = signed.split_once('.')?;
        decode(claims)
            .filter(|_| !self.signing_key.is_empty() && decode(header).is_some_and(|header| header["alg"] == "HS256"))
    }

    fn admits(&self, claims: &Value) -> bool {
        let now = self.clock as f64;
        let has_begun =
            |name| claims.get(name).is_none_or(|time: &Value| time.as_f64().is_some_and(|time| time <= now));
        let audiences = claims["aud"].as_array().map_or(std::slice::from_ref(&claims["aud"]), Vec::as_slice);
        claims["iss"] == self.issuer
            && audiences.iter().any(|audience| *audience == self.audience)
            && claims["purpose"] == self.purpose
            && claims["exp"].as_f64().is_some_and(|expiry| expiry > now)
            && has_begun("nbf")
            && has_begun("iat")
    }

    fn mac(&self, signed: &str) -> Hmac<Sha256> {
        Hmac::new_from_slice(self.signing_key.as_bytes()).expect("HMAC takes a key of any length").chain_update(signed)
    }
}
