//! Everything that is signed is an in-toto statement in a DSSE envelope.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use readyproof_json::{Digest, parse_strict};
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use ts_rs::TS;

use crate::keys::{PrivateKey, PublicKey};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
/// Checking a signature is slow, so any more in one envelope are ignored.
const MAX_SIGNATURES: usize = 16;

#[derive(Clone, Deserialize, Serialize, TS)]
#[serde(rename_all = "camelCase", expecting = "a DSSE envelope")]
pub struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Clone, Deserialize, Serialize, TS)]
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
        if self.payload_type != PAYLOAD_TYPE {
            return None;
        }
        let payload = decode(&self.payload)?;
        if !self.is_signed_by(key, &payload) {
            return None;
        }
        let json = parse_strict(&payload).ok()?;
        let statement: Statement<P> = serde_json::from_value(json).ok()?;
        if statement.statement_type != STATEMENT_TYPE || statement.predicate_type != predicate_type {
            return None;
        }
        Some(statement)
    }

    /// The predicate type that it claims to have. No signature is checked.
    pub(crate) fn claimed_type(&self) -> Option<String> {
        Some(self.claimed::<IgnoredAny>()?.predicate_type)
    }

    /// The digests of what it claims to be about. No signature is checked.
    pub fn claimed_subjects(&self) -> Vec<Digest> {
        let subjects = self.claimed::<IgnoredAny>().map(|statement| statement.subject).unwrap_or_default();
        subjects.iter().map(|subject| subject.digest.sha256).collect()
    }

    pub(crate) fn claimed<P: DeserializeOwned>(&self) -> Option<Statement<P>> {
        serde_json::from_slice(&decode(&self.payload)?).ok()
    }

    fn is_signed_by(&self, key: &PublicKey, payload: &[u8]) -> bool {
        let signed = signed_bytes(payload);
        let mut signatures = self.signatures.iter().take(MAX_SIGNATURES).filter_map(|each| decode(&each.sig));
        signatures.any(|signature| key.has_signed(&signed, &signature))
    }
}

/// DSSE's pre-authentication encoding, with lengths in bytes.
fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}

/// DSSE allows both the standard and the URL-safe alphabet.
fn decode(text: &str) -> Option<Vec<u8>> {
    if let Ok(bytes) = BASE64_STANDARD.decode(text) {
        return Some(bytes);
    }
    let standard = text.trim_end_matches('=').replace('-', "+").replace('_', "/");
    BASE64_STANDARD_NO_PAD.decode(standard).ok()
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_URL_SAFE, BASE64_URL_SAFE_NO_PAD};
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::examples::{cases, key_of};

    const NOTE: &str = "urn:example:note";

    fn note(text: &str) -> Envelope {
        Envelope::sign(NOTE, Vec::new(), &text, &key_of("dana"))
    }

    fn opens(envelope: &Envelope) -> bool {
        envelope.open::<Value>(NOTE, &key_of("dana").public()).is_some()
    }

    /// A true signature over a statement that `Envelope::sign` would never write.
    fn signed_statement(statement_type: &str, predicate: &str) -> Envelope {
        let text =
            format!(r#"{{"_type":"{statement_type}","subject":[],"predicateType":"{NOTE}","predicate":{predicate}}}"#);
        let sig = BASE64_STANDARD.encode(key_of("dana").sign(&signed_bytes(text.as_bytes())));
        let signatures = vec![Signature { keyid: String::new(), sig }];
        Envelope { payload_type: PAYLOAD_TYPE.into(), payload: BASE64_STANDARD.encode(text), signatures }
    }

    #[test]
    fn lengths_are_signed_in_bytes() {
        assert_eq!(signed_bytes("é".as_bytes()), "DSSEv1 28 application/vnd.in-toto+json 2 é".as_bytes());
    }

    #[test]
    fn it_opens_only_with_its_own_key_and_types() {
        assert!(opens(&note("a")));
        assert!(note("a").open::<Value>(NOTE, &key_of("other").public()).is_none());
        assert!(note("a").open::<Value>("urn:example:other", &key_of("dana").public()).is_none());
        assert!(!opens(&Envelope { payload_type: "application/json".into(), ..note("a") }));
        assert!(!opens(&Envelope { signatures: Vec::new(), ..note("a") }));
        assert!(!opens(&signed_statement("https://in-toto.io/Statement/v0.1", "1")));
    }

    #[test]
    fn a_signed_statement_with_two_meanings_does_not_open() {
        assert!(opens(&signed_statement(STATEMENT_TYPE, r#"{"a":1}"#)));
        assert!(!opens(&signed_statement(STATEMENT_TYPE, r#"{"a":1,"a":2}"#)));
        assert!(!opens(&signed_statement(STATEMENT_TYPE, "9007199254740993")));
    }

    #[test]
    fn only_the_first_signatures_are_tried() {
        let mut envelope = note("a");
        let junk = Signature { keyid: String::new(), sig: "AA==".into() };
        envelope.signatures.splice(0..0, vec![junk.clone(); MAX_SIGNATURES - 1]);
        assert!(opens(&envelope));
        envelope.signatures.insert(0, junk);
        assert!(!opens(&envelope));
    }

    proptest! {
        #![proptest_config(cases(16))]

        #[test]
        fn a_signature_covers_only_its_own_statement(text in ".{0,40}", addition: char) {
            let envelope = note(&text);
            let changed = Envelope { payload: note(&format!("{text}{addition}")).payload, ..envelope.clone() };
            prop_assert!(opens(&envelope));
            prop_assert!(!opens(&changed));
            prop_assert_ne!(changed.digest(), envelope.digest());
        }

        #[test]
        fn every_form_of_base64_is_read(bytes: Vec<u8>) {
            for engine in [BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE, BASE64_URL_SAFE_NO_PAD] {
                prop_assert_eq!(decode(&engine.encode(&bytes)), Some(bytes.clone()));
            }
        }
    }
}
