//! Writes a run's evidence and report to its destination folders.
//!
//! Paths below a destination are made of the run's id and digests, never of catalog text.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use readyproof_catalog::PlannedTest;
use tokio::fs;

use crate::{
    attempt::Attempt,
    report::{EvidenceRecord, RunRecord, RunReport},
    run::new_id,
};

pub(crate) struct Delivery {
    base: PathBuf,
    failed: Mutex<BTreeSet<String>>,
}

impl Delivery {
    pub fn new(base: &Path) -> Self {
        Self { base: base.into(), failed: Mutex::default() }
    }

    pub async fn evidence(&self, attempt: &Attempt<'_>, record: &EvidenceRecord, bytes: &[u8]) {
        let name = format!("{}.{}", record.sha256, extension(&record.media_type));
        for destination in attempt.test.destinations {
            self.deliver(destination, &attempt.packet.run_id, &name, bytes).await;
        }
    }

    /// Gives each destination the report on the tests that name it, and returns the whole report.
    pub async fn finish(&self, record: &RunRecord<'_>) -> RunReport {
        let destinations: BTreeSet<_> = record.tests.iter().flat_map(|test| test.test.destinations).collect();
        loop {
            let undelivered = self.undelivered();
            for &destination in &destinations {
                let is_listed = |test: &PlannedTest| test.destinations.contains(destination);
                let report = serde_json::to_vec_pretty(&record.report(undelivered.clone(), is_listed))
                    .expect("a report has only string keys");
                self.deliver(destination, &record.run_id, "report.json", &report).await;
            }
            // A new failure makes the reports just written untrue, so they are written again.
            if self.undelivered() == undelivered {
                return record.report(undelivered, |_| true);
            }
        }
    }

    fn undelivered(&self) -> Vec<String> {
        self.failed.lock().iter().cloned().collect()
    }

    async fn deliver(&self, destination: &str, run_id: &str, name: &str, bytes: &[u8]) {
        if write_whole(&self.base.join(destination).join(run_id), name, bytes).await.is_err() {
            self.failed.lock().insert(destination.into());
        }
    }
}

/// A reader finds the whole file or none of it.
async fn write_whole(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let partial = folder.join(format!(".{}.partial", new_id()));
    fs::create_dir_all(folder).await?;
    fs::write(&partial, bytes).await?;
    fs::rename(partial, folder.join(name)).await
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
