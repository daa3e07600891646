//! Shows a person what a review covers, and records their decision.

use std::collections::BTreeSet;

use jiff::Timestamp;
use readyproof_catalog::HookAction;
use readyproof_identity::parse;
use serde_json::{Value, json};

use crate::{
    Project,
    error::{Error, Result},
    fingerprint::Fingerprint,
    scratchpad::{Approval, Entry, Scratchpad},
    status::BatchStanding,
};

impl Project {
    /// All that verifying or running the batch will load and run.
    pub fn preview(&self, batch: &str) -> Result<Value> {
        let batch = self.batches(Some(batch))?.remove(0);
        let plan = batch.catalog.plan(|_| true);
        let scenarios = batch.scenarios.iter().map(|scenario| {
            let hooks =
                plan.root.hooks_around(scenario.id()).unwrap_or_default().into_iter().map(|hook| match hook.action {
                    HookAction::Function(name) => format!("{} {name}()", hook.phase),
                    HookAction::Instruction(prose) => format!("{} {prose:?}", hook.phase),
                });
            let probes = scenario.bindings.iter().map(|binding| {
                format!(
                    "{}: {}",
                    binding.id,
                    binding.probe.as_ref().map_or("the host's probe()".into(), ToString::to_string)
                )
            });
            json!({ "testId": scenario.id(), "hooks": hooks.collect::<Vec<_>>(), "probes": probes.collect::<Vec<_>>() })
        });
        let bindings = batch.scenarios.iter().flat_map(|scenario| &scenario.bindings);
        let integrations: BTreeSet<_> = bindings
            .filter_map(|binding| binding.custom_integration.as_ref())
            .map(|each| (&each.id, &each.consent))
            .collect();
        Ok(json!({
            "target": self.file.target.value,
            "environment": self.file.environment.value,
            "files": self.source.files.keys().collect::<Vec<_>>(),
            "variables": self.bound_variables,
            "origins": self.runtime["capabilities"]["origins"],
            "browser": self.browser.as_ref().and_then(|browser| browser.executable_path.as_ref()),
            "worker": self.file.worker,
            "scenarios": scenarios.collect::<Vec<_>>(),
            "customIntegrations": integrations.iter().map(|(id, consent)| json!({ "id": id, "consent": consent })).collect::<Vec<_>>(),
        }))
    }

    /// The approval's review ID says which batch it is for.
    pub fn approve(&self, approval_json: &str, batch: Option<&str>) -> Result<BatchStanding> {
        let approval: Approval = parse("approval", approval_json)?;
        for batch in self.batches(batch)? {
            let review = batch.review(&[])?;
            if review.review_id.0 != approval.review_id {
                continue;
            }
            batch.check(&approval)?;
            return Scratchpad::update(&self.state, |scratchpad| {
                let approved_at = Timestamp::now();
                let entry = match scratchpad.batches.remove(batch.name) {
                    Some(same) if same.approval.review_id == approval.review_id => {
                        Entry { approval, approved_at, ..same }
                    }
                    _ => Entry {
                        approval,
                        approved_at,
                        review,
                        observed_at: None,
                        observations: Vec::new(),
                        fingerprint: Fingerprint::of(&batch),
                    },
                };
                scratchpad.batches.insert(batch.name.into(), entry);
                batch.standing(scratchpad)
            });
        }
        Err(Error::new(
            "STALE_REVIEW",
            "that is not a current review ID; run `readyproof inspect`, and review what it shows",
        ))
    }
}
