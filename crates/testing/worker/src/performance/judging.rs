//! A pass counts only if readyproof has seen, for itself, checks that are about the expectation.

use std::sync::atomic::Ordering;

use readyproof_runner::{CheckRecord, Verdict};
use readyproof_steps::{Call, is_sought, literals_in};

use super::{Entry, Performance};
use crate::handover::ToolOutput;

impl Performance {
    /// `passes` has the claim on each expectation. The error lists all that is lacking.
    pub fn require_support(&self, passes: &[bool]) -> Result<(), String> {
        let entries = self.entries();
        let has_a_check = entries.iter().any(|entry| entry.check.is_some());
        let is_checked_pass = !self.terms.is_trusted && passes.iter().all(|passed| *passed);
        if self.packet.session.is_some()
            && !self.has_read_page.load(Ordering::SeqCst)
            && !has_a_check
            && !is_checked_pass
        {
            return Err("read the page before you report on it".into());
        }
        // A scenario that fails needs no proof, and the application may have kept the worker from making one.
        if !is_checked_pass {
            return Ok(());
        }
        if !entries.iter().any(Entry::did_something) {
            return Err("no step has been carried out".into());
        }
        let held: Vec<_> =
            entries.iter().filter(|entry| entry.problem.is_none()).map(|entry| self.filled(&entry.call)).collect();
        let mut lacking = Vec::new();
        for number in 1..=self.written.len() {
            lacking.extend(self.lack_of(number, &held));
        }
        for required in self.terms.required_checks.iter().filter(|required| !held.contains(&self.filled(required))) {
            lacking.push(format!("the recording's check has not held again: {required}"));
        }
        if lacking.is_empty() { Ok(()) } else { Err(self.redactor().redact(&lacking.join("; "))) }
    }

    /// The author's checks are counted on, since the pass stands only if they hold.
    fn lack_of(&self, number: usize, held: &[Call]) -> Option<String> {
        let authors: Vec<_> = self.handover.authors_checks().iter().map(|check| self.filled(check)).collect();
        let checks: Vec<_> = held.iter().chain(&authors).filter(|call| call.expectation == Some(number)).collect();
        if checks.is_empty() {
            return Some(format!(
                "no check of expectation {number} has held, so make one with `expectation: {number}`"
            ));
        }
        let sought: Vec<_> = checks.iter().flat_map(|check| check.sought()).collect();
        let mut unchecked = Vec::new();
        for literal in literals_in(&self.written[number - 1]) {
            let filled = self.handover.with_values(&literal).unwrap_or_default();
            let is_secret = filled == literal && self.handover.is_secret_name(&literal);
            if !is_secret && !is_sought(&filled, &sought) {
                unchecked.push(format!("`{filled}`"));
            }
        }
        if unchecked.is_empty() {
            None
        } else {
            Some(format!("no check of expectation {number} looks for {}", unchecked.join(" or ")))
        }
    }

    /// Makes the author's checks, which have the last word, and gives each expectation's verdict.
    pub async fn verdicts(&self, passes: &[bool]) -> Vec<Verdict> {
        let mut verdicts = self.verdicts_so_far(passes);
        for (index, call) in self.handover.authors_checks().iter().enumerate() {
            let result = self.handover.make_authors_check(index).await.map(ToolOutput::Text);
            let number = call.expectation.unwrap_or(1);
            if call.can_check() || result.is_err() {
                let record = self.record_check(call, number, self.page_for(call).as_ref(), &result).await;
                verdicts[number - 1].passed &= record.held;
                verdicts[number - 1].checks.push(CheckRecord { is_authors: true, ..record });
            }
        }
        verdicts
    }

    /// For a replay that ends at a check of expectation `failed`. `unmade` are its calls after that one.
    pub fn verdicts_after_failure(&self, failed: usize, unmade: &[Call]) -> Vec<Verdict> {
        let authors = self.handover.authors_checks();
        let mut verdicts = self.verdicts_so_far(&vec![false; self.written.len()]);
        for (number, verdict) in (1..).zip(&mut verdicts).filter(|(number, _)| *number != failed) {
            let has_more_checks = unmade.iter().chain(&authors).any(|call| call.expectation == Some(number));
            verdict.is_unreached = has_more_checks || verdict.checks.is_empty();
            verdict.passed = !verdict.is_unreached;
        }
        verdicts
    }

    /// With the checks that were made through its tools.
    fn verdicts_so_far(&self, passes: &[bool]) -> Vec<Verdict> {
        let entries = self.entries.lock();
        let verdict = |(number, (expectation, passed)): (usize, (&String, &bool))| {
            let own = entries.iter().filter(|entry| entry.call.expectation == Some(number));
            Verdict {
                expectation: expectation.clone(),
                passed: *passed,
                is_unreached: false,
                checks: own.filter_map(|entry| entry.check.clone()).collect(),
            }
        };
        (1..).zip(self.packet.expectations.iter().zip(passes)).map(verdict).collect()
    }
}
