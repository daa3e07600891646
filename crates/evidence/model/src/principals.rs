//! Who holds which key, in which role. Each enrolment is signed by the owner, whose public key is
//! the trust root.

use readyproof_json::Digest;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use ts_rs::TS;

use crate::{
    envelope::{Envelope, Statement, Subject},
    keys::{PrivateKey, PublicKey},
    names::{could_be_same, is_name},
    withdrawal::{WITHDRAWAL, Withdrawal},
};

pub(crate) const ENROLMENT: &str = "urn:readyproof:enrolment:v1";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Authority,
    Actor,
    Reviewer,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Principal {
    pub name: String,
    pub role: Role,
    pub public_key: PublicKey,
}

pub struct Principals {
    pub root: PublicKey,
    enrolled: Vec<(Principal, Envelope)>,
    withdrawn: Vec<(Withdrawal, Envelope)>,
}

impl Principals {
    /// With nobody enrolled yet.
    pub fn under(root: PublicKey) -> Self {
        Self { root, enrolled: Vec::new(), withdrawn: Vec::new() }
    }

    /// Fails if the owner did not sign every statement, since the registry has then been tampered with.
    pub fn verify(statements: Vec<Envelope>, root: PublicKey) -> Result<Self, String> {
        let mut principals = Self::under(root);
        for (number, envelope) in (1..).zip(statements) {
            principals.accept(envelope).map_err(|problem| format!("entry {number}: {problem}"))?;
        }
        Ok(principals)
    }

    /// Takes an enrolment or a withdrawal that the owner signed.
    pub fn accept(&mut self, envelope: Envelope) -> Result<(), String> {
        if let Some(statement) = envelope.open(ENROLMENT, &self.root) {
            return self.add(statement.predicate, envelope);
        }
        let statement = envelope.open(WITHDRAWAL, &self.root).ok_or("it was not signed by this trust root")?;
        self.withdrawn.push((statement.predicate, envelope));
        Ok(())
    }

    /// For a statement from a second copy of the registry, which may be known already.
    pub fn merge(&mut self, envelope: Envelope) -> Result<(), String> {
        let digest = envelope.digest();
        if self.statements().iter().any(|known| known.digest() == digest) { Ok(()) } else { self.accept(envelope) }
    }

    pub fn enrol(&mut self, principal: Principal, owner: &PrivateKey) -> Result<(), String> {
        if owner.public() != self.root {
            return Err("only the owner's key can enrol".into());
        }
        let subject = Subject::new(&principal.name, principal.public_key.id());
        let envelope = Envelope::sign(ENROLMENT, vec![subject], &principal, owner);
        self.add(principal, envelope)
    }

    pub(crate) fn enrolments(&self) -> Vec<&Envelope> {
        self.enrolled.iter().map(|(_, envelope)| envelope).collect()
    }

    /// The enrolments, and then the withdrawals.
    pub fn statements(&self) -> Vec<&Envelope> {
        let mut statements = self.enrolments();
        statements.extend(self.withdrawn.iter().map(|(_, envelope)| envelope));
        statements
    }

    pub fn withdraw(&mut self, withdrawal: Withdrawal, owner: &PrivateKey) {
        let subject = Subject::new(&withdrawal.name, withdrawal.key_id);
        let envelope = Envelope::sign(WITHDRAWAL, vec![subject], &withdrawal, owner);
        self.withdrawn.push((withdrawal, envelope));
    }

    pub fn withdrawals(&self) -> impl Iterator<Item = &Withdrawal> {
        self.withdrawn.iter().map(|(withdrawal, _)| withdrawal)
    }

    /// The earliest, if the key has been withdrawn more than once.
    pub fn withdrawal_of(&self, key_id: Digest) -> Option<&Withdrawal> {
        let of_key = self.withdrawals().filter(|withdrawal| withdrawal.key_id == key_id);
        of_key.min_by_key(|withdrawal| withdrawal.withdrawn_at)
    }

    pub fn all(&self) -> impl Iterator<Item = &Principal> {
        self.enrolled.iter().map(|(principal, _)| principal)
    }

