//! The owner withdraws a key. It can then sign nothing new, and what it has signed still verifies.

use std::path::PathBuf;

use readyproof_evidence_model::{Principal, Principals, Role, Withdrawal};
use readyproof_json::Digest;
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    error::{Error, Result},
    ledger::Ledger,
    listing::BATCH,
    storage::NewEvent,
    summary::WithdrawnKey,
};

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct WithdrawOptions {
    /// The principal's name, or the key's id if that name has several keys.
    pub name: String,
    /// It is signed and shown, so it must not be a secret.
    pub reason: Option<String>,
    /// The path of the owner's private key.
    pub owner_key: PathBuf,
}

impl Ledger {
    pub fn withdraw(&self, options: WithdrawOptions) -> Result<WithdrawnKey> {
        let owner = self.read_personal_key(&options.owner_key)?;
        let _turn = self.lock_registry()?;
        let mut principals = self.principals_under(&self.configured_trust_root()?)?;
        if owner.public() != principals.root {
            return Err(Error::refused("only the owner's key can withdraw a key"));
        }
        // The key may have been enrolled from another checkout.
        let (known, _) = self.reader().principals_under(&self.configured_trust_root()?)?;
        let principal = key_to_withdraw(&known, &options.name)?;
        let (name, key_id) = (&principal.name, principal.public_key.id());
        // Records that wait were signed in time, and must be in the ledger before the line is drawn.
        self.reconcile()?;

        // The gate stops the key first, so that it adds nothing while we list what it has signed.
        let withdrawn_at = self.storage.write(|journal| {
            let now = self.gate_time(journal)?;
            journal.mark_withdrawn(key_id)?;
            journal.add_event(now, NewEvent::KeyWithdrawn { name, key_id })?;
            Ok(now)
        })?;
        let (last_entry, last_receipt) = self.storage.read_store(|store| store.last())?;
        let reviews = if principal.role == Role::Reviewer { self.reviews_by(principal)? } else { Vec::new() };
        let reason = options.reason;
        let withdrawal =
            Withdrawal { name: name.clone(), key_id, withdrawn_at, reason, last_entry, last_receipt, reviews };
        principals.withdraw(withdrawal.clone(), &owner);
        self.publish(&principals)?;
        self.write_registry(&principals)?;
        Ok(withdrawal.into())
    }

    fn reviews_by(&self, reviewer: &Principal) -> Result<Vec<Digest>> {
        let (mut digests, mut number) = (Vec::new(), 0);
        loop {
            let entries = self.storage.read_store(|store| store.reviews_after(number, BATCH))?;
            let Some(last) = entries.last() else { return Ok(digests) };
            number = last.number;
            let envelopes = entries.iter().filter_map(|entry| entry.envelope().ok());
            digests.extend(envelopes.filter(|each| each.is_review_by(&reviewer.public_key)).map(|each| each.digest()));
        }
    }
}

fn key_to_withdraw<'p>(principals: &'p Principals, name: &str) -> Result<&'p Principal> {
    let id_of = |principal: &Principal| principal.public_key.id();
    let named = principals.all().filter(|principal| principal.name == name || id_of(principal).to_string() == name);
    let live: Vec<_> = named.filter(|principal| principals.withdrawal_of(id_of(principal)).is_none()).collect();
    match live[..] {
        [principal] => Ok(principal),
        [] => Err(Error::invalid(format_args!("`{name}` has no key that is enrolled and not withdrawn"))),
        _ => {
            let ids: Vec<_> = live.iter().map(|principal| id_of(principal).to_string()).collect();
            Err(Error::invalid(format_args!("`{name}` has several keys; name one by its id: {}", ids.join(", "))))
        }
    }
}
