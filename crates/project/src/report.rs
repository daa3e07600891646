//! Gathers what the HTML report shows.

use std::{
    cell::Cell,
    collections::HashMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use readyproof_evidence_ledger::Waiting;
use readyproof_readiness::{ScenarioReview, Status};
use serde_json::{Value, json};

use crate::{
    Project,
    error::{Error, Result},
    file::Binding,
    results::{Results, ScenarioResult},
    state::{writable, write_private},
};

/// Of verifications, and as many again of runs. A browser could not open a page that had them all.
const MAX_IMAGE_BYTES: u64 = 64 << 20;

impl Project {
    /// Returns the page's path.
    pub fn report(&self, batch: Option<&str>, output: Option<&Path>, trust_root: Option<&Path>) -> Result<PathBuf> {
        let (verifications, runs) = (Results::of(&self.state, "verify"), Results::of(&self.state, "run"));
        let (verification_room, run_room) = (Cell::new(MAX_IMAGE_BYTES), Cell::new(MAX_IMAGE_BYTES));
        let titles: HashMap<_, _> =
            self.catalog.tests().iter().filter_map(|test| Some((&test.id, test.description.title.as_ref()?))).collect();
        let bindings: HashMap<_, _> =
            self.file.scenarios.iter().map(|scenario| (scenario.id(), &scenario.bindings)).collect();
        let batches = self.inspect(batch)?.batches.into_iter().map(|batch| {
            let review_id = &batch.review.review_id.0;
            let scenarios = batch.review.scenarios.iter().map(|scenario| {
                let id = &scenario.test_id;
                json!({
                    "testId": id,
                    "title": titles.get(id).unwrap_or(&id),
                    "status": scenario.status,
                    "reasons": scenario.reasons,
                    "bindings": bindings[id.as_str()].iter().map(|binding| with_state(binding, scenario)).collect::<Value>(),
                    "verification": batch.observed_at.and_then(|_| verifications.load(id, review_id, &verification_room)).map(dated),
                    "run": runs.load(id, review_id, &run_room).map(dated),
                })
            });
            json!({
                "name": batch.name,
                "reviewId": review_id,
                "approval": batch.approval,
                "approvedAt": batch.approved_at.map(readable),
                "changes": batch.changes,
                "scenarios": scenarios.collect::<Value>(),
            })
        });
        let batches: Vec<_> = batches.collect();
        let scenarios = || batches.iter().filter_map(|batch| batch["scenarios"].as_array()).flatten();
        let count = |pointer: &str, status: &str| {
            scenarios().filter(|scenario| scenario.pointer(pointer).is_some_and(|own| own == status)).count()
        };
        let ledger =
            self.file.evidence.as_ref().map(|config| self.open_ledger(config, Waiting::briefly())).transpose()?;
        let page = json!({
            "records": ledger.map(|ledger| ledger.records(trust_root)).transpose()?,
            "target": self.file.target.value,
            "environment": self.file.environment.value,
            "at": readable(Timestamp::now()),
            "counts": {
                "scenarios": scenarios().count(),
                "ready": count("/status", "observed-ready"),
                "passed": count("/run/status", "passed"),
                "failed": count("/run/status", "failed"),
            },
            "batches": batches,
        });
        let html = readyproof_report::html(&page).map_err(|error| Error::new("WRITE_FAILED", error))?;
        let path = output.map_or_else(|| writable(&self.state, "report.html"), |path| Ok(path.into()))?;
        write_private(&path, html.as_bytes())?;
        Ok(path)
    }
}

/// A failure fails every binding of its scenario, but only some are its cause.
fn with_state(binding: &Binding, scenario: &ScenarioReview) -> Value {
    let is_named = scenario.reasons.iter().any(|reason| reason.binding_id.as_ref() == Some(&binding.id));
    let mut shown = json!(binding);
    shown["state"] = json!(match scenario.status {
        Status::ObservedReady => "observed",
        Status::Missing if is_named => "missing",
        Status::Blocked if is_named => "at-fault",
        _ => "not-established",
    });
    shown
}

fn dated(result: ScenarioResult) -> Value {
    let mut shown = json!(result);
    shown["at"] = readable(result.at).into();
    shown
}

fn readable(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