    /// Its key may have been withdrawn.
    pub fn holder(&self, key: &PublicKey, role: Role) -> Option<&Principal> {
        self.in_role(role).find(|principal| principal.public_key == *key)
    }

    /// The statement, and the principal in `role` who signed it.
    pub(crate) fn open<P: DeserializeOwned>(
        &self,
        envelope: &Envelope,
        predicate_type: &str,
        role: Role,
    ) -> Option<(Statement<P>, &Principal)> {
        for principal in self.in_role(role) {
            if let Some(statement) = envelope.open(predicate_type, &principal.public_key) {
                return Some((statement, principal));
            }
        }
        None
    }

    fn in_role(&self, role: Role) -> impl Iterator<Item = &Principal> {
        self.all().filter(move |principal| principal.role == role)
    }

    /// No key and no name has two roles, which is what keeps an actor from reviewing or authorising.
    fn add(&mut self, principal: Principal, envelope: Envelope) -> Result<(), String> {
        if !is_name(&principal.name) {
            return Err("a principal needs a name".into());
        }
        if principal.public_key == self.root && principal.role != Role::Reviewer {
            return Err("the owner's key may review, but may neither act nor authorise".into());
        }
        for (other, _) in &self.enrolled {
            if other.public_key == principal.public_key {
                return Err(format!("the key of `{}` is already that of `{}`", principal.name, other.name));
            }
            if other.role != principal.role && could_be_same(&other.name, &principal.name) {
                return Err(format!("`{}` could be `{}`, who has another role", principal.name, other.name));
            }
        }
        self.enrolled.push((principal, envelope));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select};

    use super::*;
    use crate::examples::{cases, key_of, principal, principals};

    const ROLES: [Role; 3] = [Role::Authority, Role::Actor, Role::Reviewer];

    #[test]
    fn no_enrolment_joins_two_roles() {
        let cases = [
            ("erin", Role::Reviewer, "new", true),
            ("dana", Role::Reviewer, "new", true),
            ("owner", Role::Reviewer, "owner", true),
            ("owner", Role::Actor, "owner", false),
            ("owner", Role::Authority, "owner", false),
            ("AGENT", Role::Reviewer, "new", false),
            ("user:agent", Role::Authority, "new", false),
            ("erin", Role::Reviewer, "agent", false),
            ("erin", Role::Reviewer, "dana", false),
            (" ", Role::Reviewer, "new", false),
        ];
        for (name, role, key, is_accepted) in cases {
            let newcomer = Principal { name: name.into(), role, public_key: key_of(key).public() };
            assert_eq!(principals().enrol(newcomer, &key_of("owner")).is_ok(), is_accepted, "{name} with {key}'s key");
        }
    }

    #[test]
    fn only_the_owner_enrols() {
        let mut principals = principals();
        let puppet = principal("puppet", Role::Reviewer);
        assert!(principals.enrol(puppet.clone(), &key_of("agent")).is_err());

        let mut registry: Vec<_> = principals.enrolments().into_iter().cloned().collect();
        assert!(Principals::verify(registry.clone(), key_of("owner").public()).is_ok());
        assert!(Principals::verify(registry.clone(), key_of("stranger").public()).is_err());
        registry.push(Envelope::sign(ENROLMENT, Vec::new(), &puppet, &key_of("agent")));
        assert!(Principals::verify(registry, key_of("owner").public()).is_err());
    }

    proptest! {
        #![proptest_config(cases(16))]

        #[test]
        fn in_any_order_no_name_or_key_gets_two_roles(
            attempts in proptest::collection::vec(("[aAb]", select(&[0, 1, 2][..]), "[xyz]"), 1..8),
        ) {
            let owner = key_of("owner");
            let mut principals = Principals::verify(Vec::new(), owner.public()).unwrap();
            for (name, role, key) in attempts {
                principals.enrol(Principal { name, role: ROLES[role], public_key: key_of(&key).public() }, &owner).ok();
            }
            prop_assert!(!principals.enrolled.is_empty());
            for (one, _) in &principals.enrolled {
                for (other, _) in &principals.enrolled {
                    let is_same = one.public_key == other.public_key || one.name.eq_ignore_ascii_case(&other.name);
                    prop_assert!(!is_same || one.role == other.role);
                }
            }
        }
    }
}
