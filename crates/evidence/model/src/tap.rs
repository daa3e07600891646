//! Counts the tests that really ran, from TAP output.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TestCounts {
    pub passed: u32,
    pub failed: u32,
}

impl TestCounts {
    /// `None` if the output is not a finished TAP stream. Skipped tests and suites do not count, and
    /// nor does a point named after `file`: Node reports a file with no tests as one that passed.
    pub fn from_tap(output: &str, file: &str) -> Option<Self> {
        let (mut points, mut planned, mut top_level) = (Vec::new(), None, 0);
        for line in output.lines() {
            let text = line.trim();
            let point = ["ok", "not ok"].into_iter().find_map(|word| {
                Some((word == "ok", text.strip_prefix(word).filter(|rest| rest.is_empty() || rest.starts_with(' '))?))
            });
            if let Some((is_ok, description)) = point {
                let directive =
                    description.split_once(" # ").map(|(_, directive)| directive.to_lowercase()).unwrap_or_default();
                let counts =
                    !directive.starts_with("skip") && !directive.starts_with("todo") && !description.ends_with(file);
                points.push(counts.then_some(is_ok));
                top_level += usize::from(!line.starts_with(' '));
            } else if text == "type: 'suite'" {
                points.last_mut().map(Option::take);
            } else if text.starts_with("Bail out!") {
                return None;
            } else if let Some(count) = line.strip_prefix("1..") {
                planned = count.split(' ').next().and_then(|count| count.parse().ok());
            }
        }
        let count = |outcome| points.iter().filter(|point| **point == Some(outcome)).count() as u32;
        (planned == Some(top_level)).then(|| Self { passed: count(true), failed: count(false) })
    }

    pub fn executed(self) -> u32 {
        self.passed + self.failed
    }
}
