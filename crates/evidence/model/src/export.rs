//! An export is one envelope to a line: the owner's statements, decisions, one record and at most one
//! review. One that is made for a reviewer has a line for each artifact too.

use std::collections::{HashMap, HashSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_json::{Digest, parse_strict};
use serde::{Deserialize, Serialize};

use crate::{
    decision::{DECISION, Decision},
    envelope::Envelope,
    keys::PublicKey,
    principals::{ENROLMENT, Principals},
    record::REVIEW,
    verified::Verified,
    withdrawal::WITHDRAWAL,
};

/// What an authentic export holds.
pub struct Exported {
    pub verified: Verified,
    pub principals: Principals,
    /// Each is one of the record's artifacts. Some or all of those may be absent.
    pub files: HashMap<Digest, Vec<u8>>,
}

/// The line for an artifact. It needs no signature, since the record has its digest.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ExportedFile {
    artifact_base64: String,
}

impl ExportedFile {
    pub fn new(bytes: &[u8]) -> Self {
        Self { artifact_base64: BASE64_STANDARD.encode(bytes) }
    }
}

/// An export's lines, sorted by what they claim to be.
#[derive(Default)]
struct Export {
    statements: Vec<Envelope>,
    decisions: Vec<Envelope>,
    records: Vec<Envelope>,
    reviews: Vec<Envelope>,
    files: HashMap<Digest, Vec<u8>>,
}

/// `registry` is the reader's own copy, which may know of withdrawals that the export lacks.
pub fn verify_export(text: &str, root: PublicKey, registry: Vec<Envelope>) -> Result<Exported, String> {
    let export = Export::parse(text)?;
    if export.records.len() != 1 || export.reviews.len() > 1 {
        return Err("an export has one record, and at most one review".into());
    }
    let mut principals = Principals::verify(export.statements, root)?;
    for statement in registry {
        principals.merge(statement).map_err(|problem| format!("an entry of the registry: {problem}"))?;
    }
    let verified = Verified::new(&export.records[0], export.reviews.first(), &principals)?;
    let artifacts: HashSet<_> = verified.record.artifacts.iter().map(|artifact| artifact.sha256).collect();
    if !export.files.keys().all(|digest| artifacts.contains(digest)) {
        return Err("a file in the export is not one of the record's artifacts".into());
    }

    // Other verifiers read the decisions from their own lines, so those must be the record's too.
    let recorded: HashSet<_> = verified.record.admissions.iter().map(|admission| admission.decision.digest()).collect();
    for decision in &export.decisions {
        if !recorded.contains(&decision.digest()) || Decision::open(decision, &principals).is_none() {
            return Err("a decision in the export is not one of the record's".into());
        }
    }
    Ok(Exported { verified, principals, files: export.files })
}

impl Export {
    fn parse(text: &str) -> Result<Self, String> {
        let mut export = Self::default();
        for (number, line) in (1..).zip(text.lines()) {
            if line.trim().is_empty() {
                continue;
            }
            if let Ok(ExportedFile { artifact_base64 }) = serde_json::from_str(line) {
                let bytes =
                    BASE64_STANDARD.decode(artifact_base64).map_err(|error| format!("line {number}: {error}"))?;
                export.files.insert(Digest::of_bytes(&bytes), bytes);
                continue;
            }
            let envelope = parse_strict(line.as_bytes())
                .and_then(serde_json::from_value::<Envelope>)
                .map_err(|error| format!("line {number} is not a DSSE envelope: {error}"))?;
            match envelope.claimed_type().as_deref() {
                Some(ENROLMENT | WITHDRAWAL) => export.statements.push(envelope),
                Some(DECISION) => export.decisions.push(envelope),
                Some(REVIEW) => export.reviews.push(envelope),
                _ => export.records.push(envelope),
            }
        }
        Ok(export)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        bundle::Status,
        decision::Request,
        examples::{approval_of, cases, decided_by, key_of, principals, record, request},
    };

    /// Three enrolments, the decision, the record and its approval.
    fn envelopes() -> Vec<Envelope> {
        let record = record().sign(&key_of("agent"));
        let review = approval_of(&record).sign(&key_of("dana"));
        let mut envelopes: Vec<_> = principals().enrolments().into_iter().cloned().collect();
        envelopes.extend([decided_by("authority", request()), record, review]);
        envelopes
    }

    fn status_of(envelopes: &[Envelope]) -> Option<Status> {
        let text: String = envelopes.iter().map(|each| serde_json::to_string(each).unwrap() + "\n\n").collect();
        verify_export(&text, key_of("owner").public(), Vec::new()).ok().map(|exported| exported.verified.status)
    }

    #[test]
    fn nothing_can_be_added_to_an_export() {
        let additions = [
            envelopes()[4].clone(),
            envelopes()[5].clone(),
            decided_by("authority", Request { sequence: 2, ..request() }),
            decided_by("agent", request()),
        ];
        for (index, addition) in additions.into_iter().enumerate() {
            assert_eq!(status_of(&[envelopes(), vec![addition]].concat()), None, "addition {index}");
        }
    }

    #[test]
    fn only_the_copy_of_the_decision_and_the_review_can_be_left_out() {
        let expected = [None, None, None, Some(Status::Approved), None, Some(Status::HeldForHumanReview)];
        for (index, status) in expected.into_iter().enumerate() {
            let mut envelopes = envelopes();
            envelopes.remove(index);
            assert_eq!(status_of(&envelopes), status, "without line {index}");
        }
    }

    proptest! {
        #![proptest_config(cases(4))]

        #[test]
        fn the_order_of_lines_does_not_matter(order in Just(vec![0, 1, 2, 3, 4, 5]).prop_shuffle()) {
            let envelopes = envelopes();
            let shuffled: Vec<_> = order.into_iter().map(|index: usize| envelopes[index].clone()).collect();
            prop_assert_eq!(status_of(&shuffled), Some(Status::Approved));
        }
    }
}
