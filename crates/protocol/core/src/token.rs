//! The signed tokens of the `oauth` and `workload` modes: JWTs under HS256, judged by a frozen clock.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::hs256;

pub const TOKEN_LIFETIME_SECONDS: i64 = 3600;

/// What an HS256 token must say.
#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TokenRules {
    pub signing_key: String,
    pub issuer: String,
    pub audience: String,
    pub purpose: String,
    /// Frozen Unix time.
    pub clock: i64,
}

impl TokenRules {
    /// Makes a token that these rules accept. It fails if the signing key is empty.
    pub fn issue(&self) -> Result<String, String> {
        hs256::install();
        let claims = json!({
            "iss": self.issuer,
            "aud": self.audience,
            "purpose": self.purpose,
            "sub": "conformance",
            "iat": self.clock,
            "nbf": self.clock,
            "exp": self.clock + TOKEN_LIFETIME_SECONDS,
        });
        let cannot_sign = |error| format!("cannot sign a token: {error}");
        let key = EncodingKey::from_secret(self.signing_key.as_bytes()).map_err(cannot_sign)?;
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &key).map_err(cannot_sign)
    }
}

/// [`TokenRules`], prepared once for every request that they will judge.
pub struct TokenChecker {
    rules: TokenRules,
    /// `None` if the signing key is empty. No token is accepted then.
    key: Option<DecodingKey>,
    validation: Validation,
}

/// The claims that the library cannot check for us. It compares times with the real clock, and it
/// takes a list of issuers for any one of them.
#[derive(Deserialize)]
struct Claims {
    iss: String,
    purpose: String,
    exp: f64,
    #[serde(default = "long_ago")]
    nbf: f64,
    #[serde(default = "long_ago")]
    iat: f64,
}

fn long_ago() -> f64 {
    f64::NEG_INFINITY
}

impl TokenChecker {
    pub fn new(rules: TokenRules) -> Self {
        hs256::install();
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_audience(&[&rules.audience]);
        validation.set_required_spec_claims(&["aud"]);
        validation.validate_exp = false;
        validation.validate_nbf = false;
        let key = DecodingKey::from_secret(rules.signing_key.as_bytes()).ok();
        Self { rules, key, validation }
    }

    pub fn accepts(&self, token: &str) -> bool {
        let Some(key) = &self.key else { return false };
        let Ok(decoded) = jsonwebtoken::decode::<Claims>(token, key, &self.validation) else { return false };
        let Claims { iss, purpose, exp, nbf, iat } = decoded.claims;
        let now = self.rules.clock as f64;
        iss == self.rules.issuer && purpose == self.rules.purpose && now < exp && nbf <= now && iat <= now
    }
}
