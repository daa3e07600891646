//! What a project adds to a request's `revision`, so that an approval covers the host's code, its
//! settings and the batch's ready-made probes.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use readyproof_evidence_ledger::Config;
use readyproof_json::Digest;
use readyproof_worker::WorkerSettings;
use serde::Serialize;
use url::Url;

use crate::{
    file::{BrowserSettings, Scenario},
    network::NetworkInputs,
    project::Project,
};

#[derive(Serialize)]
struct HostInputs<'p> {
    files: &'p BTreeMap<String, Digest>,
    host: Option<&'p Path>,
    variables: &'p BTreeMap<String, Option<String>>,
    browser: Option<&'p BrowserSettings>,
    worker: Option<&'p WorkerSettings>,
    /// Otherwise the gate could be taken away under an approval that counted on it.
    evidence: Option<&'p Config>,
    /// What a project does not use stays out, so that its review ID outlives our new features.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    imports: &'p BTreeMap<String, BTreeSet<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    network: Option<NetworkInputs<'p>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base_url: Option<&'p str>,
    /// By test id, for the scenarios that have any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    needs: BTreeMap<&'p str, &'p BTreeMap<String, Digest>>,
}

/// All that says which server is meant.
pub struct Server {
    pub variables: BTreeMap<String, Option<String>>,
    pub base_url: Option<String>,
}

impl Server {
    pub fn of(project: &Project) -> Self {
        Self { variables: project.bound_variables.clone(), base_url: project.base_url.as_ref().map(Url::to_string) }
    }
}

pub fn host_revision(project: &Project, server: &Server, scenarios: &[&Scenario]) -> String {
    let file = &project.file;
    let with_needs = scenarios.iter().filter(|scenario| !scenario.needs.is_empty());
    let inputs = HostInputs {
        files: &project.source.files,
        host: file.host_path(),
        variables: &server.variables,
        browser: file.browser.as_ref().map(|browser| &browser.value),
        worker: file.worker.as_ref(),
        evidence: file.evidence.as_ref(),
        imports: &project.source.named_imports,
        network: project.network.inputs(),
        base_url: server.base_url.as_deref(),
        needs: with_needs.map(|scenario| (scenario.id(), &scenario.needs)).collect(),
    };
    let probes: BTreeMap<_, _> = scenarios.iter().map(|scenario| (scenario.id(), scenario.probe_slots())).collect();
    format!("{}+{}", file.revision(), Digest::of_json("readyproof/host/v1", &(inputs, probes)))
}
