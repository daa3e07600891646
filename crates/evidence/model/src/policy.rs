//! A policy: whatever it does not grant is denied.

use readyproof_json::{Digest, parse, parse_strict};
use serde::Deserialize;

use crate::bundle::Label;

pub struct Policy {
    pub version: Label,
    pub grants: Vec<Grant>,
    /// The file as it was, which a record keeps.
    pub text: String,
    pub digest: Digest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a policy")]
struct Written {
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
}

impl Policy {
    pub fn parse(text: &str) -> Result<Self, String> {
        let value =
            parse_strict(text.trim_start_matches('\u{FEFF}').as_bytes()).map_err(|error| format!("policy: {error}"))?;
        let Written { version, grants } = parse("policy", &value.to_string()).map_err(|misuse| misuse.message)?;
        if !version.0.is_string() && !version.0.is_u64() {
            return Err("policy.version: give a name or a whole number".into());
        }
        Ok(Self { version, grants, text: text.into(), digest: Digest::of_bytes(text.as_bytes()) })
    }

    pub fn grant(&self, identity: &str, action: &str, resource: &str) -> Option<&Grant> {
        self.grants
            .iter()
            .find(|grant| grant.identity == identity && grant.action == action && grant.resource == resource)
    }
}
