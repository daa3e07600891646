//! An export is one envelope to a line: enrolments, decisions, one record and at most one review.

use std::collections::HashSet;

use readyproof_json::parse_strict;

use crate::{
    decision::{DECISION, Decision},
    envelope::Envelope,
    keys::PublicKey,
    principals::{ENROLMENT, Principals},
    record::REVIEW,
    verified::Verified,
};

/// An export's envelopes, sorted by what they claim to be.
#[derive(Default)]
struct Export {
    enrolments: Vec<Envelope>,
    decisions: Vec<Envelope>,
    records: Vec<Envelope>,
    reviews: Vec<Envelope>,
}

pub fn verify_export(text: &str, root: PublicKey) -> Result<Verified, String> {
    let export = Export::parse(text)?;
    if export.records.len() != 1 || export.reviews.len() > 1 {
        return Err("an export has one record, and at most one review".into());
    }
    let principals = Principals::verify(export.enrolments, root)?;
    let verified = Verified::new(&export.records[0], export.reviews.first(), &principals)?;

    // Other verifiers read the decisions from their own lines, so those must be the record's too.
    let recorded: HashSet<_> = verified.record.admissions.iter().map(|admission| admission.decision.digest()).collect();
    for decision in &export.decisions {
        if !recorded.contains(&decision.digest()) || Decision::open(decision, &principals).is_none() {
            return Err("a decision in the export is not one of the record's".into());
        }
    }
    Ok(verified)
}

impl Export {
    fn parse(text: &str) -> Result<Self, String> {
        let mut export = Self::default();
        for (number, line) in (1..).zip(text.lines()) {
            if line.trim().is_empty() {
                continue;
            }
            let envelope = parse_strict(line.as_bytes())
                .and_then(serde_json::from_value::<Envelope>)
                .map_err(|error| format!("line {number} is not a DSSE envelope: {error}"))?;
            match envelope.claimed_type().as_deref() {
                Some(ENROLMENT) => export.enrolments.push(envelope),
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
        verify_export(&text, key_of("owner").public()).ok().map(|verified| verified.status)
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
