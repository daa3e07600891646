//! Short digests of a review's parts, so that a changed review ID can be explained.
//! They decide nothing: only the review ID does.

use std::collections::{BTreeMap, BTreeSet};

use readyproof_json::Digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::batch::{Batch, probes_of};

const SHORT_DIGEST: usize = 8;

/// By subject, then by part.
type Parts = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Fingerprint {
    shared: Parts,
    scenarios: Parts,
}

impl Fingerprint {
    pub fn of(batch: &Batch) -> Self {
        let (project, file) = (batch.project, &batch.project.file);
        let plan = batch.catalog.plan(|_| true);
        let tests = plan.root.all_tests();
        let inputs = project.host_inputs();
        let listed: Vec<_> = batch.scenarios.iter().map(|scenario| scenario.id()).collect();
        let shared = [
            (
                "project file",
                json!({
                    "target": file.target.value,
                    "environment": file.environment.value,
                    "revision": file.revision.value,
                    "host": inputs["host"],
                    "mechanisms": file.mechanisms,
                    "browser": inputs["browser"],
                    "runtime": file.runtime.as_ref().map(|runtime| &runtime.value),
                    "worker": inputs["worker"],
                    "evidence": inputs["evidence"],
                }),
            ),
            ("host", inputs["files"].clone()),
            ("identityEnv", inputs["variables"].clone()),
            ("catalog", json!({ "failurePolicy": plan.failure_policy })),
            ("scenarios", json!({ "order": [listed, tests.iter().map(|test| test.id).collect::<Vec<_>>()] })),
        ];
        let scenarios = batch.scenarios.iter().map(|scenario| {
            let mut parts = tests.iter().find(|test| test.id == scenario.id()).map_or(json!({}), |test| json!(test));
            parts
                .as_object_mut()
                .into_iter()
                .for_each(|parts| parts.retain(|key, _| !["id", "beforeEach", "afterEach"].contains(&&**key)));
            parts["revision"] = json!([parts["revision"], scenario.revision]);
            parts["hooks"] = json!(plan.root.hooks_around(scenario.id()));
            parts["bindings"] = json!(scenario.bindings);
            parts["probes"] = probes_of(scenario);
            (scenario.id(), parts)
        });
        let imports = inputs.get("imports").map(|imports| ("imports", imports.clone()));
        Self { shared: digests(shared.into_iter().chain(imports)), scenarios: digests(scenarios) }
    }

    /// Lines such as `refund-order: steps`.
    pub fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let mut changes = differences(&earlier.shared, &self.shared);
        if !earlier.scenarios.keys().eq(self.scenarios.keys()) {
            changes.retain(|change| change != "scenarios: order");
        }
        changes.extend(differences(&earlier.scenarios, &self.scenarios));
        changes
    }
}

fn digests<'a>(subjects: impl IntoIterator<Item = (&'a str, Value)>) -> Parts {
    let short = |value: &Value| Digest::of_json("readyproof/part/v1", value).to_string()[..SHORT_DIGEST].to_owned();
    let parts = |subject: &Value| {
        subject.as_object().into_iter().flatten().map(|(part, value)| (part.clone(), short(value))).collect()
    };
    subjects.into_iter().map(|(name, subject)| (name.into(), parts(&subject))).collect()
}

fn differences(earlier: &Parts, later: &Parts) -> Vec<String> {
    let describe = |subject: &String| {
        let what = match (earlier.get(subject), later.get(subject)) {
            (Some(earlier), Some(later)) => {
                let names: BTreeSet<_> = earlier.keys().chain(later.keys()).collect();
                let mut changed: Vec<_> =
                    names.into_iter().filter(|name| earlier.get(*name) != later.get(*name)).cloned().collect();
                // A test's revision follows from its other parts.
                if changed.len() > 1 && earlier.contains_key("bindings") {
                    changed.retain(|name| name != "revision");
                }
                changed.join(", ")
            }
            (None, _) => "added".into(),
            (_, None) => "removed".into(),
        };
        (!what.is_empty()).then(|| format!("{subject}: {what}"))
    };
    earlier.keys().chain(later.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(describe).collect()
}
