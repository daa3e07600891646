//! Asks the authority for a decision: with its key in this process, or as a command, which can be
//! another user's.

use std::time::Duration;

use jiff::SignedDuration;
use readyproof_evidence_model::{Envelope, Request};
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
        let CurrentPolicy { policy, epoch } = self.journal.write(|journal| self.current_policy(journal))?;
        let request = action.request(&actor.name, epoch);
        let Some(key_file) = &self.config.authority.key else {
            return Ok(self.ask_authority_command(&request).await);
        };
        let Ok(key) = self.read_key_once(&self.authority_key, key_file) else { return Ok(None) };
        Ok(Some(request.decide(&policy, (self.clock)(), DECISION_LIFETIME, key)))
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
