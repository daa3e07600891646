//! Evaluates a candidate test by running it: the original, three repeats, a mutant that it must
//! fail against, and a security check. Each run has only a copy of the inputs, the installed tools, and
//! what the grant gives.
//!
//! Whether it may run, and where its record goes, is left to the ledger.

mod evaluation;
mod inputs;
mod measurements;
mod outcome;
mod report;
mod steps;
mod task_file;
mod tools;
mod workspace;

pub use evaluation::{EvaluateOptions, evaluate};
pub use outcome::{EvaluationOutcome, EvaluationResult};
