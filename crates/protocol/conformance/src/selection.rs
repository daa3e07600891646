//! Which of a file's scenarios apply to one cell of the matrix.
//!
//! A scenario stays JSON here, since the SDK under test and the verifier must get every field of it.

use std::path::Path;

use readyproof_protocol_core::Suite;
use readyproof_protocol_net::{Result, Transport, read_json_file, read_scenarios};
use readyproof_protocol_verify::is_catalogue;
use serde_json::{Value, json};

use crate::duty::Duty;

pub struct SuiteFile(Value);

pub struct Selection {
    pub suite: Suite,
    /// A scenario file with only those that apply.
    pub file: Value,
    pub left_out: Vec<String>,
}

impl SuiteFile {
    pub fn read(path: &Path) -> Result<Self> {
        // An unknown operation is refused here, and not once in every cell.
        for scenario in read_scenarios(path)? {
            scenario?;
        }
        let file = Value::Object(read_json_file(path)?);
        for scenario in items(&file["scenarios"]) {
            if scenario.get("duty").is_some() && duty_of(scenario).is_none() {
                return Err(format!("{}: scenario `{}` names an unknown duty", path.display(), id_of(scenario)));
            }
        }
        Ok(Self(file))
    }

    pub fn has(&self, id: &str) -> bool {
        items(&self.0["scenarios"]).iter().any(|scenario| scenario["id"] == id)
    }

    /// `features` are the client's, and `skip` has the ids to leave out. A scenario that `is_asked_for`
    /// refuses is not even listed.
    pub fn select(
        &self,
        transport: Transport,
        features: &[String],
        skip: &[String],
        is_asked_for: impl Fn(Option<Duty>) -> bool,
    ) -> Selection {
        let mut chosen = Vec::new();
        let mut left_out = Vec::new();
        for scenario in items(&self.0["scenarios"]) {
            let (id, duty) = (id_of(scenario), duty_of(scenario));
            if !is_asked_for(duty) {
                continue;
            }
            let is_skipped = skip.contains(&id) || duty.is_some_and(|duty| skip.contains(&duty.to_string()));
            if runs_on(scenario, transport) && is_supported(scenario, features) && !is_skipped {
                chosen.push(scenario.clone());
            } else {
                left_out.push(id);
            }
        }
        let mut file = self.0.clone();
        file["scenarios"] = Value::Array(chosen);
        let suite = if is_catalogue(&self.0) { Suite::Catalogue } else { Suite::Lifecycle };
        Selection { suite, file, left_out }
    }
}

impl Selection {
    pub fn ids(&self) -> Vec<String> {
        self.scenarios().iter().map(id_of).collect()
    }

    pub fn scenarios(&self) -> &[Value] {
        items(&self.file["scenarios"])
    }
}

/// The file, with `endpoint` in each step's own upload settings that have none. On HTTP a client
/// has no readiness file to fall back on.
pub fn with_upload_endpoint(file: &Value, endpoint: &str) -> Value {
    let mut file = file.clone();
    for scenario in items_mut(&mut file, "scenarios") {
        for step in items_mut(scenario, "steps") {
            if let Some(Value::Object(settings)) = step.get_mut("upload") {
                settings.entry("endpoint").or_insert(endpoint.into());
            }
        }
    }
    file
}

/// The bytes of every upload that is to succeed, and the file's own sources.
pub fn content_sources(file: &Value) -> Vec<Value> {
    let mut sources = Vec::new();
    for scenario in items(&file["scenarios"]) {
        let uploads = items(&scenario["steps"]).iter().filter(|step| step["op"] == "upload");
        for (step, status) in uploads.zip(items(&scenario["expected"]["uploadStatuses"])) {
            if *status == 201 {
                let descriptor = json!({ "ref": step["ref"], "size": step["size"], "sha256": step["sha256"] });
                sources.push(json!({ "descriptor": descriptor, "bytes": step["bodyBase64"] }));
            }
        }
    }
    sources.extend_from_slice(items(&file["contentSources"]));
    sources
}

/// The duty that a scenario says it is for.
pub fn duty_of(scenario: &Value) -> Option<Duty> {
    Duty::named(scenario["duty"].as_str()?)
}

fn runs_on(scenario: &Value, transport: Transport) -> bool {
    match scenario.get("transports") {
        Some(transports) => items(transports).contains(&json!(transport)),
        None => true,
    }
}

fn is_supported(scenario: &Value, features: &[String]) -> bool {
    items(&scenario["requires"]).iter().all(|required| features.iter().any(|feature| required == feature))
}

fn id_of(scenario: &Value) -> String {
    scenario["id"].as_str().unwrap_or_default().into()
}

pub fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn items_mut<'v>(object: &'v mut Value, key: &str) -> &'v mut [Value] {
    match object.get_mut(key) {
        Some(Value::Array(items)) => items,
        _ => &mut [],
    }
}
