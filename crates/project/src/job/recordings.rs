//! Where each scenario's recording is, and what a run's recorder is given.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use readyproof_replay::{Mode, Recorder, Scenario, Variables};
use readyproof_worker::Handovers;

use super::context::JobContext;
use crate::{project::Project, state::file_name_for};

const SUFFIX: &str = "recording.yaml";

/// By test id. `a.md` has `a.recording.yaml`, and each of several cases in it has `a.CASE.recording.yaml`.
pub fn recordings_of(project: &Project) -> HashMap<String, Scenario> {
    let mut cases_in_file = HashMap::<_, usize>::new();
    let mut cases_with_end = HashMap::<_, usize>::new();
    for test in project.catalog.tests() {
        let file = test.description.file.as_deref();
        *cases_in_file.entry(file).or_default() += 1;
        *cases_with_end.entry((file, end_of(&test.id))).or_default() += 1;
    }
    let plan = project.catalog.plan(|_| true);
    let mut scenarios = HashMap::new();
    for test in plan.root.all_tests() {
        let file = project.catalog.test(test.id).and_then(|test| test.description.file.as_deref());
        let end = end_of(test.id);
        let extension = if cases_in_file[&file] == 1 {
            SUFFIX.into()
        } else if is_fit_for_a_name(&end) && cases_with_end[&(file, end.clone())] == 1 {
            format!("{end}.{SUFFIX}")
        } else {
            format!("{}.{SUFFIX}", file_name_for(test.id))
        };
        let name: PathBuf = project.file.catalog.join(Path::new(file.unwrap_or_default()).with_extension(extension));
        let scenario =
            Scenario { path: project.root.join(&name), name: name.display().to_string(), is_read_only: test.read_only };
        scenarios.insert(test.id.to_owned(), scenario);
    }
    scenarios
}

fn end_of(id: &str) -> String {
    id.rsplit('/').next().unwrap_or_default().to_lowercase()
}

fn is_fit_for_a_name(text: &str) -> bool {
    text.len() <= 80 && text.chars().all(|each| each.is_alphanumeric() || "-_".contains(each))
}

/// `None` if the host's own runtime performs the steps.
pub fn recorder(context: &JobContext, mode: Mode, handovers: Arc<dyn Handovers>) -> Option<Arc<Recorder>> {
    let project = context.project;
    if project.file.runtime.is_some() && context.worker.is_none() {
        return None;
    }
    Some(Arc::new(Recorder {
        mode,
        scenarios: recordings_of(project),
        handovers,
        worker: context.worker.clone(),
        variables: public_variables(project),
        redactor: project.redactor().clone(),
        next: Default::default(),
    }))
}

/// No approval covers a recording, so it must not be able to send a secret anywhere.
fn public_variables(project: &Project) -> Variables {
    let with_value = |name: &String| {
        let value = project.environment.non_empty(name).filter(|value| project.redactor().redact(value) == *value)?;
        Some((name.clone(), value.trim_end_matches('/').to_owned()))
    };
    Variables(project.file.identity_env.iter().filter_map(with_value).collect())
}
