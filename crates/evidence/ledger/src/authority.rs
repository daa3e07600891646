//! Asks the authority for a decision: with its key in this process, or as a command, which can be
//! another user's.

use std::time::Duration;

use jiff::SignedDuration;
use readyproof_evidence_model::{Envelope, Policy, Request, Role};
use readyproof_exec::{Access, Invocation, PrivateLog, private_folder};
use readyproof_json::parse_strict;

use crate::Ledger;

pub const DECISION_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
const DEFAULT_TIMEOUT_MS: u32 = 10_000;

impl Ledger {
    /// `None` if it cannot be had in time. Whether the answer is genuine is for the gate to check.
    pub(crate) async fn ask_authority(&self, request: &Request, policy: &Policy) -> Option<Envelope> {
        let authority = &self.config.authority;
        if let Some(key) = &authority.key {
            return Some(request.clone().decide(
                policy,
                (self.clock)(),
                DECISION_LIFETIME,
                self.key(Role::Authority, key).ok()?,
            ));
        }
        let invocation = Invocation {
            argv: authority.command.as_deref()?,
            access: &Access::of_coordinator(&self.environment, self.root.clone()),
            stdin: serde_json::to_string(request).ok()?,
            folder: private_folder().ok()?,
            log: &PrivateLog::default(),
            label: String::new(),
            confinement: None,
        };
        let deadline =
            tokio::time::sleep(Duration::from_millis(authority.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).into()));
        let finished = invocation.run(deadline, || ()).await.ok()??;
        serde_json::from_value(parse_strict(finished.stdout.as_bytes()).ok()?)
            .ok()
            .filter(|_| finished.status.success())
    }
}
