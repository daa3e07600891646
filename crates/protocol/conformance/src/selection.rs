//! Which of a file's scenarios apply to one cell of the matrix.

use std::path::Path;

use readyproof_protocol_net::{Result, read_json_file, read_scenarios};
use readyproof_protocol_verify::is_catalogue;
use serde_json::{Value, json};

use crate::{adapter::Adapter, credentials::Mode};

pub struct SuiteFile(Value);

pub struct Selection {
    pub suite: &'static str,
    /// A scenario file with only those that apply.
    pub file: Value,
    pub left_out: Vec<String>,
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn id_of(scenario: &Value) -> String {
    scenario["id"].as_str().unwrap_or_default().into()
}

impl SuiteFile {
    pub fn read(path: &Path) -> Result<Self> {
        // An unknown operation is refused here, and not once in every cell.
        read_scenarios(path)?.try_for_each(|scenario| scenario.map(drop))?;
        read_json_file(path).map(|fields| Self(Value::Object(fields)))
    }

    pub fn has(&self, id: &str) -> bool {
        items(&self.0["scenarios"]).iter().any(|scenario| scenario["id"] == id)
    }

    pub fn select(&self, mode: Mode, client: &Adapter, skip: &[String]) -> Selection {
        let applies = |scenario: &&Value| {
            scenario
                .get("transports")
                .is_none_or(|transports| items(transports).iter().any(|each| each == mode.transport()))
                && items(&scenario["requires"]).iter().all(|feature| client.features.iter().any(|own| feature == own))
                && !skip.contains(&id_of(scenario))
        };
        let (chosen, left_out): (Vec<_>, Vec<_>) = items(&self.0["scenarios"]).iter().partition(applies);
        let mut file = self.0.clone();
        file["scenarios"] = json!(chosen);
        Selection {
            suite: if is_catalogue(&self.0) { "catalogue" } else { "lifecycle" },
            file,
            left_out: left_out.into_iter().map(id_of).collect(),
        }
    }
}

impl Selection {
    pub fn ids(&self) -> Vec<String> {
        items(&self.file["scenarios"]).iter().map(id_of).collect()
    }

    /// On HTTP a client has no readiness file to fall back on.
    pub fn with_upload_endpoint(&self, endpoint: &str) -> Value {
        let mut file = self.file.clone();
        let scenarios = file["scenarios"].as_array_mut().into_iter().flatten();
        let steps = scenarios.filter_map(|scenario| scenario.get_mut("steps")?.as_array_mut()).flatten();
        for settings in steps.filter_map(|step| step.get_mut("upload")?.as_object_mut()) {
            settings.entry("endpoint").or_insert(endpoint.into());
        }
        file
    }

    /// The bytes of every upload that is to succeed, and the file's own sources.
    pub fn content_sources(&self) -> Vec<Value> {
        let uploads = items(&self.file["scenarios"]).iter().flat_map(|scenario| {
            items(&scenario["steps"])
                .iter()
                .filter(|step| step["op"] == "upload")
                .zip(items(&scenario["expected"]["uploadStatuses"]))
        });
        let source = |step: &Value| json!({ "descriptor": { "ref": step["ref"], "size": step["size"], "sha256": step["sha256"] }, "bytes": step["bodyBase64"] });
        uploads
            .filter(|(_, status)| **status == 201)
            .map(|(step, _)| source(step))
            .chain(items(&self.file["contentSources"]).iter().cloned())
            .collect()
    }
}
