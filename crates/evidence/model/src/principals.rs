//! Who holds which key, in which role. Each enrolment is signed by the owner, whose public key is
//! the trust root.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    envelope::{Envelope, Statement, Subject},
    keys::{PrivateKey, PublicKey},
    names::{could_be_same, is_name},
};

pub(crate) const ENROLMENT: &str = "urn:readyproof:enrolment:v1";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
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
}

impl Principals {
    /// One enrolment that the owner did not sign spoils the lot: someone has been at the registry.
    pub fn verify(enrolments: Vec<Envelope>, root: PublicKey) -> Result<Self, String> {
        let mut principals = Self { root, enrolled: Vec::new() };
        for (number, envelope) in (1..).zip(enrolments) {
            let statement = envelope
                .open(ENROLMENT, &principals.root)
                .ok_or(format!("enrolment {number} was not signed by this trust root"))?;
            principals.add(statement.predicate, envelope)?;
        }
        Ok(principals)
    }

    pub fn enrol(&mut self, principal: Principal, owner: &PrivateKey) -> Result<(), String> {
        if owner.public() != self.root {
            return Err("only the owner's key can enrol".into());
        }
        let envelope = Envelope::sign(
            ENROLMENT,
            vec![Subject::new(&principal.name, principal.public_key.id())],
            &principal,
            owner,
        );
        self.add(principal, envelope)
    }

    pub fn enrolments(&self) -> Vec<&Envelope> {
        self.enrolled.iter().map(|(_, envelope)| envelope).collect()
    }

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
        self.in_role(role)
            .find_map(|principal| Some((envelope.open(predicate_type, &principal.public_key)?, principal)))
    }

    fn in_role(&self, role: Role) -> impl Iterator<Item = &Principal> {
        self.enrolled.iter().map(|(principal, _)| principal).filter(move |principal| principal.role == role)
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
