//! Checks a client's report, and a receiver's receipts, against the scenarios that were run.
//!
//! It shares nothing with the client but the canonical schemas. From each script it works out
//! which receipts must exist and which must precede which; a receipt left over is a fault too.
//!
//! Reports and receipts stay untyped JSON here. They come from the SDK under test, and one that is
//! malformed must get violations that say what is wrong with it, not a parse error.

mod catalogue;
mod chain;
mod json;
mod steps;
#[cfg(test)]
mod tests;
mod timeline;
mod uploads;
mod verdict;

use std::collections::HashMap;

use readyproof_protocol_schema::Schema;
use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;

use self::{
    json::{first_difference, list, text},
    timeline::Timeline,
    uploads::Uploads,
};
pub use self::{
    timeline::describe_receipt,
    verdict::{Rule, Verdict, Violation},
};

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(rename = "HookEvidence")]
pub struct Evidence {
    /// The scenario file, with only the scenarios that were run.
    #[ts(type = "unknown")]
    pub scenarios: Value,
    #[ts(type = "unknown")]
    pub report: Value,
    /// Give these if you fetched them from the server yourself. Without them, the report's own copy is believed.
    #[ts(type = "Receipts", optional)]
    pub receipts: Option<Value>,
    /// What the report must give as its language.
    #[ts(optional)]
    pub language: Option<String>,
}

impl Evidence {
    /// The receipts that are judged, and that a violation's positions refer to.
    pub fn entries(&self) -> &[Value] {
        let receipts = self.receipts.as_ref().unwrap_or(&self.report["receipts"]);
        list(&receipts["entries"])
    }
}

pub fn verify(evidence: &Evidence) -> Verdict {
    let Evidence { scenarios: file, report, .. } = evidence;
    let mut timeline = Timeline::new(evidence.entries());
    check_report(&mut timeline, evidence);
    check_schemas(&mut timeline);

    let is_catalogue = is_catalogue(file);
    if is_catalogue {
        catalogue::check_discovery(&mut timeline, &report["discovery"]);
    }
    let mut uploads = Uploads::new(&mut timeline, file, report);
    let mut results: HashMap<_, Vec<_>> = HashMap::new();
    for result in list(&report["results"]) {
        results.entry(&result["id"]).or_default().push(result);
    }
    for scenario in list(&file["scenarios"]) {
        timeline.scenario = Some(text(&scenario["id"]));
        check_result(&mut timeline, scenario, results.get(&scenario["id"]).map_or(&[], Vec::as_slice));
        if is_catalogue {
            catalogue::check(&mut timeline, scenario);
        } else if scenario.get("chain").is_some() {
            chain::check(&mut timeline, &mut uploads, scenario);
        } else {
            steps::check(&mut timeline, &mut uploads, scenario);
        }
    }
    timeline.scenario = None;
    uploads.finish(&mut timeline);
    Verdict::of(timeline.finish())
}

/// Whether a scenario file is of the catalogue suite.
pub fn is_catalogue(file: &Value) -> bool {
    let mut steps = list(&file["scenarios"]).iter().flat_map(|scenario| list(&scenario["steps"]));
    steps.any(|step| matches!(text(&step["op"]), "notify" | "rawNotify" | "register"))
}

fn check_report(timeline: &mut Timeline, evidence: &Evidence) {
    let report = &evidence.report;
    let scenario_count = list(&evidence.scenarios["scenarios"]).len();
    let result_count = list(&report["results"]).len();
    let is_right_language = match &evidence.language {
        Some(language) => report["language"] == *language,
        None => report["language"].is_string(),
    };
    if scenario_count == 0 {
        timeline.fail(Rule::Report, "there are no scenarios, so nothing was shown");
    }
    if evidence.entries() != list(&report["receipts"]["entries"]) {
        timeline.fail(Rule::Report, "the report's receipts are not the receiver's");
    }
    if !is_right_language {
        timeline.fail(Rule::Report, "the report does not name the adapter's language");
    }
    if result_count != scenario_count {
        timeline.fail(Rule::Report, format!("there are {result_count} results for {scenario_count} scenarios"));
    }
}

fn check_schemas(timeline: &mut Timeline) {
    for (position, entry) in timeline.entries.iter().enumerate() {
        let schema = match text(&entry["kind"]) {
            "received" => Schema::InterceptRequest,
            "observed" => Schema::ObserveNotification,
            _ => continue,
        };
        if let Err(fault) = schema.check(&entry["message"]) {
            timeline.fail_at(&[position], Rule::Schema, format!("the receiver accepted what is {fault}"));
        }
    }
}

fn check_result(timeline: &mut Timeline, scenario: &Value, own: &[&Value]) {
    let [result] = own[..] else {
        return timeline.fail(Rule::Result, format!("it has {} results, not one", own.len()));
    };
    if let Some(status) = result.get("status")
        && status != "passed"
    {
        return timeline.fail(Rule::Result, format!("its status is {status}: {}", text(&result["error"])));
    }
    let mut expected = scenario["expected"].clone();
    if let Some(fields) = expected.as_object_mut() {
        // These describe the receipts, and are no part of a client's result.
        fields.remove("deliveries");
    } else {
        timeline.fail(Rule::Result, "the scenario has no `expected`");
    }
    if let Some(difference) = first_difference(&result["actual"], &expected) {
        timeline.fail(Rule::Result, difference.describe("actual"));
    }
}
