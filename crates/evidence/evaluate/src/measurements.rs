//! What the runs of a candidate showed, and which of the checks that passes.

use readyproof_evidence_model::TestCounts;
use readyproof_exec::Traffic;

pub struct Measurements {
    pub original: TestRun,
    pub repeats: Vec<TestRun>,
    pub mutant: TestRun,
    pub has_passed_security: bool,
}

/// One run of the candidate's command.
#[derive(Clone, Copy)]
pub struct TestRun {
    /// `None` if it gave no finished report, or one with errors.
    pub reported: Option<TestCounts>,
    pub has_exited_zero: bool,
    pub traffic: Traffic,
}

impl Measurements {
    pub fn tests_executed(&self) -> u32 {
        self.original.counts().map_or(0, TestCounts::executed)
    }

    pub fn has_original_passed(&self) -> bool {
        self.original.has_passed()
    }

    /// A repeat must pass with as many tests as the original.
    pub fn repeats_passed(&self) -> u32 {
        let is_like_original = |repeat: &&TestRun| repeat.has_passed() && repeat.counts() == self.original.counts();
        self.repeats.iter().filter(is_like_original).count() as u32
    }

    /// Only a test that ran and failed kills the mutant. A crash does not, nor does a server that is down.
    pub fn is_mutant_killed(&self) -> bool {
        let Some(counts) = self.mutant.counts() else { return false };
        self.has_original_passed()
            && counts.failed > 0
            && counts.executed() == self.tests_executed()
            && self.was_mutant_reached()
    }

    /// A candidate that needed no network for the original needs none for the mutant either.
    fn was_mutant_reached(&self) -> bool {
        let needs_network = self.original.traffic.reached > 0;
        let traffic = self.mutant.traffic;
        traffic.unanswered == 0 && (traffic.reached > 0 || !needs_network)
    }
}

impl TestRun {
    /// The counts are believed only if the exit code agrees with them.
    fn counts(&self) -> Option<TestCounts> {
        self.reported.filter(|counts| (counts.failed == 0) == self.has_exited_zero)
    }

    fn has_passed(&self) -> bool {
        self.counts().is_some_and(|counts| counts.passed > 0 && counts.failed == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OFFLINE: Traffic = Traffic { reached: 0, unanswered: 0 };

    /// It reached its server, and its exit code agrees with its counts.
    fn run(passed: u32, failed: u32) -> TestRun {
        let traffic = Traffic { reached: 1, unanswered: 0 };
        TestRun { reported: Some(TestCounts { passed, failed }), has_exited_zero: failed == 0, traffic }
    }

    fn measured(original: TestRun, mutant: TestRun) -> Measurements {
        Measurements { original, repeats: vec![original; 3], mutant, has_passed_security: true }
    }

    #[test]
    fn nothing_counts_unless_the_original_ran_a_test_and_passed() {
        let originals = [
            run(0, 0),
            run(1, 1),
            TestRun { has_exited_zero: false, ..run(2, 0) },
            TestRun { has_exited_zero: true, ..run(1, 1) },
            TestRun { reported: None, ..run(2, 0) },
        ];
        for (index, original) in originals.into_iter().enumerate() {
            let measured = measured(original, run(1, 1));
            let checks = (measured.has_original_passed(), measured.repeats_passed(), measured.is_mutant_killed());
            assert_eq!(checks, (false, 0, false), "case {index}");
        }
    }

    #[test]
    fn a_repeat_must_do_what_the_original_did() {
        let repeats = vec![run(2, 0), run(1, 0), run(1, 1)];
        assert_eq!(Measurements { repeats, ..measured(run(2, 0), run(1, 1)) }.repeats_passed(), 1);
    }

    #[test]
    fn only_a_failing_test_kills_the_mutant() {
        let cases = [
            ("a test fails", run(1, 1), true),
            ("every test passes", run(2, 0), false),
            ("fewer tests run", run(0, 1), false),
            ("it crashes", TestRun { reported: None, ..run(1, 1) }, false),
            ("it exits 0", TestRun { has_exited_zero: true, ..run(1, 1) }, false),
            ("it never connects", TestRun { traffic: OFFLINE, ..run(1, 1) }, false),
            ("a server is down", TestRun { traffic: Traffic { reached: 1, unanswered: 1 }, ..run(1, 1) }, false),
        ];
        for (name, mutant, is_killed) in cases {
            assert_eq!(measured(run(2, 0), mutant).is_mutant_killed(), is_killed, "{name}");
        }
        let offline = |run| TestRun { traffic: OFFLINE, ..run };
        assert!(measured(offline(run(2, 0)), offline(run(1, 1))).is_mutant_killed());
    }
}
