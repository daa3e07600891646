//! Checks a client's report, and a receiver's receipts, against the scenarios that were run.
//!
//! It shares nothing with the client but the canonical schemas. From each script it works out
//! which receipts must exist and which must precede which; a receipt left over is a fault too.

mod catalogue;
mod chain;
mod steps;
mod timeline;
mod uploads;

use readyproof_protocol_schema::Schema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::timeline::describe;
use self::{timeline::Timeline, uploads::Uploads};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Evidence {
    /// The scenario file, with only the scenarios that were run.
    pub scenarios: Value,
    pub report: Value,
    /// As fetched from the receiver. Without them, the report's own copy is believed.
    pub receipts: Option<Value>,
    pub language: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Violation {
    pub scenario: Option<String>,
    pub rule: &'static str,
    pub message: String,
    /// The positions of the receipts concerned, from 0.
    pub receipts: Vec<usize>,
}

/// Whether a scenario file is of the catalogue suite.
pub fn is_catalogue(file: &Value) -> bool {
    let mut steps = list(&file["scenarios"]).iter().flat_map(|scenario| list(&scenario["steps"]));
    steps.any(|step| ["notify", "rawNotify", "register"].contains(&text(&step["op"])))
}

/// Empty only if everything holds.
pub fn verify(evidence: &Evidence) -> Vec<Violation> {
    let Evidence { scenarios: file, report, receipts, language } = evidence;
    let (scenarios, reported) = (list(&file["scenarios"]), list(&report["receipts"]["entries"]));
    let entries = receipts.as_ref().map_or(reported, |receipts| list(&receipts["entries"]));
    let mut timeline = Timeline::new(entries);
    timeline.require(!scenarios.is_empty(), "report", "there are no scenarios, so nothing was shown", &[]);
    timeline.require(entries == reported, "report", "the report's receipts are not the receiver's", &[]);
    let is_right_language =
        report["language"].as_str().is_some_and(|own| language.as_deref().is_none_or(|expected| own == expected));
    timeline.require(is_right_language, "report", "the report does not name the adapter's language", &[]);
    let results = list(&report["results"]);
    timeline.require(
        results.len() == scenarios.len(),
        "report",
        format!("there are {} results for {} scenarios", results.len(), scenarios.len()),
        &[],
    );
    check_schemas(&mut timeline, entries);

    let is_catalogue = is_catalogue(file);
    if is_catalogue {
        catalogue::check_discovery(&mut timeline, &report["discovery"]);
    }
    let mut uploads = Uploads::new(&mut timeline, file, report);
    for scenario in scenarios {
        timeline.scenario = Some(text(&scenario["id"]));
        check_result(&mut timeline, scenario, results);
        match scenario.get("chain") {
            _ if is_catalogue => catalogue::check(&mut timeline, scenario),
            Some(_) => chain::check(&mut timeline, &mut uploads, scenario),
            None => steps::check(&mut timeline, &mut uploads, scenario),
        }
    }
    timeline.scenario = None;
    uploads.finish(&mut timeline);
    timeline.finish()
}

fn check_schemas(timeline: &mut Timeline, entries: &[Value]) {
    for (position, entry) in entries.iter().enumerate() {
        let schema = match text(&entry["kind"]) {
            "received" => Schema::InterceptRequest,
            "observed" => Schema::ObserveNotification,
            _ => continue,
        };
        if let Err(fault) = schema.check(&entry["message"]) {
            timeline.fail("schema", format!("the receiver accepted what is {fault}"), &[position]);
        }
    }
}

fn check_result(timeline: &mut Timeline, scenario: &Value, results: &[Value]) {
    let own: Vec<_> = results.iter().filter(|result| result["id"] == scenario["id"]).collect();
    let [result] = own[..] else {
        return timeline.fail("result", format!("it has {} results, not one", own.len()), &[]);
    };
    if result.get("status").is_some_and(|status| status != "passed") {
        return timeline.fail("result", format!("its status is {}: {}", result["status"], text(&result["error"])), &[]);
    }
    let mut expected = scenario["expected"].clone();
    expected.as_object_mut().and_then(|fields| fields.remove("deliveries"));
    timeline.require(expected.is_object(), "result", "the scenario has no `expected`", &[]);
    if let Some(difference) = first_difference(&result["actual"], &expected) {
        timeline.fail("result", format!("`actual{difference}"), &[]);
    }
}

/// The rest of a path, then what stands there and what should.
pub(crate) fn first_difference(actual: &Value, expected: &Value) -> Option<String> {
    match (actual, expected) {
        _ if actual == expected => None,
        (Value::Number(left), Value::Number(right)) if left.as_f64() == right.as_f64() => None,
        (Value::Object(left), Value::Object(right)) => {
            left.keys().chain(right.keys()).find_map(|key| match (left.get(key), right.get(key)) {
                (Some(left), Some(right)) => first_difference(left, right).map(|rest| format!(".{key}{rest}")),
                (None, _) => Some(format!(".{key}` is missing")),
                (_, None) => Some(format!(".{key}` should not be there")),
            })
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => (0..)
            .zip(left.iter().zip(right))
            .find_map(|(index, (left, right))| first_difference(left, right).map(|rest| format!("[{index}]{rest}"))),
        _ => Some(format!("` is {:.200}, not {:.200}", actual.to_string(), expected.to_string())),
    }
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
