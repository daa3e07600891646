//! Ed25519 keys, as PKCS#8 and SPKI PEM.

use ed25519_dalek::{
    Signature, Signer, SigningKey, VerifyingKey,
    pkcs8::{
        DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes, spki::der::pem::LineEnding,
    },
};
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};

pub struct PrivateKey(SigningKey);

#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey(VerifyingKey);

impl PrivateKey {
    pub fn generate() -> Result<Self, String> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| format!("the system gave no random bytes: {error}"))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    #[cfg(test)]
    pub(crate) fn from_seed(seed: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&seed))
    }

    pub fn from_pem(pem: &str) -> Result<Self, String> {
        SigningKey::from_pkcs8_pem(pem.trim()).map(Self).map_err(|_| "it is not an Ed25519 private key in PEM".into())
    }

    pub fn to_pem(&self) -> String {
        // With the public key it would be PKCS#8 v2, which Node refuses.
        let version_1 = KeypairBytes { secret_key: self.0.to_bytes(), public_key: None };
        version_1.to_pkcs8_pem(LineEnding::LF).expect("a key encodes").to_string()
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    pub(crate) fn sign(&self, bytes: &[u8]) -> [u8; 64] {
        self.0.sign(bytes).to_bytes()
    }
}

impl PublicKey {
    /// The digest of its 32 bytes.
    pub fn id(&self) -> Digest {
        Digest::of_bytes(self.0.as_bytes())
    }

    pub(crate) fn has_signed(&self, bytes: &[u8], signature: &[u8]) -> bool {
        Signature::from_slice(signature).is_ok_and(|signature| self.0.verify_strict(bytes, &signature).is_ok())
    }
}

impl TryFrom<String> for PublicKey {
    type Error = String;

    fn try_from(pem: String) -> Result<Self, String> {
        VerifyingKey::from_public_key_pem(pem.trim())
            .map(Self)
            .map_err(|_| "it is not an Ed25519 public key in PEM".into())
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.0.to_public_key_pem(LineEnding::LF).expect("a key encodes")
    }
}
