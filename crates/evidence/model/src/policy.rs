//! A policy: whatever it does not grant is denied.

use readyproof_json::Digest;
use serde::Deserialize;

use crate::{bundle::Label, strict::parse_signable};

pub struct Policy {
    pub version: Label,
    pub grants: Vec<Grant>,
    /// The file as it was, which a record keeps.
    pub text: String,
    pub digest: Digest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a policy")]
struct PolicyFile {
    version: Label,
    grants: Vec<Grant>,
}

/// Names match exactly; there are no wildcards.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a grant")]
pub struct Grant {
    pub identity: String,
    pub action: String,
    pub resource: String,
    /// The variables that an evaluation may see.
    #[serde(default)]
    pub env: Vec<String>,
    /// The origins that an evaluation may reach.
    #[serde(default)]
    pub origins: Vec<String>,
    /// The files and folders that an evaluation may read, beside its inputs and the installed tools.
    #[serde(default)]
    pub paths: Vec<String>,
}

impl Policy {
    pub fn parse(text: &str) -> Result<Self, String> {
        let PolicyFile { version, grants } = parse_signable("policy", text).map_err(|misuse| misuse.to_string())?;
        if !version.0.is_string() && !version.0.is_u64() {
            return Err("policy.version: give a name or a whole number".into());
        }
        Ok(Self { version, grants, text: text.into(), digest: Digest::of_bytes(text.as_bytes()) })
    }

    /// The first grant that matches.
    pub fn grant(&self, identity: &str, action: &str, resource: &str) -> Option<&Grant> {
        self.grants
            .iter()
            .find(|grant| grant.identity == identity && grant.action == action && grant.resource == resource)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::examples::cases;

    #[test]
    fn a_policy_with_a_mistake_is_refused() {
        let cases = [
            (r#"{"version":"a","grants":[]}"#, true),
            (r#"{"version":0,"grants":[{"identity":"a","action":"b","resource":"c"}]}"#, true),
            (r#"{"version":1.5,"grants":[]}"#, false),
            (r#"{"version":{"a":1},"grants":[]}"#, false),
            (r#"{"version":1}"#, false),
            (r#"{"version":1,"grants":[],"denials":[]}"#, false),
            (r#"{"version":1,"grants":[{"identity":"a","action":"b"}]}"#, false),
            (r#"{"version":1,"grants":[{"identity":"a","action":"b","resource":"c","origin":[]}]}"#, false),
            (r#"{"version":9007199254740993,"grants":[]}"#, false),
        ];
        for (text, is_valid) in cases {
            assert_eq!(Policy::parse(text).is_ok(), is_valid, "{text}");
        }
    }

    /// An identity, an action and a resource, from so few names that they often match.
    fn scope() -> impl Strategy<Value = [String; 3]> {
        proptest::array::uniform3("[aA*]")
    }

    proptest! {
        #![proptest_config(cases(256))]

        #[test]
        fn the_first_exact_match_is_the_grant(granted in proptest::collection::vec(scope(), 0..30), asked in scope()) {
            let mut grants = Vec::new();
            for (index, [identity, action, resource]) in granted.iter().enumerate() {
                grants.push(json!({ "identity": identity, "action": action, "resource": resource, "env": [index.to_string()] }));
            }
            let policy = Policy::parse(&json!({ "version": 1, "grants": grants }).to_string()).unwrap();
            let found = policy.grant(&asked[0], &asked[1], &asked[2]).map(|grant| grant.env[0].parse().unwrap());
            prop_assert_eq!(found, granted.iter().position(|scope| *scope == asked));
        }
    }
}
