//! Remembers what does not work in this run, so that no scenario waits for what another has seen fail.

use std::collections::HashMap;

use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stage {
    Making,
    Removing,
    SigningIn,
    /// A scenario's own hooks come before its probes, so one failure may be that scenario's alone.
    Probing,
}

#[derive(Default)]
struct Record {
    has_worked: bool,
    failed_in: Vec<String>,
}

#[derive(Default)]
pub struct Health(Mutex<HashMap<(String, Stage), Record>>);

impl Health {
    pub fn note(&self, need: &str, stage: Stage, test_id: &str, has_worked: bool) {
        let mut records = self.0.lock();
        let record = records.entry((need.into(), stage)).or_default();
        record.has_worked |= has_worked;
        if !has_worked && record.failed_in.len() < 2 && !record.failed_in.iter().any(|each| each == test_id) {
            record.failed_in.push(test_id.into());
        }
    }

    /// The scenario in which it first failed, if it has never worked and is not worth trying again.
    pub fn broken_since(&self, need: &str, stage: Stage) -> Option<String> {
        let records = self.0.lock();
        let record = records.get(&(need.into(), stage))?;
        let failures_needed = if stage == Stage::Probing { 2 } else { 1 };
        (!record.has_worked && record.failed_in.len() >= failures_needed).then(|| record.failed_in[0].clone())
    }
}
