//! One test case, as a file gives it.

#[derive(Default)]
pub(in crate::files) struct Case {
    pub line: usize,
    /// Tells it from the other cases of its file, if there are any.
    pub slug: Option<String>,
    /// As the case itself gives it, such as `TC-01`.
    pub id: Option<String>,
    pub title: Option<String>,
    pub prerequisites: Vec<String>,
    pub steps: Vec<String>,
    pub expectations: Vec<String>,
}

impl Case {
    /// The number is the one that the worker sees beside the step.
    pub(super) fn expect_after_last_step(&mut self, expectation: &str) {
        self.expectations.push(match self.steps.len() {
            0 => expectation.into(),
            number => format!("After step {number}: {expectation}"),
        });
    }
}
