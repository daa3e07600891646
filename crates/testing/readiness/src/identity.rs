//! The review ID: a digest of everything that can change what a verification does.

use std::fmt;

use readyproof_catalog::Plan;
use readyproof_json::Digest;
use readyproof_runner::Support;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::request::{Scenario, ValidRequest};

/// What a host declares about itself, read without calling it.
#[derive(Serialize)]
pub struct HostFacts {
    pub support: Support,
    pub mechanisms: Vec<String>,
}

/// `v1:` and a SHA-256 digest of everything that can change execution.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, TS)]
pub struct ReviewId(pub(crate) String);

impl ReviewId {
    pub(crate) fn of(request: &ValidRequest, plan: &Plan, host: &HostFacts) -> Self {
        // In the order of their names, which spares the canonical form from moving the largest parts.
        #[derive(Serialize)]
        struct Identity<'a> {
            environment: &'a str,
            host: &'a HostFacts,
            plan: &'a Plan<'a>,
            revision: &'a str,
            scenarios: &'a [Scenario],
            target: &'a str,
        }
        // Destructured in full, so that a new request field cannot be left out unnoticed.
        let ValidRequest { target, revision, environment, scenarios, catalog: _ } = request;
        let identity = Identity { target, revision, environment, scenarios, plan, host };
        Self(format!("v1:{}", Digest::of_json("readyproof/review/v1", &identity)))
    }
}

impl fmt::Display for ReviewId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
