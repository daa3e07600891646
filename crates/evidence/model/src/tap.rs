//! Counts the tests that really ran, from TAP output.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TestCounts {
    pub passed: u32,
    pub failed: u32,
}

/// What an `ok` or `not ok` line stands for.
#[derive(Clone, Copy, PartialEq)]
enum TestPoint {
    Passed,
    Failed,
    /// A skipped or to-do test, a suite, or the file itself.
    NotCounted,
}

impl TestCounts {
    /// `None` if the output is not a finished TAP stream. `file_name` is that of the file under test.
    pub fn from_tap(output: &str, file_name: &str) -> Option<Self> {
        let mut points = Vec::new();
        let mut top_level_points = 0;
        let mut planned: Option<usize> = None;
        for line in output.lines() {
            let text = line.trim();
            if let Some(point) = TestPoint::parse(text, file_name) {
                points.push(point);
                if !line.starts_with(' ') {
                    top_level_points += 1;
                }
            } else if text == "type: 'suite'" {
                // Node says so in the details below a suite's point.
                if let Some(suite) = points.last_mut() {
                    *suite = TestPoint::NotCounted;
                }
            } else if text.starts_with("Bail out!") {
                return None;
            } else if let Some(plan) = line.strip_prefix("1..") {
                planned = plan.split(' ').next().and_then(|count| count.parse().ok());
            }
        }
        if planned != Some(top_level_points) {
            return None;
        }
        let count = |wanted| points.iter().filter(|point| **point == wanted).count() as u32;
        Some(Self { passed: count(TestPoint::Passed), failed: count(TestPoint::Failed) })
    }

    pub fn executed(self) -> u32 {
        self.passed + self.failed
    }
}

impl TestPoint {
    fn parse(line: &str, file_name: &str) -> Option<Self> {
        let (point, description) = match line.strip_prefix("not ok") {
            Some(description) => (Self::Failed, description),
            None => (Self::Passed, line.strip_prefix("ok")?),
        };
        if !description.is_empty() && !description.starts_with(' ') {
            return None;
        }
        // Node reports a file that has no tests as one test that passed, named after the file.
        if is_skipped_or_to_do(description) || description.ends_with(file_name) {
            return Some(Self::NotCounted);
        }
        Some(point)
    }
}

fn is_skipped_or_to_do(description: &str) -> bool {
    let Some((_, directive)) = description.split_once(" # ") else { return false };
    let directive = directive.to_lowercase();
    directive.starts_with("skip") || directive.starts_with("todo")
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::Index};

    use super::*;
    use crate::examples::cases;

    fn counts(output: &str) -> Option<(u32, u32)> {
        TestCounts::from_tap(output, "candidate.mjs").map(|counts| (counts.passed, counts.failed))
    }

    #[test]
    fn only_tests_that_ran_are_counted() {
        let cases = [
            ("ok 1 - a\nnot ok 2 - b\n1..2", Some((1, 1))),
            ("1..1\r\nok\r\n", Some((1, 0))),
            ("1..0 # no tests", Some((0, 0))),
            ("ok 1 - a # SKIP\nok 2 # skipped\nnot ok 3 - c # TODO later\n1..3", Some((0, 0))),
            ("ok 1 - a # time=3ms\n1..1", Some((1, 0))),
            ("ok 1 - /project/candidate.mjs\n1..1", Some((0, 0))),
            ("    ok 1 - a\n    1..1\nok 1 - all\n  ---\n  type: 'suite'\n  ...\n1..1", Some((1, 0))),
            ("okay\n# ok 1\nnot okay\n1..0", Some((0, 0))),
            ("", None),
            ("ok 1 - a", None),
            ("ok 1 - a\n1..2", None),
            ("ok 1 - a\nok 2 - b\n1..1", None),
            ("ok 1 - a\n    1..1", None),
            ("1..1\nok 1 - a\nBail out! no database", None),
        ];
        for (output, expected) in cases {
            assert_eq!(counts(output), expected, "{output}");
        }
    }

    proptest! {
        #![proptest_config(cases(128))]

        #[test]
        fn a_stream_is_counted_whole_or_not_at_all(
            tests in proptest::collection::vec((any::<bool>(), "[a-z]{1,8}"), 1..20),
            cut: Index,
        ) {
            let mut lines = vec![format!("1..{}", tests.len())];
            for (has_passed, name) in &tests {
                lines.push(format!("{} - {name}", if *has_passed { "ok" } else { "not ok" }));
            }
            let passed = tests.iter().filter(|(has_passed, _)| *has_passed).count() as u32;
            prop_assert_eq!(counts(&lines.join("\n")), Some((passed, tests.len() as u32 - passed)));
            prop_assert_eq!(counts(&lines[..cut.index(lines.len())].join("\n")), None);
        }
    }
}
