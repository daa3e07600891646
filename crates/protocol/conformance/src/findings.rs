//! What one cell has found so far.

use std::collections::HashSet;

use readyproof_protocol_verify::Rule;

use crate::{duty::Duty, result::Failure};

pub struct Findings<'a> {
    pub failures: Vec<Failure>,
    /// The duties that a scenario or a probe has put to the test.
    pub shown: HashSet<Duty>,
    /// Whether every scenario was carried out and verified.
    pub is_verified: bool,
    broken: HashSet<Duty>,
    /// Called as soon as a duty is first found broken.
    announce: &'a (dyn Fn(Duty) + Sync),
}

impl<'a> Findings<'a> {
    pub fn new(announce: &'a (dyn Fn(Duty) + Sync)) -> Self {
        Self { failures: Vec::new(), shown: HashSet::new(), is_verified: false, broken: HashSet::new(), announce }
    }

    pub fn add(&mut self, failure: Failure) {
        if self.broken.insert(failure.duty) {
            (self.announce)(failure.duty);
        }
        self.failures.push(failure);
    }

    pub fn fail(&mut self, duty: Duty, rule: Rule, message: impl Into<String>, timeline: Vec<String>) {
        self.add(Failure { duty, scenario: None, rule, message: message.into(), timeline });
    }

    /// Records what a probe saw. `fault` is reported unless the duty `is_kept`.
    pub fn probed(&mut self, duty: Duty, is_kept: bool, fault: impl Into<String>) {
        self.shown.insert(duty);
        if !is_kept {
            self.fail(duty, Rule::Probe, fault, Vec::new());
        }
    }
}
