//! Counts the tests that really ran, from a report in TAP or JUnit XML.

use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};
use readyproof_evidence_model::TestCounts;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Report {
    pub counts: TestCounts,
    /// Something broke outside an assertion, which JUnit tells apart from a failure.
    pub has_errors: bool,
}

/// How a `testcase` ended. A later one outweighs an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    Passed,
    Failed,
    NotCounted,
}

impl Report {
    /// `None` if it is not a finished report. `file_name` is that of the file under test.
    pub fn read(text: &str, file_name: &str) -> Option<Self> {
        let start = text.trim_start_matches('\u{FEFF}').trim_start();
        if start.starts_with("<?xml") || start.starts_with("<testsuite") {
            return Self::from_junit(start, file_name);
        }
        TestCounts::from_tap(text, file_name).map(|counts| Self { counts, has_errors: false })
    }

    /// The cases are counted, and not the totals that a suite claims.
    fn from_junit(text: &str, file_name: &str) -> Option<Self> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        let mut report = Self::default();
        let mut case = None;
        let mut depth = 0_usize;
        let mut roots = 0;
        loop {
            match reader.read_event().ok()? {
                // The reader would take a `<failure/>` after a stray `<` for a part of this tag.
                Event::Start(element) if element.contains(&b'<') => return None,
                Event::Start(element) => {
                    roots += usize::from(depth == 0);
                    depth += 1;
                    report.has_errors |= is_error(&element);
                    match (element.name().as_ref(), case) {
                        (b"testsuites" | b"testsuite", None) => {}
                        _ if depth == 1 => return None,
                        (b"testcase", Some(_)) => return None,
                        // Node reports a file that has no tests as one test that passed, named after the file.
                        (b"testcase", None) if attribute(&element, "name").ends_with(file_name) => {
                            case = Some(Ending::NotCounted);
                        }
                        (b"testcase", None) => case = Some(Ending::Passed),
                        (b"skipped" | b"error", Some(_)) => case = Some(Ending::NotCounted),
                        (b"failure" | b"flakyFailure", Some(_)) => case = case.max(Some(Ending::Failed)),
                        (b"failure", None) => report.has_errors = true,
                        _ => {}
                    }
                }
                Event::End(element) => {
                    depth = depth.checked_sub(1)?;
                    match case.take_if(|_| element.name().as_ref() == b"testcase") {
                        Some(Ending::Passed) => report.counts.passed += 1,
                        Some(Ending::Failed) => report.counts.failed += 1,
                        _ => {}
                    }
                }
                Event::Eof => return (depth == 0 && roots == 1).then_some(report),
                _ => {}
            }
        }
    }
}

fn is_error(element: &BytesStart) -> bool {
    let claims_errors = attribute(element, "errors").parse().is_ok_and(|count: u32| count > 0);
    claims_errors || matches!(element.name().as_ref(), b"error" | b"flakyError")
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let found = element.try_get_attribute(name).ok().flatten();
    let value = found.and_then(|found| found.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok());
    value.unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    fn read(text: &str) -> Option<(u32, u32, bool)> {
        Report::read(text, "candidate.mjs")
            .map(|Report { counts, has_errors }| (counts.passed, counts.failed, has_errors))
    }

    #[test]
    fn only_cases_that_ran_are_counted() {
        let cases = [
            ("", (0, 0, false)),
            ("<testcase/><testsuite><testcase><failure/></testcase></testsuite>", (1, 1, false)),
            ("<testcase><skipped/></testcase><testcase><skipped/><failure/></testcase>", (0, 0, false)),
            ("<testcase><flakyFailure/></testcase>", (0, 1, false)),
            ("<testcase/><testcase><failure/><error/></testcase>", (1, 0, true)),
            ("<testsuite errors='1'><testcase/></testsuite>", (1, 0, true)),
            ("<testsuite><failure/><testcase/></testsuite>", (1, 0, true)),
            ("<testcase name='/project/candidate.mjs'/>", (0, 0, false)),
            ("<testcase><system-out><![CDATA[<testcase/>\nok 1\n1..1\n]]></system-out></testcase>", (1, 0, false)),
        ];
        for (body, expected) in cases {
            let text = format!("\u{FEFF}<?xml version='1.0'?>\n<testsuites tests='9'>{body}</testsuites>\n");
            assert_eq!(read(&text), Some(expected), "{body}");
        }
    }

    #[test]
    fn a_report_is_counted_whole_or_not_at_all() {
        let whole = "<testsuite><testcase/><testcase><failure/></testcase></testsuite>";
        assert_eq!(read(whole), Some((1, 1, false)));
        for length in 0..whole.len() {
            assert_eq!(read(&whole[..length]), None, "{length}");
        }
        let others = [
            &whole.repeat(2),
            "<?xml version='1.0'?><html><testcase/></html>",
            "<testsuite><testcase><testcase/></testcase></testsuite>",
            "<testsuite><testcase></testsuite></testcase>",
            "<testsuite><testcase><a <failure/></testcase></testsuite>",
        ];
        for text in others {
            assert_eq!(read(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn nothing_around_a_failure_makes_a_clean_pass_of_it(
            pieces in vec(select(&[
                "<testcase/>", "<testcase>", "</testcase>", "<testsuite>", "</testsuite>", "<a b='", "'>", "<", "&", "é\0",
                "<system-out>", "</system-out>", "<failure/>",
            ][..]), 0..7),
        ) {
            let text = format!("<testsuite><testcase>{}</testcase></testsuite>", pieces.concat());
            let Some((passed, failed, has_errors)) = read(&text) else { return Ok(()) };
            prop_assert!((passed + failed) as usize <= text.matches("<testcase").count());
            prop_assert_eq!(failed > 0 || has_errors, text.contains("<failure/>"), "{}", text);
        }
    }
}
