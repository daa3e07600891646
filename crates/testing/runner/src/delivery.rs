//! Writes a run's evidence and report to its destination folders.
//!
//! Paths below a destination are made of the run's id and digests, never of catalog text.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use readyproof_catalog::PlannedTest;
use readyproof_files::{Readers, write_whole};
use tokio::task::spawn_blocking;

use crate::{
    outcome::EvidenceRecord,
    record::{RunRecord, TestRecord},
    report::{RunReport, TestReport},
};

pub(crate) struct Delivery {
    base: PathBuf,
    run_id: String,
    failed: Mutex<BTreeSet<String>>,
}

impl Delivery {
    pub fn new(base: &Path, run_id: &str) -> Self {
        Self { base: base.into(), run_id: run_id.into(), failed: Mutex::default() }
    }

    pub async fn evidence(&self, test: &PlannedTest<'_>, record: &EvidenceRecord, bytes: &[u8]) {
        let name = format!("{}.{}", record.sha256, extension(&record.media_type));
        for destination in test.destinations {
            self.deliver(destination, &name, bytes.into()).await;
        }
    }

    /// Gives each destination the report on the tests that name it, and returns the whole report.
    /// `ok` speaks of the whole run in each.
    pub async fn finish(&self, record: &RunRecord<'_>) -> RunReport {
        let mut destinations = BTreeMap::<&String, Vec<&TestRecord>>::new();
        for test in &record.tests {
            for destination in BTreeSet::from_iter(test.test.destinations) {
                destinations.entry(destination).or_default().push(test);
            }
        }
        loop {
            let mut report = RunReport::new(record, self.undelivered());
            let all_tests = std::mem::take(&mut report.tests);
            for (destination, tests) in &destinations {
                report.tests = tests.iter().copied().map(TestReport::from).collect();
                let json = serde_json::to_vec_pretty(&report).expect("a report has only string keys");
                self.deliver(destination, "report.json", json).await;
            }
            // A new failure makes the reports just written untrue, so they are written again.
            if self.undelivered() == report.undelivered {
                return RunReport { tests: all_tests, ..report };
            }
        }
    }

    fn undelivered(&self) -> Vec<String> {
        self.failed.lock().iter().cloned().collect()
    }

    async fn deliver(&self, destination: &str, name: &str, bytes: Vec<u8>) {
        let path = self.base.join(destination).join(&self.run_id).join(name);
        if !matches!(spawn_blocking(move || write_whole(&path, &bytes, Readers::Owner)).await, Ok(Ok(()))) {
            self.failed.lock().insert(destination.into());
        }
    }
}

fn extension(media_type: &str) -> &'static str {
    match media_type.split(';').next() {
        Some("image/png") => "png",
        Some("image/jpeg") => "jpg",
        Some("application/json") => "json",
        Some("text/plain") => "txt",
        _ => "bin",
    }
}
