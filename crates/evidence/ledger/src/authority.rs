//! Asks the authority for a decision: with its key in this process, or as a command, which can be
//! another user's.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use readyproof_evidence_model::{Envelope, Policy, Request};
use readyproof_exec::{Access, Invocation, PrivateLog, private_folder};
use readyproof_json::parse_strict;

use crate::{action::Action, error::Result, ledger::Ledger, policy::CurrentPolicy};

pub const DECISION_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
const DEFAULT_TIMEOUT_MS: u32 = 10_000;

impl Ledger {
    /// Obtains a decision without using it. `None` if the authority gave none in time. Whether the
    /// answer is genuine is for the gate to check.
    pub async fn decide(&self, action: &Action) -> Result<Option<Envelope>> {
        let actor = self.actor(&*self.principals()?)?;
        let (CurrentPolicy { policy, epoch }, now) =
            self.storage.write(|journal| Ok((self.current_policy(journal)?, self.clock_time(journal)?)))?;
        let request = action.request(&actor.name, epoch);
        if self.config.authority.key.is_some() {
            return Ok(self.decide_here(request, &policy, now));
        }
        Ok(self.ask_authority_command(&request).await)
    }

    /// `None` unless this process has the authority's key.
    pub(crate) fn decide_here(&self, request: Request, policy: &Policy, now: Timestamp) -> Option<Envelope> {
        let key = self.read_key_once(&self.authority_key, self.config.authority.key.as_ref()?).ok()?;
        Some(request.decide(policy, now, DECISION_LIFETIME, key))
    }

    async fn ask_authority_command(&self, request: &Request) -> Option<Envelope> {
        let authority = &self.config.authority;
        let invocation = Invocation {
            argv: authority.command.as_deref()?,
            access: &Access::of_coordinator(&self.environment, self.root.clone()),
            stdin: serde_json::to_string(request).ok()?,
            folder: private_folder().ok()?,
            log: &PrivateLog::default(),
            label: String::new(),
            confinement: None,
        };
        let timeout = Duration::from_millis(authority.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).into());
        let Ok(Some(finished)) = invocation.run(tokio::time::sleep(timeout), || ()).await else { return None };
        if !finished.status.success() {
            return None;
        }
        let answer = parse_strict(finished.stdout.as_bytes()).ok()?;
        serde_json::from_value(answer).ok()
    }
}
