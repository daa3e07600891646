//! Everything that is signed is an in-toto statement in a DSSE envelope.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use readyproof_json::{Digest, parse_strict};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::keys::{PrivateKey, PublicKey};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", expecting = "a DSSE envelope")]
pub struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Clone, Deserialize, Serialize)]
struct Signature {
    /// Written for other verifiers. It is not signed, so it is never read.
    #[serde(default)]
    keyid: String,
    sig: String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Statement<P> {
    #[serde(rename = "_type")]
    statement_type: String,
    pub subject: Vec<Subject>,
    pub predicate_type: String,
    pub predicate: P,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Subject {
    name: String,
    digest: DigestSet,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
struct DigestSet {
    sha256: Digest,
}

impl Subject {
    pub fn new(name: &str, sha256: Digest) -> Self {
        Self { name: name.into(), digest: DigestSet { sha256 } }
    }
}

impl Envelope {
    pub fn sign(predicate_type: &str, subject: Vec<Subject>, predicate: &impl Serialize, key: &PrivateKey) -> Self {
        let statement = Statement {
            statement_type: STATEMENT_TYPE.into(),
            subject,
            predicate_type: predicate_type.into(),
            predicate,
        };
        let payload = serde_json::to_vec(&statement).expect("a statement has only string keys");
        let signature = Signature {
            keyid: key.public().id().to_string(),
            sig: BASE64_STANDARD.encode(key.sign(&signed_bytes(&payload))),
        };
        Self {
            payload_type: PAYLOAD_TYPE.into(),
            payload: BASE64_STANDARD.encode(payload),
            signatures: vec![signature],
        }
    }

    /// The digest of its statement, which is the same whoever signed it.
    pub fn digest(&self) -> Digest {
        Digest::of_bytes(&decode(&self.payload).unwrap_or_default())
    }

    /// `None` unless `key` signed it, and it is a statement of this type and shape.
    pub fn open<P: DeserializeOwned>(&self, predicate_type: &str, key: &PublicKey) -> Option<Statement<P>> {
        let payload = decode(&self.payload).filter(|_| self.payload_type == PAYLOAD_TYPE)?;
        let signed = signed_bytes(&payload);
        self.signatures
            .iter()
            .take(16)
            .find(|each| decode(&each.sig).is_some_and(|signature| key.has_signed(&signed, &signature)))?;
        let statement: Statement<P> = serde_json::from_value(parse_strict(&payload).ok()?).ok()?;
        (statement.statement_type == STATEMENT_TYPE && statement.predicate_type == predicate_type).then_some(statement)
    }

    /// What it says it is, before any signature has been checked.
    pub(crate) fn claimed_type(&self) -> String {
        let statement = decode(&self.payload)
            .and_then(|payload| serde_json::from_slice::<Statement<serde::de::IgnoredAny>>(&payload).ok());
        statement.map(|statement| statement.predicate_type).unwrap_or_default()
    }
}

/// DSSE's pre-authentication encoding, with lengths in bytes.
fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}

/// DSSE allows both alphabets.
fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD
        .decode(text)
        .or_else(|_| BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=').replace('-', "+").replace('_', "/")))
        .ok()
}
