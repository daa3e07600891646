//! Which bearer tokens a receiver accepts with an event.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::token::TokenChecker;

/// It has no `Debug`, so that it cannot end up in a log.
pub enum Authenticator {
    /// Events carry no token: anyone may send them, or TLS has already identified the sender.
    NoToken,
    SharedSecret(String),
    SignedToken(Box<TokenChecker>),
}

impl Authenticator {
    pub fn needs_token(&self) -> bool {
        !matches!(self, Self::NoToken)
    }

    pub fn accepts(&self, token: &str) -> bool {
        match self {
            Self::NoToken => false,
            Self::SharedSecret(secret) => is_same_secret(token, secret),
            Self::SignedToken(checker) => checker.accepts(token),
        }
    }
}

/// Compares in constant time. Comparing digests hides the length too. An empty secret matches nothing.
pub fn is_same_secret(given: &str, expected: &str) -> bool {
    let is_equal = Sha256::digest(given).ct_eq(&Sha256::digest(expected));
    bool::from(is_equal) && !expected.is_empty()
}
