//! The refusals that more than one pass can make.

use readyproof_files::LineError;

/// What the cases of a file share is copied into each, so a small file could otherwise fill the memory.
pub(in crate::files) const MAX_SHARED_BYTES: usize = 16 << 20;

pub(in crate::files) fn too_much_shared(line: usize) -> LineError {
    let limit = MAX_SHARED_BYTES >> 20;
    LineError::new(line, format!("what these cases share comes to over {limit} MiB once each has it; split the file"))
}

pub(super) fn no_steps(line: usize) -> LineError {
    LineError::new(line, "this test has no steps; list them under a `## Steps` heading")
}

pub(super) fn unknown_heading(line: usize, name: &str) -> LineError {
    LineError::new(line, format!("unknown heading `{name}`; use Prerequisites, Steps, Expectations or Notes"))
}

pub(super) fn second_steps(line: usize) -> LineError {
    let problem = "a second list of steps starts here, which could be another test case; \
                   give each case a heading of its own, or join the lists";
    LineError::new(line, problem)
}

pub(super) fn unclear_result(line: usize) -> LineError {
    let problem = "the test has no expectations, and this could be an expected or the actual result; \
                   start a line with `Expected Result:` or `Actual Result:`";
    LineError::new(line, problem)
}
